"""Running only some of the tests of a check."""
