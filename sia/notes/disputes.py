"""Giving notes and candidates that disagree together: both marked, and the newer first. On the hot path."""

from __future__ import annotations

from sia.notes import unkept

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.notes.note_types import Candidate, PacketNote
    from sia.notes.notebook import Notebook


def _pairs(
    book: Notebook, given: Sequence[PacketNote], waiting: Sequence[Candidate]
) -> list[tuple[str, str]]:
    """Each is the newer and the older."""
    pairs = [(each["id"], old) for each in waiting for old in each.get("contradicts", ())]
    pairs += [(new, each["id"]) for each in waiting for new in each.get("reversed_by", ())]
    edges = (edge for each in given if "contradicts" in each for edge in book.edges(each["id"]))
    return [*pairs, *((each["source"], each["target"]) for each in edges if each["kind"] == "contradicts")]


def arranged(book: Notebook, given: Sequence[PacketNote], waiting: Sequence[Candidate]) -> list[PacketNote]:
    """What reverses one of them is added, if it is not among them."""
    from sia.notes.note_summaries import for_packet

    pairs, unsettled = _pairs(book, given, waiting), {each["id"]: each for each in waiting}
    known = {each["id"]: each for each in given}
    found: dict[str, PacketNote] = {}
    seen: set[str] = set()

    def holding(name: str) -> PacketNote | None:
        if name in unsettled:
            return known.get(name) or unkept.packets(book.store, [unsettled[name]])[0]
        kept = book.get(name) if name.startswith("note-") else None
        is_sound = kept and book.holds(kept) and (name in known or kept["trust"] != "outside")
        return (known.get(name) or for_packet(book.shown(kept))) if kept and is_sound else None

    def place(packet: PacketNote) -> None:
        name = packet["id"]
        if name in seen:
            return
        seen.add(name)
        newer = [each for new, old in pairs if old == name and (each := holding(new))][:3]
        older = [old for new, old in pairs if new == name and holding(old)]
        for each in newer:
            place(each)
        others = dict.fromkeys([*(each["id"] for each in newer), *older, *packet.get("contradicts", ())])
        found[name] = {**packet, "contradicts": [*others][:3]} if others else packet

    for each in given:
        place(each)
    return [*found.values()]
