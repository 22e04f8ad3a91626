"""Check, compare, feed and export the notes as a whole."""

PANEL = "Find and remember"
