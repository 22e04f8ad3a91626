"""Trials: running tests in a copy of the project, with some files swapped, to learn what the tests would catch."""
