"""Reading a query, which may be three words or a whole bug report: where to look, and what kind of work it asks for."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from sia.base.fences import fenced
from sia.search import terms

# Of a longer query the start and the end are read: a log's point is at one of them.
_LONGEST = 24_000
_LONGEST_LINE = 1_000
_LONGEST_TITLE = 300
_MOST_JOINS = 150
_NEIGHBOURS = r"\b([A-Za-z]{3,})[ -](?=([A-Za-z]{3,})\b)"
_HYPHENATED = r"(?<!\w)[A-Za-z]\w*+(?:-[A-Za-z]\w*+)++"
_JVM = (".java", ".kt", ".scala")
_NOISE = r"(?s)<!--.*?(?:-->|\Z)|\x1b\[[0-9;]*m"
# A line of a list of what is installed.
_VERSION_LINE = (
    r"[\s*#|-]*[\w.@/ ()-]{1,40}?(?:\s*[:=|]=?\s*|\s+|@)(?:[v^~]?\d+\.\d+[\w.+-]*|None)(?:\s+\S+){0,2}\s*$"
)
_URL = r"https?://\S+"
# What each runtime prints for a frame, and whether it prints the innermost first.
_FRAMES = (
    (r'\s*File "(?P<path>[^"]+)", line \d+(?:, in (?P<name>\S+))?', False),
    (r"\s*(?:File )?(?P<path>\S+\.pyx?)(?::\d+:?,?)? in (?P<name>[\w.<>]+)", False),
    (r"\s*(?P<path>\S+\.py):\d+:(?P<name>)", False),
    (r"\s*at (?:async |new )?(?P<name>[\w$.<>/]+)[^(]*\((?P<path>[^()]+?):\d+(?::\d+)?\)", True),
    (
        r"\s*(?:at |from |#\d+ |(?P<name>[\w$.]*)@)?(?P<path>\S+\.[a-z]{1,5})[:(]\d+(?::\d+|:in |\)| \+0x|$)",
        True,
    ),
)
_PATH = r"(?<![\w./\\@-])[\w./\\@-]*\w[./\\]\w+"
_NAME = r"(?<![\w$])[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*)*\(?"
_CODE_LINE = (
    r"\s*(?:>>>|\$ |In ?\[|(?:import|const|let|var|def|class|function|return) )|\t|    |.*(?:[;{}]\s*$| = )"
)


class Frame(NamedTuple):
    path: str
    name: str
    # 0 for the innermost of its traceback.
    depth: int


class Query(NamedTuple):
    # The terms of the first line, of the sentences, and of the snippets and tracebacks.
    title: Counter[str]
    prose: Counter[str]
    code: Counter[str]
    # Each line's terms, in order.
    lines: list[list[str]]
    # What may be the name of a symbol, as its dotted parts, and how surely it is meant as one: from 0 to 1.
    names: dict[tuple[str, ...], float]
    # What may be a path or a module.
    paths: list[str]
    frames: list[Frame]
    # Neighbouring words as one, since "isolation forest" may mean `IsolationForest`, and whether in the first line.
    joins: dict[str, bool]
    # Words joined by hyphens, as flags, lint rules and many files are named, and whether in the first line.
    hyphenated: dict[str, bool]


def _frame(line: str) -> tuple[str, str, bool] | None:
    for pattern, is_innermost_first in (
        _FRAMES if "." in line and (":" in line or " in " in line or "(" in line) else ()
    ):
        if found := re.match(pattern, line):
            path, name = found["path"], found["name"] or ""
            # The JVM prints a file's bare name, and its folders are those of the package.
            folders = name.rpartition("/")[2].split(".")[:-2] if path.endswith(_JVM) else []
            return "/".join([*folders, path]), name, is_innermost_first
    return None


def _frames(found: list[tuple[int, str, str, bool]]) -> list[Frame]:
    """Frames that stand close together are one traceback."""
    stacks: list[list[tuple[int, str, str, bool]]] = []
    for each in found:
        if not stacks or each[0] - stacks[-1][-1][0] > 30:
            stacks.append([])
        stacks[-1].append(each)
    return [
        Frame(path.replace("\\", "/"), name.rpartition(".")[2], depth)
        for stack in stacks
        for depth, (_, path, name, _) in enumerate(stack if stack[0][3] else reversed(stack))
    ]


def _names(line: str, is_code: bool) -> list[tuple[tuple[str, ...], float]]:
    found = []
    for number, piece in enumerate(line.split("`")):
        for written in re.findall(_NAME, piece):
            parts = tuple(re.findall(r"[\w$]+", written))
            is_marked = number % 2 or written[-1] == "(" or len(parts) > 1
            is_plain = written.isalpha() and written[1:].islower()
            found.append(
                (parts, 1.0 if is_marked or not is_plain else 0.5 if is_code or written[0].isupper() else 0.2)
            )
    return found


def parse_query(text: str) -> Query:
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    text = re.sub(_NOISE, " ", text.replace("\r", "")).strip() or text
    query = Query(Counter(), Counter(), Counter(), [], {}, [], [], {}, {})
    frames, lines = [], text.split("\n")
    spans = fenced(["", *lines[1:]])  # the first line is the title
    edges, is_fenced = {*spans, *spans.values()}, False
    for number, line in enumerate(lines):
        if number in edges:
            is_fenced = number in spans
            continue
        line = line[:_LONGEST_LINE] if number else line
        if number and len(words := line.split()) < 9 and re.match(_VERSION_LINE, " ".join(words)[:120]):
            continue
        if frame := _frame(line[:_LONGEST_LINE]):
            frames.append((number, *frame))
            line = " ".join([*re.split(r"[/\\]", frame[0])[-2:], frame[1]]) if number else line
        else:
            query.paths.extend(each.replace("\\", "/") for each in re.findall(_PATH, line))
            line = re.sub(_URL, " ", line) if number else line
        is_code = bool(is_fenced or frame or re.match(_CODE_LINE, line))
        found = terms.of(line)
        query.lines.append(found)
        (query.code if is_code else query.prose).update(found)
        if not number:
            query.title.update(terms.of(line[:_LONGEST_TITLE]))
        for first, second in (
            re.findall(_NEIGHBOURS, line) if len(query.joins) < _MOST_JOINS and not is_code else ()
        ):
            query.joins.setdefault(terms.whole(first + second), not number)
        for word in re.findall(_HYPHENATED, line) if "-" in line and not frame else ():
            query.hyphenated.setdefault(word, not number)
        for parts, sureness in () if frame else _names(line, is_code):
            sureness *= 1.0 if not number else 0.3 if is_code else 0.6
            query.names[parts] = max(query.names.get(parts, 0.0), sureness)
    query.frames.extend(_frames(frames))
    return query


TaskKind = Literal["bug", "feature", "refactor", "performance", "test", "docs", "chore", "question", "change"]


_DOCS = r"(?:docs?|documentation|readme|changelog|docstrings?|tutorial)\b"
# The first that is found in the first line wins, so what the line opens with comes before what it mentions.
TASK_KINDS: tuple[tuple[TaskKind, str], ...] = (
    ("docs", rf"^(?:document\b|(?:(?:add|write|update|fix|improve) (?:\w+ ){{0,3}})?{_DOCS})|\btypos?\b"),
    (
        "test",
        r"^(?:(?:add|write|improve|increase) (?:\w+ ){0,2})?(?:tests?\b(?! (?:is |are )?fail)|coverage\b)",
    ),
    ("question", r"^(?:how|where|what|which|who|explain|show me|tell me)\b"),
    (
        "refactor",
        r"^(?:refactor|rename|extract|move|split|simplify|clean ?up|tidy|restructure|deduplicate|inline)\b",
    ),
    ("chore", r"^(?:chore|bump|upgrade|release|pin)\b"),
    ("feature", r"^(?:feat|feature|add|implement|support|allow|create|introduce|build|let)\b"),
    (
        "performance",
        r"\b(?:slow\w*|speed|faster|perf|performance|latency|optimi[sz]e|memory (?:use|usage))\b",
    ),
    (
        "bug",
        r"\b(?:fix\w*|bug|crash\w*|fail\w*|broken?|breaks|wrong\w*|incorrect\w*|regression|throws?|raises?|hangs?|leaks?"
        r"|ignore[sd]|unexpected\w*|cannot|not work\w*|does not|\w+n['’]t)\b|(?:error|exception)\b",
    ),
    ("question", r"\?\s*$"),
)


def task_kind(task: str) -> TaskKind:
    title, _, rest = task.strip().lower().partition("\n")
    title = re.sub(
        r"^(?:\W+|please |(?:can|could) you |i (?:want|need) (?:you )?to |we need to )+", "", title[:300]
    )
    for name, pattern in TASK_KINDS:
        if re.search(pattern, title):
            return name
    return (
        "bug" if any(word in rest for word in ("traceback", "error:", "reproduce", "expected")) else "change"
    )
