"""Moving the later sections of a long body to references/, which a host loads only when they are needed."""

import re
from collections import Counter
from itertools import count, pairwise

from sia.changes.documents.fences import fenced

# With its quotes and rules, SKILL.md then stays near the 500 lines and 5,000 tokens that Agent Skills advises.
MAX_LINES, MAX_BYTES = 400, 14_000
INDEX = "## Further sections\n\nRead each when the work calls for it.\n\n"
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")


def is_long(body: str) -> bool:
    return body.count("\n") >= MAX_LINES or len(body.encode()) > MAX_BYTES


def _cuts(lines: list[str]) -> dict[int, str]:
    """The line and title of each heading of the top level that has several. A lone one above is the title."""
    code = {at for start, end in fenced(lines).items() for at in range(start, end + 1)}
    found = {at: match for at, line in enumerate(lines) if at not in code and (match := _HEADING.match(line))}
    levels = Counter(len(match[1]) for match in found.values())
    level = min((level for level, times in levels.items() if times > 1), default=6)
    return {
        at: re.sub(r"\s+#+$", "", match[2].strip()) for at, match in found.items() if len(match[1]) <= level
    }


def _file_name(title: str, taken: dict[str, str]) -> str:
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].strip("-") or "section"
    names = (f"references/{stem}{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    return next(name for name in names if name not in taken)


def split(body: str) -> tuple[str, dict[str, str]]:
    """What stays in SKILL.md, with links to the rest, and the text of each reference by its path."""
    lines = body.split("\n")
    cuts = _cuts(lines) if is_long(body) else {}
    if not cuts:
        return body, {}
    first = max((at for at in cuts if not is_long("\n".join(lines[:at]))), default=min(cuts))
    references: dict[str, str] = {}
    links = []
    for start, end in pairwise([*(at for at in cuts if at >= first), len(lines)]):
        name = _file_name(cuts[start], references)
        references[name] = "\n".join(lines[start:end]).rstrip() + "\n"
        label = re.sub(r"([\[\]\\])", r"\\\1", cuts[start])
        links.append(f"- [{label}]({name})")
    index = INDEX + "\n".join(links)
    return ("\n".join(lines[:first]).rstrip() + "\n\n" + index).lstrip("\n"), references
