"""Tests as they are written in source files, and which reported result belongs to which."""

from sia.workflow.proof.sources.languages import file_label, is_test_file, scan
from sia.workflow.proof.sources.pairing import pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.workflow.proof.sources.shapes import SourceTest

__all__ = ["SourceTest", "file_label", "is_test_file", "pair", "scan"]


def __getattr__(name: str) -> object:
    # The shape needs `typing_extensions`, which callers on the hot path cannot afford.
    if name == "SourceTest":
        from sia.workflow.proof.sources.shapes import SourceTest

        return SourceTest
    raise AttributeError(name)
