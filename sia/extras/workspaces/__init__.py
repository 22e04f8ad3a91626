"""Repositories that are linked, and packs that they share."""
