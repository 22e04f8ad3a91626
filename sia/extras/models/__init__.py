"""Language models, which propose and never decide. Nothing here writes the log."""
