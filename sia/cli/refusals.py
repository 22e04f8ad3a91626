"""Printing a refusal: words on stderr, and its findings as JSON wherever a result would have been JSON."""

from __future__ import annotations

import os
import sys

from sia.base.findings import describe
from sia.cli import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.errors import SiaError

_MOST_FINDINGS = 25


def _words(failure: SiaError) -> str:
    lines = [failure.detail, ""] if failure.detail else []
    if failure.summary is None and len(failure.findings) == 1:
        return "\n".join([f"sia: {describe(failure.findings[0])}", f"Fix: {failure.findings[0]['fix']}"])
    lines.insert(0, f"sia: {failure.summary or 'Refused.'}")
    shown = failure.findings[:_MOST_FINDINGS]
    for finding, following in zip(shown, [*shown[1:], None], strict=True):
        lines.append(f"  {describe(finding)}")
        if following is None or following["fix"] != finding["fix"]:
            lines.append(f"    Fix: {finding['fix']}")
    if rest := len(failure.findings) - len(shown):
        lines.append(f"  And {rest} more.")
    return "\n".join(lines)


def command(arguments: list[str]) -> str:
    """The first word that is not one of the options which may come before it."""
    rest = iter(arguments)
    for word in rest:
        if word == "--root":
            next(rest, None)
        elif word != "--json" and not word.startswith("--root="):
            return word
    return ""


def _wants_json(arguments: list[str]) -> bool:
    """Read from the words as typed, since bad usage is refused before they are parsed."""
    name = command(arguments)
    words = arguments[: arguments.index("--")] if "--" in arguments else arguments
    # A host reads the stdout of the first two as its own protocol, and a shell prompt shows that of the third.
    if name in ("hook", "mcp") or (name == "status" and "--line" in words):
        return False
    if name in ("check", "report"):
        joined = [f"{word}={value}" for word, value in zip(words, words[1:], strict=False)]  # noqa: RUF007
        asked = [word.partition("=")[2] for word in (*words, *joined) if word.startswith("--format=")]
        if forms := {"json", "text", "markdown", "github"}.intersection(asked):
            return "json" in forms
    return "--json" in words or not output.is_terminal()


def close_stdout() -> None:
    """Otherwise Python tries again at exit to write what it could not, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(failure: SiaError, arguments: list[str]) -> int:
    """Print the refusal of the call that had these arguments, and give its exit code."""
    output.tell(_words(failure))
    if _wants_json(arguments):
        summary = failure.summary or " ".join(each["message"] for each in failure.findings[:1])
        shown = {"ok": False, "refused": summary, "detail": failure.detail, "findings": failure.findings}
        try:
            output.show("refusal", shown, "json")
        except OSError:
            close_stdout()
    return failure.exit_code
