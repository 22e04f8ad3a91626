"""The read-only page that shows a project."""
