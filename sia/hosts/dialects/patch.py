"""Codex's `apply_patch` format, in which one call can add, update, move and delete several files."""

from __future__ import annotations

from sia.hosts.dialects.events import FileWrite


def _replacements(lines: list[str]) -> list[tuple[str, str, bool]]:
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)

    def side(hunk: list[str], other: str) -> str:
        return "\n".join(line[1:] for line in hunk if not line.startswith(other))

    return [(side(hunk, "+"), side(hunk, "-"), False) for hunk in hunks if hunk]


def writes(patch: str) -> list[FileWrite]:
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        # Codex trims a header, so an indented one counts too.
        if line.lstrip().startswith("*** "):
            verb, _, path = line.strip()[4:].partition(": ")
            sections += [] if verb == "End of File" else [(verb, path.strip(), [])]
        elif sections:
            sections[-1][2].append(line)
    found: list[FileWrite] = []
    for verb, path, lines in sections:
        if verb == "Add File":
            found.append(
                FileWrite(path, content="".join(line[1:] + "\n" for line in lines if line.startswith("+")))
            )
        elif verb in ("Update File", "Delete File"):
            found.append(FileWrite(path, replacements=_replacements(lines), removes=verb == "Delete File"))
        elif verb == "Move to" and found:
            found[-1].removes = True
            found.append(FileWrite(path, replacements=_replacements(lines), moved_from=found[-1].path))
    return found
