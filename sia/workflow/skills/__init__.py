"""Project skills: Agent Skills that quote the requirement they serve."""
