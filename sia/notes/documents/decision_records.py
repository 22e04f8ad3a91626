"""Decision records as files, in Nygard's style and MADR's: reading, naming and marking them."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sia.base import paths
from sia.notes.documents import chunking

DEFAULT_FOLDER = "docs/decisions"
_FOLDER = r"(?i)(?:^|/)\.?(?:m?adrs?|(?:architecture[-_])?decision(?:s|[-_]records?|[-_]log)?)(?:/|$)"
_NAME = r"(?i)((?:adr|dr)[-_ ]?)?(\d{1,8})(?:([-_ ]).*)?\.(?:md|markdown|mdx|rst|txt)"
_LABEL = r"(?mi)^(?:[-*] )?\**{0}\**:\**[ \t]*(\S.*)|^(?:#+ +{0}:? *|{0}\n[=~-]{{3,}})\n\s*([^#\s].*)"
# A link, or a number with at most a label before it. A sentence that happens to hold a number is none.
_LINK = r"\[[^\d\n\]]{0,80}(?:\]\([^\d\n)]{0,80})?"
_REFERENCE = rf"[^\w\n]*?(?:{_LINK}|(?:adr|dr|decision|record)[^\w\n]*|(?=\d+(?! +(?-i:[a-z]))\b))(\d{{1,8}})"
_OPTIONS = r"(?i)alternatives|(?:considered|rejected) (?:options|alternatives)|options considered"
_FACTS = r"(?mi)^(?:[-*] )?\**(?:status|date|supersedes|deciders)\**:.*\n?"


class Decision(NamedTuple):
    title: str
    # What was decided, then what was turned down, then the rest. The status is left out, as it changes.
    text: str
    # Its first word, in lower case.
    status: str
    day: str | None
    superseded_by: int | None
    supersedes: list[int]
    affects: list[str]


def number_of(path: str) -> int | None:
    found = re.fullmatch(_NAME, os.path.basename(path))
    return int(found[2]) if found else None


def is_record(path: str, text: str = "") -> bool:
    """By its place or, anywhere, by having a number, a status and a decision."""
    folder, name = os.path.split(path)
    if number_of(path) is None or re.search(r"(?i)^\D*0+[-_]template\.", name):
        return False
    is_shaped = _field(text, "status") and re.search(r"(?mi)^#+ decision", text)
    return bool(re.search(_FOLDER, folder) or name.lower().startswith("adr") or is_shaped)


def _field(text: str, label: str) -> str:
    found = re.search(_LABEL.format(label), text)
    return (found[1] or found[2]).strip("\"' ") if found else ""


def _day(text: str) -> str | None:
    try:
        return date.fromisoformat(_field(text, "date")[:10]).isoformat()
    except ValueError:
        return None


def _body(parts: Sequence[chunking.Section], title: str) -> str:
    def said(pattern: str) -> list[chunking.Section]:
        return [each for each in parts if re.fullmatch(pattern, each.heading)]

    chosen, options = said(r"(?i)(?:the )?decision(?: outcome)?"), said(_OPTIONS)
    outcome = "\n\n".join(each.text for each in chosen)
    picked = re.search(r"(?i)chosen option:?\W*([^\"”\n,]+)", outcome)
    listed = [item for each in options for item in re.findall(r"(?m)^(?:[-*+]|\d+\.) +(.+)", each.text)]
    lost = [each for each in listed if not (picked and picked[1].strip().lower() in each.lower())]
    lines = [outcome, f"Rejected: {'; '.join(lost)}" if lost else ""]
    for each in parts:
        is_told = each in chosen or (each in options and len(listed) == len(each.text.split("\n")))
        if not is_told and each.heading.lower() not in ("status", "date"):
            words = re.sub(_FACTS, "", each.text).strip() if each.heading in (title, "") else each.text
            lines.append(words if each.heading in (title, "") else f"{each.heading}: {words}")
    return "\n\n".join(filter(None, lines))


def read(path: str, text: str) -> Decision:
    parts = chunking.sections(text)
    first = re.search(r"(?m)^# +(\S.*)|^(\S.*)\n={3,}", re.sub(chunking.FRONT_MATTER, "", text))
    heading = " ".join((first[1] or first[2]).split()) if first else ""
    title = re.sub(r"(?i)^(?:adr[- ]?\d+[.:]?|\d+[.:]|0\d+)[ -]+|^decision: ", "", heading)
    status = _field(text, "status")
    standing = "\n".join([status, *(each.text for each in parts if each.heading.lower() == "status")])
    successor = re.search(rf"(?mi)(?:^\W*|[,;(] *)super[sc]eded\W+by{_REFERENCE}", standing)
    earlier = re.findall(rf"(?mi)^\W*super[sc]edes{_REFERENCE}", text)
    return Decision(
        title or _field(text, "title") or os.path.splitext(os.path.basename(path))[0],
        _body(parts, heading[:120].rstrip()),
        "superseded" if successor else "".join(re.findall(r"[a-z]+", status.lower())[:1]),
        _day(text),
        int(successor[1]) if successor else None,
        [int(each) for each in earlier],
        re.findall(r"`([^`]+)`", _field(text, "affects")),
    )


def usual_folder(listing: Sequence[str]) -> str:
    """The one with most records or, failing that, one that is named for them."""
    held = Counter(os.path.dirname(path) for path in listing if is_record(path))
    ready = (os.path.dirname(path) for path in listing if path.endswith(paths.PROSE))
    empty = (each for each in ready if re.search(_FOLDER, os.path.basename(each)))
    return held.most_common(1)[0][0] if held else next(empty, DEFAULT_FOLDER)


def next_name(names: Sequence[str], title: str) -> tuple[int, str]:
    """The next number, and a file name in the style of the latest."""
    numbered = [found for name in names if (found := re.fullmatch(_NAME, name))]
    last = max(numbered, key=lambda found: int(found[2]), default=None)
    prefix, digits, gap = (last[1] or "", last[2], last[3] or "-") if last else ("", "0000", "-")
    letters = "".join(
        char for char in unicodedata.normalize("NFKD", title) if not unicodedata.combining(char)
    )
    slug = gap.join(re.findall(r"[^\W_]+", letters.lower()))[:60].rstrip(gap) or "decision"
    width = max((len(found[2]) for found in numbered if found[2].startswith("0")), default=1 if last else 4)
    return int(digits) + 1, f"{prefix}{int(digits) + 1:0{width}d}{gap}{slug}.md"


def marked(text: str, status: str) -> str:
    """With its status line replaced, or given one. Every other byte is kept."""
    ending = "\r\n" if "\r\n" in text else "\n"
    pattern = _LABEL.format("status").replace(r"\n", r"\r?\n").replace(".*", r"[^\r\n]*")
    if found := re.search(pattern, text):
        start, end = found.span(1 if found[1] else 2)
        front = re.match(r"(?s)\W?---\r?\n.*?\n---", text)
        return text[:start] + (f'"{status}"' if front and start < front.end() else status) + text[end:]
    return f"{text.rstrip()}{ending * 2}## Status{ending * 2}{status}{ending}"
