"""An open project: where its change stands, moving it on, and what only a person may do."""
