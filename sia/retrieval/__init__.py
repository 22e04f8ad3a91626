"""Choosing what an agent is shown."""
