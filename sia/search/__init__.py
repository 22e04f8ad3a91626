"""Indexing a folder, ranking what it holds for a query, and fitting results to a budget."""
