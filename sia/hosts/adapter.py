"""Bringing a project's files in line with a host's data file, taking SIA out again, and telling which is so."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from sia.base import text
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.json_types import Finding
from sia.hosts import draft, hook_commands, host_table
from sia.hosts.draft import (
    RECEIPTS,
    Draft,
    DraftRegion,
    blank_receipt,
    fingerprint,
    read_receipt,
    receipts,
    write_receipt,
)
from sia.hosts.host_table import Entry, Host, Receipt, Region, Settings, is_hook
from sia.hosts.settings_file import ABSENT, SettingsFile, has_hook, readable

_REGION = "host"


def _still_there(path: str, what: str) -> Finding:
    message = f"{what} is not as SIA wrote it, and is still there."
    return warning("left-alone", message, "Delete it by hand, unless you want it.", path)


def _entry_name(path: str, entry: Entry) -> str:
    return f"{'.'.join(entry['keys'])} in {path}"


def _require_rules_folder(root: str, host: Host) -> None:
    """A host may take either one file of rules or a folder of the same name, and SIA needs the folder."""
    for name in host["loads"].get("every", []):
        is_needed = any(file["path"].startswith(f"{name}/") for file in host["files"])
        if is_needed and os.path.isfile(os.path.join(root, name)):
            message = f"{name} is a file, and SIA needs a folder of that name."
            fix = (
                f"Move it into a new folder {name}/, as {name}/rules.md, where {host['title']} still reads it. "
                "Then try again."
            )
            raise Refusal.of("not-a-file", message, fix, name)


class Adapter:
    """One host in one project. Every edit goes to the draft, and what is left alone goes to `findings`."""

    def __init__(self, draft: Draft, host: Host) -> None:
        self.draft, self.host = draft, host
        self._is_removing = False
        self.findings: list[Finding] = []
        self._others = receipts(draft)
        receipt = self._others.pop(host["name"], None)
        self.has_receipt = receipt is not None
        self._old = receipt or self._recognise()
        self._new = blank_receipt()

    def _target(self, part: Region | Settings) -> str:
        """The first of the part's files that exists, since a new one might hide the user's."""
        candidates = [*part.get("instead", []), part["path"]]
        used = read_receipt(self.draft, self.host["name"]) or blank_receipt()
        known = [name for name in candidates if name in used["before"]]
        present = (name for name in candidates if os.path.isfile(os.path.join(self.draft.root, name)))
        return known[0] if known else next(present, part["path"])

    def _entries(self) -> dict[str, list[Entry]]:
        wanted: dict[str, list[Entry]] = {}
        for settings in self.host["settings"]:
            wanted.setdefault(self._target(settings), []).extend(host_table.entries(settings))
        return wanted

    def _recognise(self) -> Receipt:
        """With no receipt, what is word for word SIA's own is still known to be."""
        found = blank_receipt()
        for file in self.host["files"]:
            present = fingerprint(self.draft.read(file["path"]) or "")
            if present in (fingerprint(file["text"]), *file.get("replaces", [])):
                found["files"][file["path"]] = present
                parts = file["path"].split("/")
                found["folders"] += ["/".join(parts[:end]) for end in range(1, len(parts))]
        for region in self.host["regions"]:
            path, name = self._target(region), region.get("name", _REGION)
            if DraftRegion(self.draft, path, name, {}).body == region["text"]:
                found["regions"].setdefault(path, {})[name] = fingerprint(region["text"])
        for path, entries in self._entries().items():
            content = self.draft.read(path)
            if content and "sia" in content:
                settings = SettingsFile(path, content, {})
                present_entries = [each for each in entries if settings.has(each)]
                ours = [
                    each
                    for each in present_entries
                    if is_hook(each["value"]) or (found["files"] and "sia" in json.dumps(each))
                ]
                if ours:
                    found["entries"][path], found["before"][path] = ours, {ABSENT: ""}
        return found

    def _all(self) -> Iterator[Receipt]:
        yield from self._others.values()
        yield self._old

    def _before(self, path: str) -> dict[str, str]:
        """Hosts that share a file share what is known of it, so whichever goes last can restore it."""
        known = {key: was for each in self._all() for key, was in each["before"].get(path, {}).items()}
        return self._new["before"].setdefault(path, known)

    def _leave(self, path: str, what: str) -> None:
        if self._is_removing:
            self.findings.append(_still_there(path, what))
            return
        fix = f"Keep it, or delete it and run `sia adapter install --host {self.host['name']}` for SIA's own."
        self.findings.append(
            warning("left-alone", f"{what} is not as SIA wrote it, and was left alone.", fix, path)
        )

    def _is_ours(self, path: str, content: str) -> bool:
        # A receipt can come from a stranger's commit, so it alone never condemns a file with no marker.
        listed = any(file["path"] == path for file in self.host["files"])
        vouched = any(each["files"].get(path) == fingerprint(content) for each in self._all())
        return vouched and (listed or host_table.MARKER in content)

    def main_file(self) -> str:
        """One of: ours, old (as sia-package wrote it), edited and foreign. An absent file is ours to write."""
        path = self.host["path"]
        file = next((each for each in self.host["files"] if each["path"] == path), None)
        content = self.draft.read(path) if file else None
        if file is None or content is None or fingerprint(content) == fingerprint(file["text"]):
            return "ours"
        if fingerprint(content) in file.get("replaces", []):
            return "old"
        if self._is_ours(path, content):
            return "ours"
        return "edited" if any(path in each["files"] for each in self._all()) else "foreign"

    def _refuse_main_file(self, verb: str) -> Refusal:
        path = self.host["path"]
        fix = f"Move it away, or run `sia adapter {verb} --host {self.host['name']} --keep-edited` to do the rest."
        message = f"{path} is not as SIA wrote it, so it was left alone and nothing was changed."
        return Refusal.of("adapter-file-differs", message, fix, path)

    def install(self, *, upgrade: bool = False, keep_edited: bool = False) -> None:
        _require_rules_folder(self.draft.root, self.host)
        state, path = self.main_file(), self.host["path"]
        if state == "old" and not upgrade:
            fix = f"sia adapter install --host {self.host['name']} --upgrade"
            raise Refusal.of("adapter-old", f"{path} was written by sia-package.", fix, path)
        if not keep_edited and (state == "foreign" or (state == "edited" and not upgrade)):
            raise self._refuse_main_file("install")
        self._put_files(upgrade)
        self._put_regions()
        wanted = self._entries()
        self._withdraw(wanted)
        for path, entries in wanted.items():
            self._put_entries(path, entries)
        written = [*self._new["files"], *self._new["before"]]
        folders = {folder for path in written for folder in self.draft.missing_folders(path)}
        folders |= {folder for each in self._others.values() for folder in each["folders"]}
        self._new["folders"] = sorted(
            folder
            for folder in {*folders, *self._old["folders"]}
            if any(path.startswith(folder + "/") for path in written)
            and (not self.has_receipt or folder in self._old["folders"])
        )
        write_receipt(self.draft, self.host["name"], self._new)

    def remove(self, *, keep_edited: bool = False) -> None:
        if self.main_file() in ("foreign", "edited") and not keep_edited:
            raise self._refuse_main_file("remove")
        self._is_removing = True
        for path in hooked_files(self.draft.root, self.host):
            if path in self._old["entries"]:
                continue
            try:
                SettingsFile(path, self.draft.read(path), {})
            except Refusal as refusal:
                message = f"{path} cannot be edited, so SIA's hooks are still in it."
                self.findings.append(warning("left-alone", message, refusal.findings[0]["fix"], path))
            else:
                self._old["entries"][path], self._old["before"][path] = [], {ABSENT: ""}
        self._withdraw({})
        write_receipt(self.draft, self.host["name"], None)
        self.draft.prunable |= {RECEIPTS, os.path.dirname(RECEIPTS)} if self.has_receipt else set()

    def _put_files(self, upgrade: bool) -> None:
        for file in self.host["files"]:
            path, wanted = file["path"], fingerprint(file["text"])
            content = self.draft.read(path)
            # A script cannot start with a carriage return in its first line.
            if content and content.startswith("#!") and host_table.MARKER in content:
                self.draft.write(path, content.replace("\r\n", "\n"))
            if content is None or fingerprint(content) != wanted:
                is_old = upgrade and fingerprint(content or "") in host_table.replaced(path)
                if content is not None and not (is_old or self._is_ours(path, content)):
                    self._leave(path, path)
                    self._new["files"][path] = self._old["files"].get(path, wanted)
                    continue
                self.draft.write(path, file["text"])
            self._new["files"][path] = wanted
            self.draft.executable |= {path} if file.get("executable") else set()

    def _put_regions(self) -> None:
        for wanted in self.host["regions"]:
            path, name, body = self._target(wanted), wanted.get("name", _REGION), wanted["text"]
            if self.draft.read(path) is None and not wanted.get("create", True):
                continue
            region = DraftRegion(self.draft, path, name, self._before(path))
            known = [each["regions"].get(path, {}).get(name) for each in self._all()]
            if region.body is None or (region.body != body and fingerprint(region.body) in known):
                region.put(body)
            elif region.body != body:
                self._leave(path, f"SIA's region of {path}")
            self._new["regions"].setdefault(path, {})[name] = fingerprint(body)

    def _put_entries(self, path: str, entries: list[Entry]) -> None:
        settings = SettingsFile(path, self.draft.read(path), self._before(path))
        owned = [entry for each in self._all() for entry in each["entries"].get(path, [])]
        files = {path: settings, **readable(self.draft.root, host_table.read_beside(self.host, path))}
        missing = [entry for entry in entries if not any(each.has(entry) for each in files.values())]
        rivals = [[name for name, each in files.items() if each.has_rival(entry)] for entry in missing]
        for entry, names in zip(missing, rivals, strict=True):
            if names:
                self._leave(names[0], _entry_name(names[0], entry))
                # It stays on the receipt through an upgrade, so that a remove still mentions it.
                owned += [entry] if any(each["keys"] == entry["keys"] for each in owned) else []
            else:
                settings.add(entry)
                owned.append(entry)
        self._new["entries"][path] = [entry for entry in entries if entry in owned]
        self.draft.write(path, settings.content)

    def _withdraw(self, wanted: dict[str, list[Entry]]) -> None:
        """Take out what the last install wrote and neither this one nor another host needs."""
        keepers = [self._new, *self._others.values()]
        self.draft.prunable |= set(self._old["folders"])
        for path in self._old["files"]:
            content = self.draft.read(path)
            if content is not None and not any(path in each["files"] for each in keepers):
                self.draft.write(path, None) if self._is_ours(path, content) else self._leave(path, path)
        for path, named in self._old["regions"].items():
            for name, written in named.items():
                region = DraftRegion(self.draft, path, name, dict(self._old["before"].get(path, {})))
                if region.body is None or any(name in each["regions"].get(path, {}) for each in keepers):
                    continue
                is_ours = fingerprint(region.body) == written
                region.drop() if is_ours else self._leave(path, f"SIA's region of {path}")
        for path, entries in self._old["entries"].items():
            needed = [
                *wanted.get(path, []),
                *(one for each in keepers for one in each["entries"].get(path, [])),
            ]
            self._drop_entries(
                path, [each for each in entries if each not in needed], tell=path not in wanted
            )

    def _drop_entries(self, path: str, entries: list[Entry], *, tell: bool) -> None:
        settings = SettingsFile(path, self.draft.read(path), dict(self._old["before"].get(path, {})))
        frame = [each for each in entries if not each["item"] and "sia" not in json.dumps(each)]
        own = [each for each in entries if each not in frame]
        for entry in reversed(own):
            if settings.has(entry):
                settings.remove(entry)
        if self._is_removing and path in host_table.hook_settings(self.host):
            written = [one for each in self._old["entries"].values() for one in each]
            settings.remove_calls(self.host["name"], [*written, *host_table.hook_entries(self.host)])
            own = [each for each in own if not is_hook(each["value"])]
        # The user's later entries, in a file that SIA began, may need its frame, such as `version`.
        if not settings.has_grown_beyond(frame):
            for entry in filter(settings.has, reversed(frame)):
                settings.remove(entry)
        for entry in own:
            if tell and settings.has_rival(entry):
                self._leave(path, _entry_name(path, entry))
        self.draft.write(path, settings.content)


def hooked_files(root: str, host: Host) -> list[str]:
    """Its settings files that call SIA's hook, with or without an adapter."""
    return [
        path
        for path in host_table.hook_settings(host)
        if has_hook(path, text.try_read(os.path.join(root, path)), host["name"])
    ]


def leftovers(draft: Draft, host: Host) -> Iterator[Finding]:
    """What of SIA's a removal has left. It needs no receipt, so a second removal tells of it again."""
    kept = receipts(draft).values()
    for path in (file["path"] for file in host["files"]):
        with suppress(Refusal):
            if host_table.MARKER in (draft.read(path) or "") and not any(
                path in one["files"] for one in kept
            ):
                yield _still_there(path, path)
    for part in host["settings"]:
        for path in (part["path"], *part.get("instead", []), *part.get("also", [])):
            with suppress(Refusal):
                settings = SettingsFile(path, draft.read(path), {})
                if events := [each["keys"][-1] for each in settings.calling(host["name"])]:
                    message = (
                        f"{path} still calls SIA, in commands that may do work of yours: {some(events)}."
                    )
                    fix = f"Take `sia hook {host['name']}` out of them by hand."
                    yield warning("left-alone", message, fix, path)
                for entry in host_table.entries(part):
                    is_edited = (
                        entry["keys"][-1] == "sia" and settings.has_rival(entry) and not settings.has(entry)
                    )
                    if is_edited and not any(path in one["entries"] for one in kept):
                        yield _still_there(path, _entry_name(path, entry))


class Standing(NamedTuple):
    status: Literal["installed", "stale", "edited", "blocked", "absent"]
    outdated: list[str]
    findings: list[Finding]


def has_receipt(root: str, host: Host) -> bool:
    return os.path.lexists(os.path.join(root, draft.receipt_path(host["name"])))


def is_chosen(root: str, host: Host) -> bool:
    """Whether it was installed with its hooks, which sia-package had none of. A receipt may never have been committed."""
    if has_receipt(root, host):
        return True

    def read(path: str) -> str:
        return text.try_read(os.path.join(root, path)) or ""

    if host_table.MARKER not in read(host["path"]):
        return False
    files = [file["path"] for file in host["files"] if f"sia hook {host['name']}" in file["text"]]
    return bool(hooked_files(root, host)) or any(
        hook_commands.is_mentioned(read(path), host["name"]) for path in files
    )


def is_installed(root: str, host: Host) -> bool:
    if is_chosen(root, host):
        return True
    # Without its receipt an adapter is known by its main file, unless that file is another host's too.
    sharers = [
        each for each in host_table.every() if any(file["path"] == host["path"] for file in each["files"])
    ]
    is_first = any(file["path"] == host["path"] and file.get("replaces") for file in host["files"])
    if any(has_receipt(root, each) for each in sharers) or (len(sharers) > 1 and not is_first):
        return False
    return host_table.MARKER in (text.try_read(os.path.join(root, host["path"])) or "")


def standing(root: str, host: Host) -> Standing:
    if not is_installed(root, host):
        return Standing("absent", [], [])
    draft = Draft(root)
    try:
        adapter = Adapter(draft, host)
        adapter.install(upgrade=True, keep_edited=True)
    except Refusal as refusal:
        return Standing("blocked", [], refusal.findings)
    outdated = [change["path"] for change in draft.changes()]
    return Standing(
        "stale" if outdated else "edited" if adapter.findings else "installed", outdated, adapter.findings
    )
