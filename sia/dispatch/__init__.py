"""Tasks handed to other agents, with their reviews and integration."""
