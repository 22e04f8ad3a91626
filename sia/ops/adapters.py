"""Installing SIA into agent hosts."""
