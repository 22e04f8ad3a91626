"""Tests as they are written in source files, and which reported result belongs to which."""

from sia.workflow.proof.sources.languages import file_label, is_test_file, scan
from sia.workflow.proof.sources.pairing import pair

__all__ = ["file_label", "is_test_file", "pair", "scan"]
