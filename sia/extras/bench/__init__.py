"""Measuring, on a project's own history, whether anything helps."""
