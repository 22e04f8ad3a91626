"""Language models, which propose and never decide."""
