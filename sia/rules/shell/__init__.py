"""Static analysis of shell commands: what would run, and what it would write. Nothing is ever run."""
