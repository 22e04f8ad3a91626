"""Readers for specs, plans, reviews and other evidence."""
