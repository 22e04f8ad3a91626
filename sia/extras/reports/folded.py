"""A pull request's body in GitHub's Markdown: the verdict on one screen, and the detail folded."""

import html
from collections.abc import Iterator

from sia.extras.reports import sections
from sia.extras.reports.sections import Report, ReportSection, inline

# GitHub takes 65,536 characters in a body, and 1 MiB in a job summary. The rest is room for the author's words.
MOST_BYTES = 60_000
MARK = "<!-- sia report pr -->"
_REASONS = 5
_OPEN_ROWS = 5
# What a reviewer must not miss. It is open while the screen has room, and counted in bold after that.
_EXCEPTIONS = (
    "failures",
    "waived",
    "ended",
    "rewritten",
    "old_tests",
    "kept",
    "overrides",
    "problems",
    "warnings",
)


def _size(section: ReportSection) -> int:
    return len(section["rows"]) + section["omitted"]


def _reasons(section: ReportSection) -> str:
    """Neighbours with the same fix share it."""
    lines, rows = [], section["rows"]
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        is_shared = following and following["fix"] == row["fix"]
        fix = "" if is_shared else f"<br>**Fix:** {inline(row['fix'])}"
        lines.append(f"- `{row['code']}` {inline(row['finding'])}{fix}")
    return "\n".join(lines)


def _content(section: ReportSection) -> Iterator[str]:
    if section["id"] in ("errors", "warnings"):
        yield _reasons(section)
    else:
        yield from sections.content(section)
    if section["omitted"]:
        yield f"And {section['omitted']:,} more: `sia report pr --format text --limit N` lists them."


def _fold(section: ReportSection) -> str:
    title = html.escape(f"{section['title']} ({_size(section):,})")
    if section["id"] in ("errors", *_EXCEPTIONS):
        title = f"<b>{title}</b>"
    # GitHub reads Markdown inside HTML only after a blank line.
    return "\n\n".join([f"<details><summary>{title}</summary>", *_content(section), "</details>"])


def _verdict(report: Report) -> Iterator[str]:
    words, headline = report["verdict"]["words"], report["verdict"]["headline"]
    if not report["verdict"]["ok"] or not headline["caveat"]:
        yield f"## SIA: {inline(words)}"
        return
    yield f"## SIA: {inline(headline['title'])}"
    further = f" Run `{headline['command']}`." if headline["command"] else ""
    yield inline(f"`sia check` says: {words} {headline['caveat']}{further}")


def _blocks(report: Report, parts: list[ReportSection]) -> Iterator[str]:
    named = {each["id"]: each for each in parts if each["rows"]}
    yield from _verdict(report)
    yield f"**{inline(report['title'])}**: {inline(report['summary'])}"
    room = _OPEN_ROWS
    if failed := named.pop("errors", None):
        first, rest = failed["rows"][:_REASONS], failed["rows"][_REASONS:]
        yield _reasons({**failed, "rows": first})
        room -= len(first) // 2
        if rest or failed["omitted"]:
            yield _fold({**failed, "title": "More errors", "rows": rest})
    if len(named.get("purpose", {"rows": []})["rows"]) == 1:
        yield from sections.content(named.pop("purpose"))
    folded = []
    for each in (named.pop(name) for name in _EXCEPTIONS if name in named):
        # A heading takes as much of the screen as a row.
        if each["omitted"] or _size(each) > room:
            folded.append(each)
        else:
            room -= _size(each) + 1
            yield f"**{inline(each['title'])}**"
            yield from _content(each)
    yield from map(_fold, [*folded, *named.values()])
    if empty := [each for each in parts if not each["rows"]]:
        yield " ".join(f"{inline(each['title'])}: {inline(each['text'])}" for each in empty)
    yield MARK


def _halved(section: ReportSection) -> ReportSection:
    kept = section["rows"][: len(section["rows"]) // 2]
    return {**section, "rows": kept, "omitted": _size(section) - len(kept)}


def body(report: Report) -> str:
    """The longest sections lose rows until it fits. Their counts stay whole."""
    parts = report["sections"]
    while len((found := "\n\n".join(_blocks(report, parts))).encode(errors="backslashreplace")) > MOST_BYTES:
        several = [each for each in parts if len(each["rows"]) > 1]
        if not several:
            break
        longest = max(several, key=lambda each: sum(map(len, _content(each))))
        parts = [_halved(each) if each is longest else each for each in parts]
    return found
