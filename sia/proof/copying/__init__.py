"""The copy of the project in which trials run, and making sure that it is the copy that runs."""
