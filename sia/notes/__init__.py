"""What the project has learned: typed notes in the log, anchored to code."""
