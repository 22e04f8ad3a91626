"""Why a test failed: its assertion, a crash of the project's code, something missing, or anything else."""
