"""The one reader of Markdown's code fences. On the hot path. The hashes of accepted evidence rest on `fenced`.

CommonMark ends a fence at the first bare fence of its length. Plans often quote a Markdown file that has
fences of its own, so here a fence with a language opens a nested block when the nesting balances.
"""

from __future__ import annotations


def fenced(lines: list[str]) -> dict[int, int]:
    """For each opening fence, the index of its closing one, or `len(lines)` when it never closes."""
    marks = _marks(lines)
    spans = {}
    nests = True
    at = 0
    while at < len(marks):
        close = _closing(lines, marks, at, nests)
        if close is None and nests:
            # Retrying at every later fence would be quadratic.
            nests = False
            continue
        spans[marks[at][0]] = len(lines) if close is None else marks[close][0]
        at = len(marks) if close is None else close + 1
    return spans


def code_lines(lines: list[str]) -> set[int]:
    """The indexes of fenced code, with its fences."""
    return {at for start, end in fenced(lines).items() for at in range(start, end + 1)}


def without_fenced(text: str) -> str:
    """Each line of fenced code is left blank, so that the others keep their numbers."""
    lines = text.split("\n")
    code = code_lines(lines)
    return "\n".join("" if at in code else line for at, line in enumerate(lines)) if code else text


def has_stray_fence(lines: list[str]) -> bool:
    return len(_marks(lines)) % 2 == 1


def _marks(lines: list[str]) -> list[tuple[int, str, bool]]:
    """Each fence line's index, its run of backticks or tildes, and whether it can only open a block."""
    marks = []
    commented = False
    for index, line in enumerate(lines):
        if "```" in line or "~~~" in line:
            text = line.strip().lstrip("-*+>0123456789.) \t")
            info = text.lstrip(text[:1])
            if not commented and text.startswith(("```", "~~~")) and text[0] not in info:
                marks.append((index, text[: len(text) - len(info)], bool(info)))
                continue
        if "-->" in line:
            commented = False
        elif "<!--" in line and line.lstrip().startswith("<!--"):
            commented = True
    return marks


def _closing(lines: list[str], marks: list[tuple[int, str, bool]], start: int, nests: bool) -> int | None:
    fence = marks[start][1]
    quotes_markdown = nests and lines[marks[start][0]].rstrip().endswith(("markdown", "md"))
    depth = 1
    for at in range(start + 1, len(marks)):
        index, run, opens = marks[at]
        if run.startswith(fence):
            opens = opens or (quotes_markdown and depth == 1 and _starts_block(lines, index))
            depth += (nests and run == fence) if opens else -1
            if not depth:
                return at
    return None


def _starts_block(lines: list[str], index: int) -> bool:
    """A bare fence that opens has a gap or a lead-in above it, and its code right below."""
    above, below = lines[index - 1].rstrip(), "".join(lines[index + 1 : index + 2]).strip()
    return bool(below) and not below.startswith(("#", "```")) and (not above or above.endswith((":", ":**")))
