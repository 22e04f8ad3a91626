"""Learn, test, list, override or retire rules."""

PANEL = "Rules and feedback"
