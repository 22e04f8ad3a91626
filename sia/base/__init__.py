"""Paths, text, hashes, git, findings, errors and subprocesses: what every other layer stands on."""
