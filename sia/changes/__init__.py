"""A change: its stages, its evidence and its plan, read from the log and the disk."""
