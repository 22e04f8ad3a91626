"""The test runners, a module for each. `runner.py` says what one declares."""
