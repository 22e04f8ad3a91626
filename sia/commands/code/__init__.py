"""`sia code`: questions to the graph."""
