"""Edits to a project's files, held in memory to be shown or applied together, and the receipts of those applied."""

import difflib
import json
import os
from contextlib import suppress
from typing import cast

from sia.base import files, paths, regions, validation
from sia.base import text as base_text
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.regions import MAX_HOST_BYTES
from sia.base.text import require_size
from sia.hosts import appended_lines, host_table
from sia.hosts.host_table import FileChange, Receipt
from sia.hosts.settings_file import ABSENT

RECEIPTS = ".sia/adapters"


def _lines(data: bytes | None) -> list[str]:
    return (data or b"").decode(base_text.codec(data)[0], "replace").splitlines()


class Draft:
    def __init__(self, root: str) -> None:
        self.root = root
        self.executable: set[str] = set()
        self.prunable: set[str] = set()
        self._found: dict[str, bytes | None] = {}
        self._wanted: dict[str, bytes | None] = {}
        # What stands where a file would go. There is then nothing to read or delete, and only a write is refused.
        self._obstacles: dict[str, str] = {}

    def _locate(self, name: str) -> str:
        """The file's path with its links followed, so that two names for one file share their edits."""
        is_receipt = paths.contains(RECEIPTS, name) and paths.resolve(self.root, name) == name
        inside = name if is_receipt else paths.within(self.root, name)
        if inside not in self._found:
            path = nearest = os.path.join(self.root, inside)
            while not os.path.lexists(nearest):
                nearest = os.path.dirname(nearest)
            if not (os.path.isfile(path) if nearest == path else os.path.isdir(nearest)):
                self._obstacles[inside] = paths.relative(self.root, nearest) or name
                self._found[inside] = None
            elif nearest != path:
                self._found[inside] = None
            else:
                require_size(os.path.getsize(path), name, MAX_HOST_BYTES)
                with open(path, "rb") as file:
                    self._found[inside] = file.read()
        return inside

    def read(self, name: str) -> str | None:
        inside = self._locate(name)
        data = self._wanted.get(inside, self._found[inside])
        try:
            return None if data is None else data.decode(*base_text.codec(data))
        except UnicodeError as cause:
            raise Refusal.of("not-text", f"{name} is not text.", "Save it as UTF-8.", name) from cause

    def encoding(self, name: str) -> str:
        return base_text.codec(self._found[self._locate(name)])[0]

    def write(self, name: str, text: str | None) -> None:
        """None deletes the file."""
        inside = self._locate(name)
        if text is not None and (obstacle := self._obstacles.get(inside)):
            message = f"{obstacle} is in the way of the file {name}."
            raise Refusal.of("not-a-file", message, "Rename it, then try again.", obstacle)
        codec = base_text.codec(self._found[inside] if (text or "").startswith("\ufeff") else None)
        self._wanted[inside] = None if text is None else text.encode(*codec)

    def missing_folders(self, name: str) -> list[str]:
        parts = name.split("/")
        folders = ["/".join(parts[:end]) for end in range(1, len(parts))]
        return [folder for folder in folders if not os.path.lexists(os.path.join(self.root, folder))]

    def changes(self) -> list[FileChange]:
        return [
            {
                "path": name,
                "status": "deleted"
                if data is None
                else "created"
                if self._found[name] is None
                else "updated",
            }
            for name, data in sorted(self._wanted.items())
            if data != self._found[name]
        ]

    def diff(self) -> str:
        lines: list[str] = []
        for name in (change["path"] for change in self.changes()):
            old, new = self._found[name], self._wanted[name]
            lines += difflib.unified_diff(
                _lines(old),
                _lines(new),
                "/dev/null" if old is None else f"a/{name}",
                "/dev/null" if new is None else f"b/{name}",
                lineterm="",
            )
        return "".join(line + "\n" for line in lines)

    def apply(self) -> None:
        """Write every change, or put back those already made."""
        names = [change["path"] for change in self.changes()]
        # A receipt is written first and deleted last, so a killed process never leaves a file that it disowns.
        names.sort(
            key=lambda name: paths.contains(RECEIPTS, name) * (1 if self._wanted[name] is None else -1)
        )
        made = {folder for name in names for folder in self.missing_folders(name)}
        done = []
        try:
            for name in names:
                files.rewrite(os.path.join(self.root, name), self._wanted[name])
                done.append(name)
            for name in self.executable:
                os.chmod(os.path.join(self.root, name), 0o755)
        except BaseException:
            for name in reversed(done):
                files.rewrite(os.path.join(self.root, name), self._found[name])
            self._prune(made)
            raise
        self._prune(self.prunable)

    def _prune(self, folders: set[str]) -> None:
        for folder in sorted(folders, reverse=True):
            if folder and paths.resolve(self.root, folder) == folder and paths.keeper(folder) != "git":
                with suppress(OSError):
                    os.rmdir(os.path.join(self.root, folder))


def blank_receipt() -> Receipt:
    return {"files": {}, "regions": {}, "entries": {}, "before": {}, "folders": []}


def fingerprint(text: str) -> str:
    """Git may check a file out with other line endings, and that is no edit."""
    return digest(text.removeprefix("\ufeff").replace("\r\n", "\n"))


def receipt_path(host: str) -> str:
    return f"{RECEIPTS}/{host}.json"


def read_receipt(draft: Draft, host: str) -> Receipt | None:
    if (content := draft.read(receipt_path(host))) is None:
        return None
    try:
        receipt = json.loads(content.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        receipt = None
    if validation.problems(Receipt, receipt):
        fix = f"Restore it from git, or delete it and run `sia adapter install --host {host}`."
        raise Refusal.of("receipt-damaged", f"{receipt_path(host)} is damaged.", fix, receipt_path(host))
    return cast(Receipt, receipt)


def receipts(draft: Draft) -> dict[str, Receipt]:
    return {name: receipt for name in host_table.names() if (receipt := read_receipt(draft, name))}


def write_receipt(draft: Draft, host: str, receipt: Receipt | None) -> None:
    if receipt != read_receipt(draft, host):
        # Keys keep their order, because a TOML table is found again by its text.
        draft.write(receipt_path(host), receipt and json.dumps(receipt, indent=2) + "\n")


_UNENDED = "unended"


class DraftRegion(regions.Host):
    def __init__(self, draft: Draft, path: str, name: str, before: dict[str, str]) -> None:
        self._draft, self._before, self._content = draft, before, draft.read(path)
        markers = regions.Markers(f"<!-- sia:{name}:start -->", f"<!-- sia:{name}:end -->")
        super().__init__(os.path.join(draft.root, path), path, markers)
        *ended, last = (self._content or "").split("\n")
        self.lines = [line + "\n" for line in ended] + ([last] if last else [])
        self._span = self._find()

    def put(self, body: str, *, at: int | None = None) -> None:
        if self._content is None:
            self._before[ABSENT] = ""
        elif self._span is None and self._content and not self._content.endswith("\n"):
            self._before[_UNENDED] = ""
        super().put(body, at=at)

    def drop(self) -> None:
        if self._span:
            start, end = (len("".join(self.lines[:edge])) for edge in (self._span.start, self._span.stop))
            whole = "".join(self.lines)
            text = appended_lines.cut(whole, start, end)
            if _UNENDED in self._before and end == len(whole):
                text = appended_lines.cut(text, len(text), len(text))
            self._draft.write(self.name, None if not text and ABSENT in self._before else text)

    def _save(self) -> None:
        self._draft.write(self.name, "".join(self.lines))
