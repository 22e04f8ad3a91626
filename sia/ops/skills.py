"""Project skills."""
