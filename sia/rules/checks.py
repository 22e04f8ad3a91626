"""The checks that a machine can make. Each says what is wrong with an edit, and on which line."""

from __future__ import annotations

import os

from sia.base import globs
from sia.base.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from sia.rules.scopes import Edit
    from sia.store.records import CheckKind, RuleCheck

    Hit = tuple[str, int | None]

PATTERN_SECONDS = 1
# The evidence of a rule that holds without being listed.
DEFAULT = "SIA's defaults"


class TooSlow(Exception):
    """A pattern was stopped before it had an answer."""


def _pattern_problem(pattern: str) -> str | None:
    import regex

    try:
        matches_nothing = regex.compile(pattern, regex.MULTILINE).search("", timeout=PATTERN_SECONDS)
    except (regex.error, RecursionError, OverflowError, TimeoutError, ValueError, KeyError) as cause:
        return f"{pattern!r} is not a regular expression ({cause})"
    return f"{pattern!r} matches empty text, so it would forbid everything" if matches_nothing else None


def problem(check: RuleCheck) -> str | None:
    """Why a check cannot be made, if it cannot."""
    value = check.get("value", "")
    if check["kind"] == "block-command":
        from sia.rules.shell import patterns

        return patterns.problem(value)
    if check["kind"] == "never-read" and value and not value.startswith("~/"):
        from sia.rules.credentials import NAMED

        return None if value in NAMED else f"{value!r} is neither a named kind of file nor a path from ~/"
    if check["kind"] == "max-lines" and not (value.isascii() and value.isdigit()):
        return f"{value!r} is not a number of lines"
    return _pattern_problem(value) if check["kind"] == "forbid" else None


def needle(pattern: str) -> str:
    """Text that every match must hold, or "". Where it is absent there is no need to load `regex` at all."""
    import re

    # Only the plainest patterns are read: with no group, class or alternative, each bare character is required.
    plain = pattern.removeprefix("(?i)")
    if not plain.isascii() or re.search(r"[(\[{|]|\\[^\WbBsSwWdDAZ]", re.sub(r"\\\W", "", plain)):
        return ""
    pieces = re.findall(r"(?s)(\\.|.)([*?+]*)", plain)
    required = (
        "\0" if repeat or re.fullmatch(r"[.^$]|\\\w", piece) else piece[-1] for piece, repeat in pieces
    )
    return max("".join(required).split("\0"), key=len).casefold()


def may_hold(text: str, wanted: str) -> bool:
    # A few letters outside ASCII, such as the dotless i, match ASCII ones when case is ignored.
    return wanted in text.casefold() or "\u0131" in text or "\u0130" in text


def forbidden(pattern: str, text: str, lines: set[int] | None = None) -> Iterator[Hit]:
    """The first match that touches one of `lines`."""
    import regex

    line, counted = 1, 0
    try:
        for match in regex.finditer(pattern, text, regex.MULTILINE, timeout=PATTERN_SECONDS):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            if lines is None or not lines.isdisjoint(
                range(line, line + match[0].rstrip("\n").count("\n") + 1)
            ):
                from sia.base.redaction import redact

                shown = text[text.rfind("\n", 0, counted) + 1 :].partition("\n")[0][:2000]
                yield (
                    "forbidden text" + (f" {shorten(match[0], 60)!r}" if redact(shown) == shown else ""),
                    line,
                )
                return
    except TimeoutError:
        raise TooSlow from None


def _quoting_rules(edit: Edit) -> set[int]:
    """The lines of AGENTS.md that SIA wrote, where a rule may well quote what it forbids."""
    before, start, rest = (edit.after or "").partition("<!-- sia:rules:start -->")
    inside, end, _ = rest.partition("<!-- sia:rules:end -->")
    first = before.count("\n") + 1
    return (
        set(range(first, first + inside.count("\n")))
        if start and end and edit.path.endswith(("AGENTS.md", "SKILL.md"))
        else set()
    )


def _forbid(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    if check.get("only_in") != "replies" and (lines := edit.new_lines() - _quoting_rules(edit)):
        yield from (
            (f"adds {what}", line) for what, line in forbidden(check["value"], edit.after or "", lines)
        )


def _never_touch(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    yield "is protected", None


def _require_review(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    yield "needs a person's review", None


def _require_file(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    if edit.is_deletion and not globs.is_glob(check["value"]) and globs.covers(edit.path, check["value"]):
        yield f"cannot be removed, since {check['value']} is required", None


def _max_lines(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    """A file that is already too long may be edited, but not made longer."""
    before, after = (len((side or "").removesuffix("\n").split("\n")) for side in (edit.before, edit.after))
    if after > int(check["value"]) and after > before:
        yield f"has {after} lines, and the limit is {check['value']}", None


def _may_hold_a_key(text: str) -> bool:
    """Most edits have no long word with several digits or capitals, and so need no pattern compiled."""
    long = (word for word in text.split() if len(word) >= 20)
    return any(sum(char.isdigit() or char.isupper() for char in word) > 4 for word in long)


def _no_secrets(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    """With a value this is the default, which nobody asked for, and so it stops only real-looking keys."""
    if ("value" not in check or _may_hold_a_key(edit.after or "")) and (lines := edit.new_lines()):
        from sia.base.redaction import secrets
        from sia.rules import credentials

        text = edit.after or ""
        found = credentials.real_keys(edit.path, text, lines) if "value" in check else secrets(text)
        yield from ((f"adds a secret ({kind})", line) for kind, line in found if line in lines)


def _no_new_dependency(check: RuleCheck, edit: Edit) -> Iterator[Hit]:
    from sia.base import manifests

    name = os.path.basename(edit.path)
    # A fragment can be read only where each line stands alone.
    is_readable = "requirements" in name if edit.is_fragment else edit.before is not None
    before, after = (
        manifests.declared(name, side or "") if is_readable else set() for side in (edit.before, edit.after)
    )
    if added := sorted(after - before):
        yield f"adds a dependency on {', '.join(added)}", None


# A rule that needs a test change is about a whole diff, and a blocked command is not about files.
OF_EDIT: dict[CheckKind, Callable[[RuleCheck, Edit], Iterator[Hit]]] = {
    "forbid": _forbid,
    "never-touch": _never_touch,
    "require-review": _require_review,
    "require-file": _require_file,
    "max-lines": _max_lines,
    "no-secrets": _no_secrets,
    "no-new-dependency": _no_new_dependency,
}
