"""The files of the demo's project: a tiny library that turns titles into URL slugs."""

SPEC_PATH = "sdd/change-1/spec.md"
PLAN_PATH = "sdd/change-1/plan.md"

README = "# Slugs\n\nTurns the title of an article into the last part of its URL.\n"

SPEC = """\
# Spec: slugs for article titles

## Problem

Editors type each article's URL by hand, and the results differ from one editor to the next.

## Requirements

- FR-001: `slug` must give the title's words in lower case, joined by hyphens.
- FR-002: `slug` must drop accents, so that "Café" becomes "cafe".
- FR-003: `slug` must refuse a title that has no letters or digits.

## Out of scope

Keeping slugs unique is left to the database.
"""
OLD_WORDING = "must refuse a title that has no letters or digits"
NEW_WORDING = "must raise `ValueError` for a title that has no letters or digits"

INSTRUCTIONS = """\
# Working on Slugs

- Use only the standard library.
- Code lives in `slugs.py` and its tests in `tests/`.
- Name the requirement that a test proves in its docstring.
- Run `sia run` before calling anything done.
"""

PLAN = """\
# Plan: slugs for article titles

- [ ] T001 Join a title's words with hyphens
  - Requirements: FR-001
  - Create: `slugs.py`, `tests/test_words.py`
- [ ] T002 Drop accents first
  - Requirements: FR-002
  - Create: `tests/test_accents.py`
- [ ] T003 Refuse a title with nothing to keep
  - Requirements: FR-003
  - Create: `tests/test_empty.py`
"""

FAULTY_CODE = """\
import re


def slug(title):
    words = re.findall("[a-z0-9]+", title.lower())
    if not words:
        raise ValueError("the title has no letters or digits")
    return "-".join(words)
"""
CODE = FAULTY_CODE.replace("import re\n", "import re\nimport unicodedata\n").replace(
    "    words =",
    '    title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()\n    words =',
)

TESTS = {
    "tests/test_words.py": '''\
import unittest

from slugs import slug


class Words(unittest.TestCase):
    def test_hyphens(self):
        """FR-001"""
        self.assertEqual(slug("Hello, Big World"), "hello-big-world")
''',
    "tests/test_accents.py": '''\
import unittest

from slugs import slug


class Accents(unittest.TestCase):
    def test_dropped(self):
        """FR-002"""
        self.assertEqual(slug("Café crème"), "cafe-creme")
''',
    "tests/test_empty.py": '''\
import unittest

from slugs import slug


class Empty(unittest.TestCase):
    def test_nothing_to_keep(self):
        """FR-003"""
        self.assertRaises(ValueError, slug, "?!")
''',
}
HOLLOW_TEST = TESTS["tests/test_accents.py"].replace(
    'self.assertEqual(slug("Café crème"), "cafe-creme")', 'slug("Café crème")'
)
