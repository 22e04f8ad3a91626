"""One typed function per user operation."""
