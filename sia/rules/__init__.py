"""Corrections and the rules made from them."""
