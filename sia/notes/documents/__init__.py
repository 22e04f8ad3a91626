"""Documents into notes: fetching, converting and chunking them, staging, and decision records."""
