"""The names that a file answers to and the names that a text says. They meet where one may load the other."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from sia.base import manifests
from sia.code.reach import FRONTS

# Two neighbouring parts of a path or a dotted name. The first is empty at the start of one, and `.` after `./`.
Name = tuple[str, str]

_TESTING = r"test|spec|jest|mocha|jasmine|\b(?:ava|tape?|uvu|node|tsx)\b"
_WORD = r"[\w./-]+"
# These say what other packages may import, which the resolver follows, or load nothing.
_INERT_KEYS = {"name", "description", "keywords", "main", "module", "types", "typings", "exports", "files"}


def of_file(path: str, family: str, files: Collection[str]) -> set[Name]:
    *folders, name = path.split("/")
    stem, _, extension = name.rpartition(".")
    parts = [*folders, *stem.split(".")]
    found = {(parts[-1], extension)}
    if family in ("go", "rust"):
        return found
    found |= {(".", parts[-1]), *pairwise(parts[-2:])} if "." not in stem else {(parts[-2], parts[-1])}
    if stem in (*FRONTS, "__main__") and folders:
        parts = folders
        found |= {(".", parts[-1]), *pairwise(parts[-2:])}
    is_in_package = "/".join([*parts[:-1], "__init__.py"]) in files
    if family == "java" or (family == "python" and not is_in_package) or len(parts) == 1:
        found.add(("", parts[-1]))
    # `app.test.js` is not named by every mention of some `.test.js`.
    return found - {(parts[-1], extension)} if "." in stem.strip(".") else found


def _said(words: Iterable[str]) -> set[Name]:
    found: set[Name] = set()
    for word in words:
        found.update(pairwise(["." if word[0] in "./" else "", *filter(None, re.split(r"[./]", word))]))
    return found


def in_settings(path: str, text: str) -> set[Name]:
    if f"/{path}".endswith("/package.json"):
        held = manifests.load("package.json", text)
        scripts = (str(each) for each in manifests.table(held, "scripts").items())
        held = {**held, "scripts": [each for each in scripts if re.search(_TESTING, each)]}
        text = str({key: value for key, value in held.items() if key not in _INERT_KEYS})
    return _said(set(re.findall(_WORD, text)))


def in_strings(path: str, family: str, text: str, imported: Collection[str]) -> set[Name]:
    """Only a string with no space in it can be the name of a module or a file."""
    quotes = "\"'`" if family in ("javascript", "go") else "\"'"
    strings = set(re.findall(rf"[{quotes}]([^\s{quotes}]{{1,300}})(?=[{quotes}])", text)).difference(imported)
    found = _said(set(re.findall(_WORD, " ".join(strings))))
    if path.endswith("/__init__.py"):
        # `from package import *` loads the modules that `__all__` lists.
        found |= {(path.split("/")[-2], each) for each in strings}
    return found


def in_code(family: str, text: str) -> set[Name]:
    """Java can name a class with no import, and Python a submodule that something else has imported."""
    if family == "java":
        return {("", word) for word in re.findall(r"\w+", text)}
    dotted = set(re.findall(r"\b\w++(?:\.\w++)+", text)) if family == "python" else ()
    return {pair for word in dotted for pair in pairwise(word.split("."))}
