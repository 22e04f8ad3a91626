"""Two changes that alter one living requirement in different ways. Neither wins until someone says so."""

from __future__ import annotations

from sia.base.findings import Fix, error, warning
from sia.base.paths import quoted
from sia.changes import living

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from sia.base.json_types import Finding
    from sia.changes.living_types import Alteration, Living
    from sia.store.store import Store

_DROPPED = ""


def _heirs(name: str, by_id: Mapping[str, Living]) -> set[str]:
    """What stands today in the place of this requirement, which may be itself or nothing."""
    found: set[str] = set()
    seen, waiting = {name}, [name]
    while waiting:
        entry = by_id.get(own := waiting.pop())
        later = {each["by"] or _DROPPED for each in entry["alterations"]} if entry else set()
        found.update(() if later else [own])
        waiting += later - seen - {_DROPPED}
        seen |= later
    return found


def rivals(entry: Living, by_id: Mapping[str, Living]) -> list[tuple[Alteration, set[str]]]:
    """Two alterations that leave different things in its place, with those. One change may split it in two."""
    outcomes: dict[str, tuple[Alteration, set[str]]] = {}
    for each in entry["alterations"] if len(entry["alterations"]) > 1 else ():
        left = outcomes.setdefault(each["change_id"] or each["token"], (each, set()))[1]
        left.update(_heirs(each["by"], by_id) if each["by"] else [_DROPPED])
    live = [each for each in outcomes.values() if each[1]]
    return next(([a, b] for at, a in enumerate(live) for b in live[at + 1 :] if a[1].isdisjoint(b[1])), [])


def outdated(entry: Living) -> list[Alteration]:
    """The alterations of a wording that it no longer has."""
    return [each for each in entry["alterations"] if each["wording"] not in (None, entry["accepted"]["hash"])]


def _circling(entry: Living, by_id: Mapping[str, Living]) -> Alteration | None:
    """Its alteration whose successors lead back to it, so that none of them stands."""
    for first in entry["alterations"]:
        seen, waiting = set(), [first["by"]]
        while waiting:
            if (name := waiting.pop()) == entry["id"]:
                return first
            if name and name in by_id and name not in seen:
                seen.add(name)
                waiting += [each["by"] for each in by_id[name]["alterations"]]
    return None


def undo_command(entry: Living, made: Alteration) -> str:
    return f"sia trace {'supersede' if made['by'] else 'drop'} {quoted(entry['id'])} --undo"


def _in_words(each: Alteration) -> str:
    who = f"{'open ' * each['is_open']}change {each['change']}" if each["change"] else "someone"
    return f"{who} supersedes it with {each['by']}" if each["by"] else f"{who} drops it"


def _way_out(entry: Living, pair: Sequence[tuple[Alteration, set[str]]]) -> str:
    (first, one), (second, other) = sorted(pair, key=lambda each: each[0]["is_open"])
    earlier, later, why = quoted(max(one)), quoted(max(other)), "--reason TEXT"
    undo, name = undo_command(entry, second), quoted(entry["id"])
    if first["is_open"]:
        return Fix("Ask the user which is wanted, and in the other change run `%s`.", undo)
    if second["is_open"] and first["by"]:
        again = f"supersede {earlier} --by {later}" if second["by"] else f"drop {earlier}"
        return Fix("Ask the user. To go on, run `%s`. To give way, `%s`.", f"sia trace {again} {why}", undo)
    if second["is_open"]:
        return Fix("Ask the user whether the behaviour is still wanted. If it is, run `%s`.", undo)
    if first["by"] and second["by"]:
        return Fix(
            "Ask the user which holds, and run `%s` or the reverse. If both do, `%s`.",
            f"sia trace supersede {earlier} --by {later} {why}",
            f"sia trace drop {name} {why}",
        )
    heir = earlier if first["by"] else later
    return Fix(
        "Ask the user which holds, and run `%s` or `%s`.",
        f"sia trace supersede {name} --by {heir} {why}",
        f"sia trace drop {heir} {why}",
    )


def _twins(entries: Sequence[Living]) -> Iterator[Finding]:
    """In OpenSpec a name means one requirement of its capability, whether or not SIA had seen it before."""
    first: dict[tuple[str, str], Living] = {}
    for each in (each for each in entries if not each["alterations"]):
        capability = living.capability(each["accepted"]["path"])
        twin = first.setdefault((capability, living.spelling(each["id"])[1]), each) if capability else each
        if twin["change_id"] != each["change_id"] and twin["accepted"]["hash"] != each["accepted"]["hash"]:
            message = f"{twin['id']} and {each['id']} are two wordings of one requirement of {capability}."
            command = f"sia trace supersede {quoted(twin['id'])} --by {quoted(each['id'])} --reason TEXT"
            fix = Fix("Ask the user which holds, and run `%s` or the reverse.", command)
            yield error("requirement-clash", message, fix)


def _all(store: Store) -> list[tuple[list[str | None], Finding]]:
    entries = living.everything(store)
    by_id = {each["id"]: each for each in entries}
    found: list[tuple[list[str | None], Finding]] = [([], each) for each in _twins(entries)]
    for entry in entries:
        keep = "Ask the user. To keep it, run `%s`."
        if made := _circling(entry, by_id):
            message = f"{entry['id']} and {made['by']} each supersede the other, so neither stands."
            found.append(
                (
                    [made["change_id"]],
                    error("requirement-clash", message, Fix(keep, undo_command(entry, made))),
                )
            )
        for made in outdated(entry)[:1]:
            message = f"{entry['id']} was reworded, while {_in_words(made)} in its old words."
            again = (
                f"supersede {quoted(entry['id'])} --by {quoted(made['by'])}"
                if made["by"]
                else f"drop {quoted(entry['id'])}"
            )
            fix = Fix(
                f"{keep} To end it as it now reads, `%s`.",
                undo_command(entry, made),
                f"sia trace {again} --reason TEXT",
            )
            found.append(([made["change_id"]], error("requirement-clash", message, fix)))
        if pair := rivals(entry, by_id):
            acts = [each for each, _ in pair]
            message = f"Two changes alter {entry['id']}: {' and '.join(map(_in_words, acts))}."
            # The first of two open changes may finish. The second must then answer to it.
            report = warning if all(each["is_open"] for each in acts) else error
            finding = report("requirement-clash", message, _way_out(entry, pair))
            found.append(([each["change_id"] for each in acts if each["is_open"]], finding))
    return found


def findings(store: Store, change_id: str | None = None) -> list[Finding]:
    """Every clash, or those that this open change is a party to."""
    found = store.log.memo("clashes", living.stamp(store), lambda: _all(store))
    return [each for parties, each in found if change_id is None or change_id in parties]
