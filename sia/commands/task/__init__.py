"""Mark, import, claim, cancel or retry tasks."""

PANEL = "Every day"
