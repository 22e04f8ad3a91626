"""Which of the project's files an import names."""
