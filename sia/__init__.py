"""SIA makes a coding agent's "done" true, and makes a correction stick."""

__version__ = "1.0.0"
