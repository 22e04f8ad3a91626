"""Telling what an expression stands for from the syntax around it. It is asked at query time, and runs no code."""
