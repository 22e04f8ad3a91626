"""What a model is asked for, and how much of each answer can be verified. Nothing here writes the log."""
