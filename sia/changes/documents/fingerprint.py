"""The hash of what a document says, blind to how it is saved and to the progress that is recorded in it.

On the hot path, so a pattern is compiled only when a document has a line that needs it.
"""

from __future__ import annotations

import re
import unicodedata

from sia.base.fences import code_lines
from sia.base.hashes import digest

# A ticked box at the start of an item, as people mistype it: `[x ]`, `[✓]`, `［x］`.
_LOOSE_TICK = r"^(\s*(?:[-*+•–—]|\d+[.)])?\s*)([\[［] {0,3}[xX✓✔✅☑√ｘＸ]\ufe0f? {0,3}[\]］](?![(\[]))"


def fingerprint(text: str) -> str:
    lines = split(text)
    progress = progress_lines(lines)
    settled = (_settle(line) for index, line in enumerate(lines) if index not in progress)
    return digest("\n".join(line for line in settled if line and line != "---"))


def without_managed(text: str) -> str:
    """`text` without SIA's regions and the blank line that sets each apart."""
    if "sia:" not in text:
        return text
    lines = text.split("\n")
    managed = managed_lines(lines)
    return "\n".join(
        line for at, line in enumerate(lines) if at not in managed and (line.strip() or at + 1 not in managed)
    )


def split(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).lstrip("\ufeff").replace("\u00a0", " ")
    return [line.rstrip() for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def untick(text: str) -> str:
    return re.sub(r"(?<![\w\]])\[[xX~/-]\](?![(\[])", "[ ]", text) if "[" in text else text


def _unticked(box: re.Match[str]) -> str:
    return box[1] + f"{box[2][0]} {box[2][-1]}"


def _settle(line: str) -> str:
    line = untick(line)
    if "[ ]" not in line and ("[" in line or not line.isascii()):
        line = re.sub(_LOOSE_TICK, _unticked, line)
    text = line.lstrip()
    if text.startswith("#"):
        return " ".join(without_done_marks(text.replace("[ ]", "").rstrip()).split())
    # In a table a tick can be the content, as in a matrix of supported features.
    if not text.startswith("|"):
        return line[: len(line) - len(text)] + " ".join(without_done_marks(text).split())
    return line


_AGENT_RECORDS = {
    "dev agent record",
    "qa results",
    "senior developer review",
    "completion notes",
    "completion notes list",
    "debug log references",
    "agent model used",
}
_FILE_LISTS = {"file list", "changed files", "files changed", "modified files", "files modified"}
_LOGS = {"change log", "changelog", "progress log", "revision history"}
# A feature can have these names too, so only lines that read as a status are passed over.
_STATUSES = {"status", "current status", "implementation status", "progress"}
_STAMPS = {"last updated", "updated", "last modified", "updated at", "updated on", "completed on"}
_STATES = (
    r"(?i)\b(?:draft|proposed|approved|accepted|ready|review(?:ed)?|in.?progress|wip|done|completed?|"
    r"implemented|finished|pending|blocked|to.?do|started|planned|shipped|merged|final)\b"
)
_DEFINITION = r"(?i)((?:N?FR|CR|R|REQ|Requirement|Task|T)[-_ ]?\d+[a-z]?(?:\.\d+)*\b|Requirement:.*)"
_BOX = r"(?:[-*+]|\d+[.)])\s+\[[ xX~/-]\]"
_TICKS = "✅✔☑✓"
_DONE_WORD = r"(?i:done|completed?|finished)"
_DONE_MARK = (
    rf"[{_TICKS}]\ufe0f?(?: ?\**{_DONE_WORD}\**(?=$|:| \())?"
    rf"|[*_]{{0,2}}[(\[]{_DONE_WORD}(?:,? [\d-]{{10}})?[)\]][*_]{{0,2}}"
    rf"| [-–—] \**{_DONE_WORD}\**$| \*\*(?:DONE|COMPLETED?)\*\*$"
)


def without_done_marks(text: str) -> str:
    lower = text.lower()
    if "done" in lower or "complete" in lower or "finished" in lower or _has_tick(text):
        return re.sub(_DONE_MARK, "", text)
    return text


def _has_tick(text: str) -> bool:
    return not text.isascii() and any(tick in text for tick in _TICKS)


def managed_lines(lines: list[str]) -> set[int]:
    """Indexes of SIA's regions, markers included. A region that never ends is ordinary text."""
    found: set[int] = set()
    name, start = None, 0
    for index, line in enumerate(lines):
        marker = "sia:" in line and re.fullmatch(r"<!-- ?sia:(\S+):(start|end)\b[^>]*-->", line.strip())
        if marker and marker[2] == "start":
            name, start = marker[1], index
        elif marker and marker[1] == name:
            found.update(range(start, index + 1))
            name = None
    return found


def progress_lines(lines: list[str]) -> set[int]:
    """Indexes of the lines that only record progress or that SIA manages."""
    code = code_lines(lines)
    found = _candidates(lines, code)
    return found - _hidden_work(lines, found, code) if found else found


def _candidates(lines: list[str], code: set[int]) -> set[int]:
    found = managed_lines(lines)
    section, level, listing = "", 0, -1
    for index, line in enumerate(lines):
        text = line.strip()
        if not text or index in found:
            continue
        if index in code:
            if section and section not in _STATUSES:
                found.add(index)
            continue
        depth = len(text) - len(text.lstrip("#"))
        if depth and text[depth : depth + 1] == " ":
            if not section or depth <= level or section in _STATUSES:
                section, level = _section(text[depth:]), depth
            listing = -1
            if section or _is_stamp(text[depth:]):
                found.add(index)
        elif (section and _belongs(section, text)) or _is_stamp(text) or _is_listed(line, listing):
            found.add(index)
        elif ":" in text[:24] and _name(text.partition(":")[0]) in _FILE_LISTS:
            listing = len(line) - len(line.lstrip()) + (text[:2] in ("- ", "* "))
            found.add(index)
        else:
            listing = -1
    return found


def _name(text: str) -> str:
    return text.strip("-+*_>:#| \t").replace("_", " ").lower()


def _section(heading: str) -> str:
    name = _name(without_done_marks(heading).partition("(")[0].partition(" — ")[0]).lstrip("0123456789. ")
    return name if any(name in names for names in (_AGENT_RECORDS, _FILE_LISTS, _LOGS, _STATUSES)) else ""


def _belongs(section: str, text: str) -> bool:
    if section in _AGENT_RECORDS:
        return "MUST" not in text and "SHALL" not in text
    if _is_demand(text):
        return False
    if section not in _STATUSES or _has_tick(text) or "[x]" in text.lower() or "[ ]" in text:
        return True
    return _is_brief(text) or bool(re.search(_STATES, text))


def _is_demand(text: str) -> bool:
    lower = text.lower()
    return "must" in lower or "shall" in lower


def _is_brief(value: str) -> bool:
    return len(value) < 24 and value[:2] != "- " and not any(map(str.isdigit, value))


def _is_stamp(text: str) -> bool:
    """A status or last-updated line. `Status: 404` in a scenario is neither."""
    label, colon, value = text[:40].partition(":")
    name = _name(label) if colon else ""
    if (name not in _STATUSES and name not in _STAMPS) or _is_demand(text):
        return False
    value = text[len(label) + 1 :].strip("*_ ")
    if name in _STAMPS:
        return bool(re.search(r"\d{4}", value[:30]))
    if name == "progress" and value[:1].isdigit():
        return True
    return (text[:2] not in ("- ", "* ") and _is_brief(value)) or bool(re.search(_STATES, value[:40]))


def _is_listed(line: str, indent: int) -> bool:
    """A path in the list under a `Files changed:` label."""
    if indent < 0 or len(line) - len(line.lstrip()) < indent or _is_demand(line):
        return False
    return bool(re.match(r"\s*[-*+] +`?[\w.-]*[./]\w", line))


def _hidden_work(lines: list[str], found: set[int], code: set[int]) -> set[int]:
    """Lines in progress sections that define a new requirement or task, with what is nested in them."""
    suspects = [at for at in sorted(found - code) if _defined(lines[at]) or _is_box(lines[at])]
    if not suspects:
        return set()
    outside = [line for at, line in enumerate(lines) if at not in found and at not in code]
    known = set(map(_defined, outside))
    # Where a plan keeps its tasks in headings or one section, a box elsewhere is a reviewer's checklist.
    boxes_count = not any(re.match(r"(?i)#+ +(?:tasks ?/ ?subtasks|task \d)", line) for line in outside)
    kept: set[int] = set()
    for at in suspects:
        name = _defined(lines[at])
        is_new = bool(name) and (name not in known or _is_demand(lines[at]))
        if at not in kept and (is_new or (_is_box(lines[at]) and boxes_count)):
            kept.update(_extent(lines, at, found))
    return kept


def _is_box(line: str) -> bool:
    return "[" in line and bool(re.match(_BOX, line.lstrip()))


def _defined(line: str) -> str:
    text = line.lstrip("-+*_#`|0123456789.) \t")
    if text[:1] == "[" and text[2:3] == "]":
        text = text[3:].lstrip("*_` ")
    match = text[:1] in ("F", "N", "C", "R", "T") and re.match(_DEFINITION, text)
    return match[1].lower() if match else ""


def _extent(lines: list[str], start: int, found: set[int]) -> range:
    heading = lines[start].startswith("#")
    end = start + 1
    while end < len(lines) and "<!-- sia:" not in lines[end]:
        line = lines[end]
        if line.strip() and (end not in found or not (heading or line[0] in " \t")):
            break
        end += 1
    return range(start, end)
