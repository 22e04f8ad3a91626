"""The team hub: knowledge across repositories, and claims across machines."""
