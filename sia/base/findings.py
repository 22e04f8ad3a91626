"""Making and wording findings. Every code has an entry in `guides/findings/`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.base.json_types import Finding, Json

# An agent that has an honest way out is far less likely to cheat its way past a refusal.
STOP = "If you cannot, stop and tell the user."


class Fix(str):
    """Advice whose commands are also data, for `next` to offer. Each stands in the text as `%s`, in backticks."""

    commands: tuple[str, ...]

    def __new__(cls, text: str, *commands: str) -> Fix:
        first, *rest = text.split("`%s`", len(commands))
        fix = super().__new__(cls, first + "".join(f"`{a}`{b}" for a, b in zip(commands, rest, strict=True)))
        fix.commands = commands
        return fix


def error(code: str, message: str, fix: str, path: str | None = None, line: int | None = None) -> Finding:
    found: Finding = {
        "code": code,
        "severity": "error",
        "message": message,
        "path": path,
        "line": line,
        "fix": str(fix),
    }
    if isinstance(fix, Fix):
        found["commands"] = list(fix.commands)
    return found


def warning(code: str, message: str, fix: str, path: str | None = None, line: int | None = None) -> Finding:
    return {**error(code, message, fix, path, line), "severity": "warning"}


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding["severity"] == "error"]


def as_errors(findings: Iterable[Finding]) -> list[Finding]:
    return [{**finding, "severity": "error"} for finding in findings]


def as_warnings(findings: Iterable[Finding]) -> list[Finding]:
    return [{**finding, "severity": "warning"} for finding in findings]


def place(finding: Finding) -> str:
    path, line = finding["path"], finding["line"]
    return f"{path}:{line}" if path and line else path or ""


def describe(finding: Finding) -> str:
    """One line: where, what, and the code that `sia explain` takes."""
    where, message = place(finding), finding["message"]
    if where and message.startswith(f"{finding['path']} "):
        message = where + message[len(finding["path"] or "") :]
    elif where and (finding["line"] or where not in message):
        message = f"{where}: {message}"
    return f"{message} [{finding['code']}]"


def some(names: Sequence[str], limit: int = 5) -> str:
    """Names for a message, cut short when there are many."""
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest} more" if rest > 0 else "")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def catalogue() -> dict[str, Json]:
    """By code, each finding's `title`, `why` and `fix`, and `guess` if it rests on a reading that may be wrong."""
    import tomllib

    from sia.base import resources

    pages = (
        tomllib.loads(resources.read(f"guides/findings/{name}"))
        for name in resources.names("guides/findings")
    )
    return {code: entry for page in pages for code, entry in page.items()}
