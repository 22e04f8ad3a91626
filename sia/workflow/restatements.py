"""What accepting a spec does to the living requirements, by the document's structure alone.

OpenSpec names what it modifies, removes and renames. A spec file that grows from change to change restates its own.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from sia.changes import evidence, living
from sia.changes.change import Change
from sia.changes.documents import deltas, ids
from sia.changes.evidence import Evidence
from sia.changes.living_types import Living
from sia.store.records import Record, RequirementAltered
from sia.store.store import Store

_BY_SPEC = "spec"


def _own_name(entry: Living) -> str:
    """Two files of one spec may use one name, and the second's is then known by its folder too."""
    return ids.key(entry["id"].rpartition("/")[2])


def _earlier(file: Evidence, standing: Sequence[Living], *, has_deltas: bool) -> dict[str, Living]:
    """The living requirements that this file may speak of by their names."""
    if capability := living.capability(file.path):
        same = [each for each in standing if living.capability(each["accepted"]["path"]) == capability]
    elif has_deltas or "MODIFIED Requirements" in file.content:
        # Outside OpenSpec's folders there is no capability, so only a name that is unique will do.
        names = [_own_name(each) for each in standing]
        same = [each for each in standing if not _own_name(each)[-1].isdigit()]
        same = [each for each in same if names.count(_own_name(each)) == 1]
    else:
        # A file that was written over starts again at FR-001, and keeps none of the old words.
        same = [each for each in standing if each["accepted"]["path"] == file.path]
        now = {(ids.key(each["id"]), each["hash"]) for each in file.document["requirements"]}
        kept = {each["change_id"] for each in same if (_own_name(each), each["accepted"]["hash"]) in now}
        same = [each for each in same if each["change_id"] in kept]
    return {_own_name(each): each for each in same}


def _target(entry: Living) -> dict[str, object]:
    return {"target": living.reference(entry), "wording": entry["accepted"]["hash"]}


def _implied(change: Change, spec: Sequence[Evidence], standing: Sequence[Living]) -> Iterator[Any]:
    stated = evidence.requirements(spec)
    for file in spec:
        changes = deltas.read(file.content)
        earlier = _earlier(file, standing, has_deltas=bool(changes))
        for each in (each for each in changes if ids.key(each.id) in earlier):
            target = _target(entry := earlier[ids.key(each.id)])
            if each.title:
                earlier[ids.key(ids.slug(each.title))] = entry
                yield {"type": "requirement.renamed", **target, "title": each.title, "reason": ""}
            else:
                reason = each.reason or f"{file.path} removes it"
                yield {"type": "requirement.dropped", **target, "reason": reason}
        for own in (each for each in stated if each["path"] == file.path):
            if old := earlier.get(ids.key(own["id"].rpartition("/")[2])):
                verb = "restates" if old["accepted"]["hash"] == own["hash"] else "modifies"
                yield {
                    "type": "requirement.superseded",
                    **_target(old),
                    "by": {"change": change.id, "requirement": own["id"]},
                    "reason": f"{file.path} {verb} it",
                }


def _gist(record: Any) -> object:
    return [record.get(key) for key in ("type", "target", "by", "title")]


def records(store: Store, change: Change, spec: Sequence[Evidence]) -> list[Record]:
    """What this version of the spec adds to the alterations of the change, and what it takes back."""
    entries = [each for each in living.everything(store) if each["change_id"] != change.id]
    own = {
        each["token"] for entry in entries for each in entry["alterations"] if each["change_id"] == change.id
    }
    made: list[Any] = [each for each in change.records if each.get("via") == _BY_SPEC]
    held = [each for each in made if living.token(each) in own or each["type"] == "requirement.renamed"]
    targets = [each["target"] for each in held]
    # What this change already alters stays its target, so an amendment never passes over a rival's successor.
    standing = [each for each in entries if not living.has_ended(each)]
    standing += [each for each in entries if living.reference(each) in targets and living.has_ended(each)]
    wanted = list(_implied(change, spec, standing))
    undone: list[RequirementAltered] = [
        {
            "type": "requirement.restored",
            "change": change.id,
            "target": each["target"],
            "reason": "The spec no longer alters it",
            "overrules": [living.token(each)],
        }
        for each in held
        if _gist(each) not in map(_gist, wanted)
    ]
    new: list[Any] = [
        {**each, "change": change.id, "via": _BY_SPEC}
        for each in wanted
        if _gist(each) not in map(_gist, held)
    ]
    return [*undone, *new]
