"""The commits that changed a symbol's lines."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from sia.base import git
from sia.base.errors import Refusal
from sia.code.extraction import extract
from sia.code.facts import Symbol
from sia.code.graph import Definition, Graph


class Revision(NamedTuple):
    sha: str
    date: str
    author: str
    subject: str
    # The file's path in that commit.
    path: str
    added: int
    removed: int


class History(NamedTuple):
    # The newest first.
    revisions: list[Revision]
    # Whether its lines differ from those of the last commit.
    uncommitted: bool


def _committed(root: str, path: str) -> tuple[str, str]:
    """The file's path and text in the last commit, through a rename that is only staged."""
    if found := git.contents(root, "HEAD", [path]):
        return path, found[path].decode(errors="replace")
    moves = git.paths(root, "diff", "--name-status", "--relative", "-M", "--diff-filter=R", "HEAD") or []
    old = dict(zip(moves[2::3], moves[1::3], strict=False)).get(path)
    return (
        (old, git.contents(root, "HEAD", [old]).get(old, b"").decode(errors="replace")) if old else (path, "")
    )


def _lines(text: str, symbols: list[Symbol]) -> list[str]:
    lines = text.split("\n")
    return [line.rstrip("\r") for each in symbols for line in lines[each.line - 1 : each.end_line]]


def _renamed(now: list[str], before: str, gone: list[Symbol]) -> list[Symbol]:
    """The definition that has gone since the last commit and reads most like this one, if it reads much like it."""
    words = " ".join(now).split()
    scored = [
        (SequenceMatcher(None, " ".join(_lines(before, [each])).split(), words).ratio(), each)
        for each in gone
    ]
    return [each for ratio, each in sorted(scored, reverse=True)[:1] if ratio >= 0.7]


def _revision(entry: str, prefix: str, path: str) -> Revision:
    head, _, patch = entry.partition("\n")
    sha, date, author, subject = head.split("\x1f", 3)
    named = re.search(r"(?m)^\+\+\+ b/(.*)", patch)
    marks = [line[:1] for line in patch.partition("\n@@")[2].split("\n")]
    then = named[1].removeprefix(prefix) if named else path
    return Revision(sha, date, author, subject, then, marks.count("+"), marks.count("-"))


def history_of(graph: Graph, definition: Definition) -> History:
    root, (path, symbol) = graph.root, definition
    if git.directory(root) is None:
        raise Refusal.of("no-history", "This project is not in git, so it has no history.", "git init")
    old_path, before = _committed(root, path)
    language, symbols = graph.languages.named(graph.files[path].language), graph.facts(path).symbols
    # Git counts lines as they are in the last commit, so the symbol is looked for in that text.
    old = extract(language, before).symbols if language else ()
    now = _lines(graph.read(path) or "", [each for each in symbols if each.qualified == symbol.qualified])
    present = {each.qualified for each in symbols}
    gone = [each for each in old if each.qualified not in present and each.kind == symbol.kind]
    spans = [each for each in old if each.qualified == symbol.qualified] or _renamed(now, before, gone)
    if not spans:
        return History([], True)
    ranges = [f"-L{each.line},{each.end_line}:{old_path}" for each in spans]
    plain = ("--no-color", "--no-show-signature", "--no-ext-diff", "--encoding=UTF-8", "-M")
    printed = git.output(root, "log", *plain, "--format=%x00%H%x1f%as%x1f%an%x1f%s", *ranges, "HEAD")
    if printed is None:
        message = f"Git could not trace the lines of {symbol.qualified} in {path}."
        raise Refusal.of("no-history", message, "In a partial clone, fetch the file's older versions first.")
    entries = re.split(r"(?m)^\0", printed.decode(errors="replace"))[1:]
    return History(
        [_revision(each, git.prefix(root), path) for each in entries], now != _lines(before, spans)
    )
