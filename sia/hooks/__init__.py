"""`sia hook`: a thin front that answers a host's events."""
