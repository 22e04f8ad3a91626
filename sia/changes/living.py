"""The project's own requirements: those of its finished changes, and what has become of each.

The fold does not depend on the order in which two branches' records fall, so neither wins a merge unseen.
"""

from __future__ import annotations

import unicodedata

from sia.base import paths
from sia.base.hashes import canonical, digest
from sia.base.text import shorten
from sia.changes import lookup
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from sia.changes.change import Change
    from sia.changes.living_types import Living, NearRequirement
    from sia.store.records import AcceptedRequirement, Reference
    from sia.store.store import Store

ALTERING = ("requirement.superseded", "requirement.dropped", "requirement.restored", "requirement.renamed")
RELINKING = ("requirement.linked", "requirement.unlinked")
# A gate asks five times, and thousands of them are slow to parse. A stamp is random, so no two logs share one.
_last: dict[str, list[Living]] = {}


def stamp(store: Store) -> str:
    return store.log.version("change", "requirement")


def token(record: Any) -> str:
    keys = ("type", "at", "change", "target", "by", "reason", "overrules")
    return digest(canonical([record.get(key) for key in keys]), 12)


def reference(entry: Living) -> Reference:
    return {"change": entry["change_id"], "requirement": entry["accepted"]["id"]}


def _key(named: Reference) -> tuple[str, str]:
    return named["change"], ids.key(named["requirement"])


def capability(spec_path: str) -> str | None:
    """OpenSpec keeps what a change says of one capability in `changes/NAME/specs/CAPABILITY/spec.md`."""
    parts = spec_path.split("/")
    is_openspec = parts[-1] == "spec.md" and "specs" in parts[:-2] and {"openspec", "changes"} & set(parts)
    return "/".join(parts[parts.index("specs") + 1 : -1]) if is_openspec else None


def _area(change: Change, requirement: AcceptedRequirement, files: Sequence[str]) -> str:
    module = files[0].rpartition(".")[0].removeprefix("src/") if files else ""
    for ending in ("/__init__", "/index", "/mod"):
        module = module.removesuffix(ending)
    return capability(requirement["path"]) or module or change.name


def _prefixes(changes: Sequence[Change]) -> dict[str, str]:
    """A name may be used again, or on two branches. The one that finishes later then adds the end of its id."""
    found: dict[str, str] = {}
    taken: set[str] = set()
    for change in sorted(changes, key=lambda each: each.deliveries[0][1]["at"] if each.deliveries else "~"):
        if change.delivered[0] if change.delivered else change.requirements and change.stage:
            is_taken = change.name.casefold() in taken
            found[change.id] = f"{change.name}~{change.id[-8:]}" if is_taken else change.name
            taken.add(change.name.casefold())
    return found


def _entries(change: Change, prefix: str) -> Iterator[Living]:
    requirements, gate, _ = change.delivered or ([], None, 0)
    rows = {row["id"]: row for row in gate["proof"]} if gate else {}
    for each in requirements:
        if gate is None or (row := rows.get(each["id"])) is None:
            continue
        held = gate.get("holds", {}).get(each["id"], {"tests": {}, "files": []})
        biting = held["tests"].get(bite["test"]) if (bite := row.get("bite")) else None
        yield {
            "id": f"{prefix}/{each['id']}",
            "change_id": change.id,
            "change": change.name,
            "since": gate["at"],
            "area": _area(change, each, held["files"]),
            "text": each["text"],
            "accepted": each,
            "proof": row,
            "was_tried": "old_tests" in gate,
            "tests": {name: held["tests"].get(name) for name in row["tests"]},
            "bite_fingerprint": biting["fingerprint"] if biting else None,
            "is_revived": False,
            "files": held["files"],
            "alterations": [],
        }


def _acts(store: Store, changes: Sequence[Change]) -> list[tuple[Any, Change | None, bool]]:
    """Each record about living requirements that counts, with its change and whether that is still open."""
    kinds = (*ALTERING, *RELINKING)
    found: list[tuple[Any, Change | None, bool]] = [
        (each, None, False) for each in store.log.of_type(*kinds) if "change" not in each
    ]
    for change in changes:
        end = change.delivered[2] if change.delivered else -1
        found += [
            (each, change, place > end)
            for place, each in enumerate(change.records)
            if (each["type"] in kinds or "moved" in each or "reproven" in each)
            and (place <= end or change.stage)
        ]
    return sorted(found, key=lambda act: act[0]["at"])


def _relink(entry: Living, record: Any) -> None:
    for name in record.get("released", ()):
        entry["tests"].pop(name, None)
    entry["tests"].update(record.get("tests", {}))
    entry["is_revived"] &= not record.get("tests")


def _follow(entries: Iterable[Living], record: Any) -> None:
    """A test that a later change renamed goes on holding what it held."""
    for entry in (each for each in entries if not record["moved"].keys().isdisjoint(each["tests"])):
        entry["tests"] = {record["moved"].get(name, name): held for name, held in entry["tests"].items()}
        if bite := entry["proof"].get("bite"):
            moved = record["moved"].get(bite["test"], bite["test"])
            entry["proof"] = {**entry["proof"], "bite": {**bite, "test": moved}}


def _fold(store: Store) -> list[Living]:
    changes = lookup.everything(store)
    prefixes = _prefixes(changes)
    entries = {
        _key(reference(entry)): entry
        for change in changes
        if change.id in prefixes
        for entry in _entries(change, prefixes[change.id])
    }
    acts = _acts(store, changes) if entries else []
    in_force = {token(record) for record, _, is_open in acts if not is_open}
    for record, _, is_open in acts:
        entry = entries.get(_key(record["target"])) if "target" in record else None
        if "moved" in record:
            _follow((each for each in entries.values() if each["change_id"] != record["change"]), record)
        for again in record.get("reproven", ()):
            if proven := entries.get(_key(again["target"])):
                proven["proof"] = {**proven["proof"], "bite": again["bite"]}
                proven["bite_fingerprint"] = again["fingerprint"]
        if entry and record["type"] in RELINKING:
            _relink(entry, record)
        elif entry and record["type"] == "requirement.restored":
            entry["is_revived"] |= not in_force.isdisjoint(record["overrules"])
        elif entry and record["type"] == "requirement.renamed" and not is_open:
            entry["id"] = f"{prefixes[entry['change_id']]}/{ids.slug(record['title'])}"
            entry["text"] = f"{record['title']}: {entry['text'].partition(': ')[2]}".removesuffix(": ")
    successors = {
        (change.id, ids.key(each["id"])): f"{prefixes[change.id]}/{each['id']}"
        for change in changes
        if change.stage and change.id in prefixes
        for each in change.requirements
    } | {key: entry["id"] for key, entry in entries.items()}
    overruled = {each for record, _, _ in acts for each in record.get("overrules", ())}
    for record, change, is_open in acts:
        if record["type"] not in ALTERING[:2] or (entry := entries.get(_key(record["target"]))) is None:
            continue
        # When the successor is taken out of its spec, a proposal lapses, and what was in force is a drop.
        by = successors.get(_key(record["by"])) if "by" in record else None
        if token(record) not in overruled and (by or "by" not in record or not is_open):
            entry["alterations"].append(
                {
                    "token": token(record),
                    "at": record["at"],
                    "change_id": change.id if change else None,
                    "change": change.name if change else None,
                    "is_open": is_open,
                    "by": by,
                    "wording": record.get("wording"),
                    "reason": record["reason"],
                }
            )
            if by and (heir := entries.get(_key(record["by"]))) and not heir["files"]:
                heir["area"] = entry["area"]
    return list(entries.values())


def everything(store: Store) -> list[Living]:
    """Those that have ended too, the oldest change's first."""
    if (found := _last.get(now := stamp(store))) is None:
        found = store.log.memo("living requirements", now, lambda: _fold(store))
        _last.clear()
        _last[now] = found
    return found


def has_ended(entry: Living) -> bool:
    return any(not each["is_open"] for each in entry["alterations"])


def standing(store: Store) -> list[Living]:
    return [each for each in everything(store) if not has_ended(each)]


def taken_from(store: Store, change: Change) -> set[str]:
    """The requirements of this change that it no longer has to meet, as something later alters them."""
    return {
        each["accepted"]["id"]
        for each in (everything(store) if change.delivered else ())
        if each["change_id"] == change.id and each["alterations"]
    }


def spelling(name: str) -> tuple[str, str]:
    """What all the ways to write one id share."""
    change, _, own = unicodedata.normalize("NFC", name.strip()).partition("/")
    return change.casefold(), ids.key(own)


def _by_file(store: Store) -> dict[str, list[NearRequirement]]:
    found: dict[str, list[NearRequirement]] = {}
    for entry in reversed(everything(store)):
        places = {*entry["files"], *(name.partition("::")[0] for name in entry["tests"])}
        for path in () if entry["alterations"] else places:
            found.setdefault(path, []).append({"id": entry["id"], "text": shorten(entry["text"], 160)})
    return found


def near(store: Store, places: Sequence[str]) -> list[NearRequirement]:
    """Those whose code or tests are in these files or folders: by place, then the newest first."""
    by_file = store.log.memo("living requirements by file", stamp(store), lambda: _by_file(store))
    found = (
        each
        for place in places
        for path in ([place] if place in by_file else by_file)
        if place == "." or paths.contains(place, path)
        for each in by_file[path]
    )
    return list({each["id"]: each for each in found}.values())
