"""Findings as GitHub workflow commands, which show as annotations on a pull request."""

import os
from collections.abc import Iterable, Iterator

from sia.base import git
from sia.base.shapes import Finding


def _escaped(text: str, *, in_property: bool = False) -> str:
    for char in "%\r\n" + (":," if in_property else ""):
        text = text.replace(char, f"%{ord(char):02X}")
    return text


def annotations(root: str, findings: Iterable[Finding]) -> Iterator[str]:
    """GitHub wants paths from the top of the repository, which in a monorepo is above the project."""
    prefix = git.prefix(root) if git.directory(root) else ""
    for finding in findings:
        path = finding["path"] and os.path.normpath(prefix + finding["path"]).replace(os.sep, "/")
        given = {"file": path, "line": finding["line"], "title": finding["code"]}
        properties = ",".join(
            f"{key}={_escaped(str(value), in_property=True)}" for key, value in given.items() if value
        )
        yield f"::{finding['severity']} {properties}::" + _escaped(
            f"{finding['message']}\nFix: {finding['fix']}"
        )
