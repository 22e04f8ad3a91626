"""The gates that judge documents and diffs, and project skills."""
