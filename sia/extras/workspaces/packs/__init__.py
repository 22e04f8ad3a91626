"""Packs: rules, skills and notes that are installed together from a folder or a git URL."""
