"""Printing a result or a refusal: JSON for a pipe, words for a terminal, and always UTF-8."""

from __future__ import annotations

import os
import sys

from sia.base import files, git, system
from sia.base.errors import Refusal
from sia.base.findings import describe
from sia.base.text import MAX_TEXT_BYTES, decode, plain
from sia.project.caller import Context, Meter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, TextIO

    from sia.base.errors import SiaError
    from sia.base.json_types import Finding


def _escaped_for_github(text: str, *, in_property: bool = False) -> str:
    for char in "%\r\n" + (":," if in_property else ""):
        text = text.replace(char, f"%{ord(char):02X}")
    return text


def github_annotations(root: str, findings: Iterable[Finding]) -> Iterator[str]:
    """GitHub wants paths from the top of the repository, which in a monorepo is above the project."""
    prefix = git.prefix(root) if git.directory(root) else ""
    for finding in findings:
        path = finding["path"] and os.path.normpath(prefix + finding["path"]).replace(os.sep, "/")
        given = {"file": path, "line": finding["line"], "title": finding["code"]}
        properties = ",".join(
            f"{key}={_escaped_for_github(str(value), in_property=True)}"
            for key, value in given.items()
            if value
        )
        yield f"::{finding['severity']} {properties}::" + _escaped_for_github(
            f"{finding['message']}\nFix: {finding['fix']}"
        )


def _write(stream: TextIO | None, data: bytes) -> None:
    if stream is not None:
        try:
            stream.flush()
            stream.buffer.write(data)
            stream.buffer.flush()
        except OSError as cause:
            if system.is_closed_pipe(cause):
                raise BrokenPipeError from cause
            raise


def say(text: str) -> None:
    _write(sys.stdout, text.removesuffix("\n").encode("utf-8", "backslashreplace") + b"\n")


def tell(text: str) -> None:
    _write(sys.stderr, plain(text).encode("utf-8", "backslashreplace") + b"\n")


def is_terminal() -> bool:
    return system.is_terminal(sys.stdout)


def _meter() -> Meter:
    if not system.is_terminal(sys.stderr):
        return Meter()
    from sia.cli.human import Bar

    return Bar()


def context(root: str | None) -> Context:
    return Context(root, tell=tell, meter=_meter)


def given(argument: str) -> str:
    """An argument's text, which for `-` is on stdin."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_TEXT_BYTES:
        raise Refusal.of("too-large", f"Stdin has more than {MAX_TEXT_BYTES:,} bytes.", "Give it in parts.")
    found = decode(data) or data.decode("utf-8", "replace").replace("\0", " ")
    if not found.strip():
        raise Refusal.of(
            "bad-input", "Nothing came on stdin.", "Pipe the text in, or give it in place of `-`."
        )
    return found


def show(name: str, result: Any, form: str | None = None) -> None:
    """Print a command's result in a form that `--format` names. The default suits where it is going."""
    from sia.search.packets import compact, is_packet

    form = form or ("text" if is_terminal() else "json")
    # A pipe gets the exact text.
    shown = plain if is_terminal() else str
    if isinstance(result, str):
        say(shown(result))
    elif form == "github":
        for annotation in github_annotations(result["root"], result["findings"]):
            say(shown(annotation))
    elif form == "markdown":
        from sia.extras.reports import folded, sections

        say(shown(folded.body(result) if "verdict" in result else sections.as_markdown(result)))
    elif form in ("sarif", "junit"):
        from sia.extras.reports import junit, sarif

        say(sarif.document(result) if form == "sarif" else junit.document(result))
    elif form == "text":
        from sia.cli import human

        say(human.words(name, result, None if is_terminal() else 160))
    elif is_packet(result):  # a packet's budget is counted in compact JSON
        say(shown(compact(result).decode()))
    else:
        say(shown(files.pretty(result)))


_MOST_FINDINGS = 25


def _refusal_words(failure: SiaError) -> str:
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


def command_named(arguments: list[str]) -> str:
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
    name = command_named(arguments)
    words = arguments[: arguments.index("--")] if "--" in arguments else arguments
    # A host reads the stdout of the first two as its own protocol, and a shell prompt shows that of the third.
    if name in ("hook", "mcp") or (name == "status" and "--line" in words):
        return False
    if name in ("check", "report"):
        joined = [f"{word}={value}" for word, value in zip(words, words[1:], strict=False)]  # noqa: RUF007
        asked = [word.partition("=")[2] for word in (*words, *joined) if word.startswith("--format=")]
        if forms := {"json", "text", "markdown", "github", "sarif", "junit"}.intersection(asked):
            return "json" in forms
    return "--json" in words or not is_terminal()


def close_stdout() -> None:
    """Otherwise Python tries again at exit to write what it could not, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_refusal(failure: SiaError, arguments: list[str]) -> int:
    """Print the refusal of the call that had these arguments, and give its exit code."""
    tell(_refusal_words(failure))
    if _wants_json(arguments):
        summary = failure.summary or " ".join(each["message"] for each in failure.findings[:1])
        shown = {"ok": False, "refused": summary, "detail": failure.detail, "findings": failure.findings}
        try:
            show("refusal", shown, "json")
        except OSError:
            close_stdout()
    return failure.exit_code
