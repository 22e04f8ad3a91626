"""The checks that a machine can make for a rule.

To add one, write a function that says what is wrong with an edit and on which line, and give it a row in `KINDS`.
Its flag, its MCP argument, its key in the policy and its examples all come from that row.
"""

from __future__ import annotations

import os

from sia.base import globs
from sia.base.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from sia.rules.scopes import Edit
    from sia.store.records import RuleCheck, Severity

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


def _command_problem(pattern: str) -> str | None:
    from sia.rules.shell import patterns

    return patterns.problem(pattern)


def _read_problem(value: str) -> str | None:
    if not value or value.startswith("~/"):
        return None
    from sia.rules.credentials import NAMED

    return None if value in NAMED else f"{value!r} is neither a named kind of file nor a path from ~/"


def _lines_problem(value: str) -> str | None:
    return None if value.isascii() and value.isdigit() else f"{value!r} is not a number of lines"


def problem(check: RuleCheck) -> str | None:
    """Why a check cannot be made, if it cannot."""
    if check["kind"] not in KINDS:
        return f"this version of SIA has no check {check['kind']!r}"
    return KINDS[check["kind"]].problem(check.get("value", ""))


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


class Kind:
    """`takes` names the value of its flag, where N is a number. Without one the flag is a switch.

    `policy` is its key in `.sia/policy.yml`, with the severity and the text of the rules listed there.
    """

    def __init__(
        self,
        help: str,
        fix: str,
        on_edit: Callable[[RuleCheck, Edit], Iterator[Hit]] | None = None,
        *,
        takes: str | None = None,
        problem: Callable[[str], str | None] = lambda _: None,
        policy: tuple[str, Severity, str] | None = None,
    ) -> None:
        self.help, self.fix, self.on_edit = help, fix, on_edit
        self.takes, self.problem, self.policy = takes, problem, policy


# Those with no `on_edit` judge something else: a read, a command, a whole diff, or imports across files.
KINDS = {
    "forbid": Kind(
        "no added text, or reply, may match this pattern.",
        "Write it another way.",
        _forbid,
        takes="REGEX",
        problem=_pattern_problem,
    ),
    "never-touch": Kind(
        "nothing in the scope may be written, moved or deleted.",
        "Leave it as it was.",
        _never_touch,
        policy=("never_touch", "high", "Never touch {}"),
    ),
    "never-read": Kind(
        "nothing in the scope may be read. The scope may start with ~/.",
        "Use its example, let the program that needs it load it, or ask the user.",
        problem=_read_problem,
        policy=("never_read", "high", "Never read {}"),
    ),
    "require-review": Kind(
        "a person must sign off changes in the scope.",
        "Show the user the change.",
        _require_review,
        policy=("require_review", "medium", "A person must review changes to {}"),
    ),
    "require-tests": Kind(
        "a change to source in the scope needs a change to a test.",
        "Add or change a test that covers it.",
        policy=("require_tests", "low", "Change a test whenever you change {}"),
    ),
    "block-command": Kind(
        "this command may not be run, such as 'git push --force'.",
        "Do it another way.",
        takes="CMD",
        problem=_command_problem,
        policy=("block_commands", "high", "Never run `{}`"),
    ),
    "require-file": Kind("this file must exist.", "Create or keep that file.", _require_file, takes="PATH"),
    "max-lines": Kind(
        "no file in the scope may grow past this.",
        "Split the file.",
        _max_lines,
        takes="N",
        problem=_lines_problem,
    ),
    "no-secrets": Kind(
        "no added text may hold a secret.",
        "Read it from the environment or a file that git ignores, and have the user rotate it if it was shared.",
        _no_secrets,
        policy=("no_secrets", "high", "Never put a secret in {}"),
    ),
    "no-new-dependency": Kind(
        "no manifest in the scope may gain a dependency.",
        "Use what the project already has.",
        _no_new_dependency,
    ),
    "forbid-import": Kind(
        "the scope may gain no import of these files, or of this outside module.",
        "Remove the import: pass in what is needed, or move it to a place that may be imported.",
        takes="GLOB",
        policy=("forbid_imports", "medium", "Never import {} in {}"),
    ),
}
