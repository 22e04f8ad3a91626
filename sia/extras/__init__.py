"""What is built on the core and is not needed by it: reports, the view, workspaces, the team hub, models, the bench."""
