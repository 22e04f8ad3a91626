"""Readers of what test runners report. `formats` has the table."""
