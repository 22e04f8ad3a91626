"""Write, read, join and end notes."""

PANEL = "Find and remember"
