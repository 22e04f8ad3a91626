"""The table of languages, and what counts as a test file."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.workflow.proof.sources import compiled, javascript, lexing, python, scripts

if TYPE_CHECKING:
    from sia.workflow.proof.sources.shapes import SourceTest

_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_LEXED = {
    **dict.fromkeys(_SCRIPTS, javascript.JAVASCRIPT),
    "go": compiled.GO,
    "rs": compiled.RUST,
    "java": compiled.JVM,
    "kt": compiled.JVM,
    "cs": compiled.CSHARP,
    "php": compiled.PHP,
    "rb": scripts.RUBY,
    "bats": scripts.BATS,
}
_TEST_NAME = (
    r"(?:test_.*|.*_tests?|tests?|test[A-Z\d].*|test-.*)\.py"
    r"|(?:.*[._-](?:test|spec)|test-.*|test|.*\.cy)\.[cm]?[jt]sx?"
    r"|.*_test\.(?:go|exs|dart|rb|sh|c|cc|cpp)|test_.*\.(?:rb|sh|c|cc|cpp)|.*_spec\.(?:rb|lua)"
    r"|(?:.*_tests?|tests?)\.rs|.*\.bats"
    r"|(?:.*(?:Tests?|TestCase|[a-z]IT)|Test[A-Z].*)\.(?:java|kt|cs|php|scala|groovy|swift)"
)
_BY_FOLDER = r"(?:^|/)(?:(?:__tests__|tests?)/.*\.[cm]?[jt]sx?|tests/.*\.rs|t/.*\.t|test/.*Spec\.\w+)$"
_SUPPORT_NAME = (
    r"(?i)(?:test[._-]?)?(?:helpers?|utils?|setup|support|common|fixtures?|mocks?|config)\.\w+$|mod\.rs$"
)
_NOT_TESTS = {
    "fixtures",
    "__fixtures__",
    "testdata",
    "__snapshots__",
    "__mocks__",
    "node_modules",
    "site-packages",
}
_SUPPORT_FOLDERS = {"helpers", "support", "utils", "common", "mocks", "data"}


def is_test_file(path: str) -> bool:
    *folders, name = path.replace("\\", "/").split("/")
    if not _NOT_TESTS.isdisjoint(folders) or folders[:1] in (["docs"], ["doc"]) or name.endswith(".d.ts"):
        return False
    if re.fullmatch(_TEST_NAME, name):
        # `test_utils.py` tests `utils.py`, but `test_helper.rb` and `TestUtils.java` hold no tests.
        return name.endswith((".py", ".go")) or not re.match(_SUPPORT_NAME, name)
    in_test_folder = re.search(_BY_FOLDER, "/".join([*folders, name])) is not None
    return in_test_folder and not re.match(_SUPPORT_NAME, name) and _SUPPORT_FOLDERS.isdisjoint(folders[-1:])


def scan(path: str, text: str) -> list[SourceTest]:
    ending = path.rpartition(".")[2]
    if ending == "py":
        return python.scan(_normal(text))
    return lexing.scan(_LEXED[ending], _normal(text)) if ending in _LEXED else []


def file_label(path: str, text: str) -> str:
    """The docstring and comments that open the file, but not a comment that belongs to its first test."""
    ending = path.rpartition(".")[2]
    if ending == "py":
        return python.header(_normal(text))
    return lexing.header(_LEXED[ending], _normal(text)) if ending in _LEXED else ""


def _normal(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
