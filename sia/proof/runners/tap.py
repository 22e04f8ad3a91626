"""TAP 12 to 14, with subtests nested as `node --test`, node-tap and Vitest print them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sia.base.lazy_pattern import lazy_pattern
from sia.proof.runners.failure_causes import of_test
from sia.proof.runners.reported import Cause, Files, Outcome, Reading, TestResult, held_to, result, worst
from sia.proof.runners.runner import (
    Runner,
)

_POINT = lazy_pattern(r"(not )?ok(?: ++(\d++)(?!\S))?(?: ++-(?!\S))?(?: (.*))?$")
_PLAN = lazy_pattern(r"1\.\.(\d{1,9})(?: *#.*)?$")
_VERSION = lazy_pattern(r"TAP version \d+$")
_BAIL_OUT = lazy_pattern(r"Bail out!(.*)", re.IGNORECASE)
_DIRECTIVE = lazy_pattern(r"(?:^|\s)#\s*+(skip\S*+|todo\b)(.*)", re.IGNORECASE)
_TALLY = lazy_pattern(r"# (?:tests|suites|pass|fail|cancelled|skip(?:ped)?|todo|duration_ms) +[\d.]+$")
_TIME = lazy_pattern(r"(?:^| )# time=[\d.]+m?s")
_SCRIPT = lazy_pattern(r"\.(?:[cm]?[jt]sx?|bats|t)$")
_KEY = lazy_pattern(r"(\w++):(?: (.*))?$")
_EXPLAINING = ("error", "message", "expected", "actual", "found", "wanted")


@dataclass
class _Point:
    name: str
    outcome: Outcome
    reason: str = ""
    indent: int = 0
    opens: bool = False
    yaml: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    children: list[_Point] = field(default_factory=list)


def read(lines: list[str], files: Files) -> Reading:
    """Plain `go test` and many scripts print "ok" too, so output is TAP only with a plan or a version."""
    texts = [line.strip() for line in lines]
    has_frame = any(_VERSION.match(text) or _PLAN.match(text) for text in texts)
    is_tap = (
        _POINT.match(text) or _BAIL_OUT.match(text) or text.startswith("# bats warning") for text in texts
    )
    if not has_frame or not any(is_tap):
        return Reading([], lines)
    stream = _Stream(numbered=any((point := _POINT.match(text)) and point[2] for text in texts))
    for line in lines:
        stream.take(line.rstrip())
    stream.close()
    points = [*stream.points, *stream.faults]
    tests = worst(test for point in points for test in _results(point, [], None, files))
    counts = [int(found[1]) for line in lines if (found := re.match(r"# pass +(\d{1,9})$", line))]
    is_counted = counts and len(counts) == sum(bool(_PLAN.match(line)) for line in lines)
    return Reading(held_to(tests, sum(counts)) if is_counted else tests, stream.rest)


class _Stream:
    """Builds the tree. Subtests come before their parent's line, or after it inside braces."""

    def __init__(self, numbered: bool) -> None:
        self.numbered = numbered
        self.points: list[_Point] = []
        self.faults: list[_Point] = []
        self.rest: list[str] = []
        self.last: _Point | None = None
        self.yaml_indent: int | None = None
        self.planned: int | None = None
        self.counted = 0
        self.open = False

    def take(self, line: str) -> None:
        text = line.lstrip()
        indent = len(line) - len(text)
        if self._take_yaml(line, text, indent):
            return
        if point := _POINT.match(text):
            self._take_point(point, indent)
        elif _VERSION.match(line):
            self.close()
            self.open = True
        elif plan := _PLAN.match(text):
            self._take_plan(int(plan[1]), indent)
        elif bail := _BAIL_OUT.match(text):
            self.faults.append(_Point("Bail out!", "failed", bail[1]))
        elif text == "}" and self.open:
            self._close_brace(indent)
        elif text.startswith("# Subtest") or _TALLY.match(line):
            self.last = None
        elif (indent or text.startswith("#")) and self.last and self.last.outcome == "failed":
            self.last.notes.append(text.lstrip("# "))
        else:
            self.rest.append(line)

    def _take_yaml(self, line: str, text: str, indent: int) -> bool:
        if self.last is None:
            self.yaml_indent = None
            return False
        if self.yaml_indent is None:
            self.yaml_indent = indent if text == "---" and indent > self.last.indent else None
            return self.yaml_indent is not None
        # Vitest does not indent the later lines of a message, so only real TAP ends a block early.
        if indent < self.yaml_indent and (_POINT.match(text) or _PLAN.match(text) or _BAIL_OUT.match(text)):
            self.yaml_indent = None
            return False
        if text == "..." and indent == self.yaml_indent:
            self.yaml_indent = None
        else:
            self.last.yaml.append(line[self.yaml_indent :] if indent >= self.yaml_indent else f" {line}")
        return True

    def _take_point(self, line: re.Match[str], indent: int) -> None:
        if line[2] is None and not line[1] and self.numbered:
            self.rest.append(line.string)
            return
        if indent == 0 and line[2] == "1" and self.counted and self.counted == self.planned:
            self.close()
        point = _point(line, indent)
        point.children = self._deeper_than(indent)
        self.points.append(point)
        self.last, self.open = point, True
        self.counted += indent == 0

    def _take_plan(self, planned: int, indent: int) -> None:
        self.last = None
        if indent == 0:
            if self.planned is not None:
                self.close()
            self.planned, self.open = planned, True

    def _close_brace(self, indent: int) -> None:
        opener = next((point for point in reversed(self.points) if point.indent <= indent), None)
        if opener and opener.opens and opener.indent == indent:
            opener.children += self._deeper_than(indent)
            opener.name, opener.opens, self.last = opener.name.removesuffix("{").rstrip(), False, None

    def _deeper_than(self, indent: int) -> list[_Point]:
        cut = len(self.points)
        while cut and self.points[cut - 1].indent > indent:
            cut -= 1
        deeper = self.points[cut:]
        del self.points[cut:]
        return deeper

    def close(self) -> None:
        if self.open and self.planned != self.counted and (self.counted or self.planned):
            promised = "There is no plan" if self.planned is None else f"The plan is {self.planned} tests"
            self.faults.append(_Point("TAP plan", "failed", f"{promised}, and {self.counted} reported."))
        self.planned, self.counted, self.open, self.last = None, 0, False, None


def _point(line: re.Match[str], indent: int) -> _Point:
    text = _TIME.sub("", line[3] or "")
    directive = _DIRECTIVE.search(text)
    name = re.sub(r"\\([\\#])", r"\1", text[: directive.start()] if directive else text).strip()
    point = _Point(name or f"test {line[2] or ''}".strip(), "failed" if line[1] else "passed", "", indent)
    point.opens = text.endswith("{")
    # `not ok # SKIP` is how a failing hook can show, so only TODO excuses a failure.
    if directive and (not line[1] or directive[1].lower() == "todo"):
        point.outcome, point.reason = "skipped", directive[2].removesuffix("{").strip()
    return point


def _results(top: _Point, suite: list[str], file: str | None, files: Files) -> Iterator[TestResult]:
    pending = [(top, suite, file)]
    while pending:
        point, suite, file = pending.pop()
        fields = _fields(point.yaml)
        is_file = not suite and bool(_SCRIPT.search(point.name)) and _is_path(point.name, files)
        names = [point.name]
        if is_file:
            file = files.find(point.name)
            names = [file or point.name]
        elif not suite and " > " in point.name and _SCRIPT.search(point.name.partition(" > ")[0]):
            path, *names = point.name.split(" > ")
            file = files.find(path)
        inner = suite if is_file else [*suite, *names][-64:]
        pending += [(child, inner, file) for child in reversed(point.children)]
        is_group = is_file or fields.get("type") == "suite" or (bool(point.children) and not point.yaml)
        explained = any(child.outcome == "failed" for child in point.children)
        if is_group and (point.outcome != "failed" or (explained and "hookFailed" not in fields.values())):
            continue
        title = " > ".join([*suite, *names])
        id = f"{file}::{title}" if file and not is_file else title
        place = _place(point, fields, files)
        known = file or (place and place.rpartition(":")[0]) or None
        message = _message(point, fields, place)
        cause = _cause(point, fields, files, known) if point.outcome == "failed" else "error"
        yield result(id, names[-1], [*suite, *names[:-1]], known, point.outcome, message, cause)


def _cause(point: _Point, fields: dict[str, str], files: Files, file: str | None) -> Cause:
    if point.name in ("TAP plan", "Bail out!"):
        return "error"
    named = re.search(r"(?m)^ *name: ['\"]?(\w+)", "\n".join(point.yaml))
    said = fields.get("error") or fields.get("message") or ""
    frames = [f"  at {line.strip()}" for key in ("stack", "at") for line in fields.get(key, "").splitlines()]
    text = "\n".join([f"{named[1]}: {said.strip()}" if named else said, *point.notes, *frames])
    return of_test(text, files, file, "assertion")


def _is_path(name: str, files: Files) -> bool:
    return name.startswith("/") or name[1:3] == ":\\" or files.find(name) is not None


def _fields(yaml: list[str]) -> dict[str, str]:
    """The top-level keys of a diagnostic block, each with its text."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    is_quoted = False
    for line in yaml:
        if key := _KEY.match(line):
            current = fields[key[1]] = [] if (key[2] or "|")[0] in "|>" else [key[2].strip("'\"")]
        elif not line.lstrip().startswith("name: "):
            is_quoted = is_quoted or re.match(r' +message: "', line) is not None
            text = re.sub(r'^ +message: "?', "", line)
            if is_quoted:  # as Vitest writes it, over one line or several
                text, closed = re.subn(r'(?<!\\)"$', "", text)
                text, is_quoted = text.replace('\\"', '"'), not closed
            current.append(text if text.strip() else "")
    return {key: "\n".join(value) for key, value in fields.items()}


def _place(point: _Point, fields: dict[str, str], files: Files) -> str:
    if point.outcome != "failed":
        return ""
    found = re.match(r"(?:file://)?(.+?):(\d+):\d+$", fields.get("location", "")[:1000])
    file = files.find(found[1]) if found else None
    return f"{file}:{found[2]}" if found and file else ""


def _message(point: _Point, fields: dict[str, str], place: str) -> str:
    if point.outcome != "failed":
        return point.reason
    said = [
        fields[key] if key in ("error", "message") else f"{key}: {fields[key]}"
        for key in _EXPLAINING
        if key in fields
    ]
    notes = [note for note in point.notes if not note.startswith("at ")]
    return "\n".join([point.reason, *(said or notes), f"at {place}" if place else ""])


RUNNERS = [Runner("tap", read=read, rank=90, none_ran=r"(?:\[\w+\] )?1\.\.0\b")]
