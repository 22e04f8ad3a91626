"""Checks, their runs, and what those prove about requirements."""
