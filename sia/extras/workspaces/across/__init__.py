"""TODO: say this package's job."""
