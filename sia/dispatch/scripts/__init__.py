"""Running a script for its answer, and checks on a patch, without changing the project."""
