"""What may be worth a note. It stays in this checkout until someone keeps it. On the hot path.

A moment, such as a fix, lapses with age or number. A statement, such as a decision, waits until it is settled.
Each has a file of its own, so that hooks running side by side need no lock.
"""

from __future__ import annotations

import os
import re
import time

from sia.base import clock, files
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from sia.notes.note_types import Candidate, CandidateSource, ModelOrigin, OfferedCandidate, Quote
    from sia.store.records import NoteAnchor, NoteKind
    from sia.store.store import Store

DAYS, MOST, MOST_FILES = 30, 50, 8
_MOMENTS = ("fix", "revert", "review", "flag")
_FOLDER, _PREFIX = "candidates", "cand-"
# How an agent is told to offer one.
HOW = "sia note offer 'POINT | said: USER WORDS | rejected: OPTION | about: PATH' ..."


def _file(name: str) -> str:
    return f"{_FOLDER}/{name}.json"


def _names(store: Store) -> list[str]:
    try:
        return [name[:-5] for name in os.listdir(store.path("local", _FOLDER)) if name.endswith(".json")]
    except OSError:
        return []


def lapses(found: Candidate) -> bool:
    """Whether it is a moment. What a model proposes is one, unless it quotes the user."""
    return found["source"] in _MOMENTS or (found["source"] == "model" and "quote" not in found)


def _oldest() -> str:
    return clock.stamp(time.time() - DAYS * 86_400)


def _stored(store: Store) -> list[Any]:
    found = (store.read_local(_file(name)) for name in _names(store))
    whole = (each for each in found if "source" in each)
    return sorted(
        whole, key=lambda each: (each["at"], len(each.get("contradicts", ())), each["id"]), reverse=True
    )


def waiting(store: Store) -> list[Candidate]:
    """The newest first."""
    oldest = _oldest()
    return [each for each in _stored(store) if each["at"] > oldest or not lapses(each)]


def stamp(store: Store) -> str:
    """It changes whenever the candidates do, and is empty when there are none."""
    names = sorted(_names(store))
    return digest(f"{names} {files.signature(store.path('local', _FOLDER))}", 12) if names else ""


def of_the_work(store: Store) -> list[Candidate]:
    """Those that a change's feedback stage is to settle. Seeds wait for whoever asked for them."""
    return [each for each in waiting(store) if each["source"] != "seed"]


def in_short(found: Candidate) -> OfferedCandidate:
    title = "(it reads as an instruction)" if "planted" in found else shorten(found["title"], 120)
    short: OfferedCandidate = {"id": found["id"], "source": found["source"], "title": title}
    if "quote" in found and found["quote"]["where"] == "conversation":
        short["said"] = found["quote"]["words"]
    if "contradicts" in found:
        short["contradicts"] = found["contradicts"]
    return short


def kind_of(found: Candidate) -> NoteKind:
    return found.get("kind") or (found["origin"]["kind"] if "origin" in found else "lesson")


def user_said(found: Candidate) -> str:
    """It may hold words that nobody offered, so it is for this checkout alone."""
    quote = found.get("quote")
    is_theirs = quote and quote["verified"] and quote["where"] == "conversation"
    return quote.get("context", quote["words"]) if quote and is_theirs else ""


def to_share(found: Candidate) -> Candidate:
    """With only the offered words of its quote. Without their context they prove nothing."""
    if "context" not in found.get("quote", ()):
        return found
    words, source = found["quote"]["words"], found["quote"]["source"]
    return {**found, "quote": {"words": words, "where": "conversation", "source": source, "verified": False}}


def body(found: Candidate) -> str:
    """Its text as a note has it, with what was turned down and the quote."""
    lines = [found["text"], *([f"Rejected: {'; '.join(found['rejected'])}"] if "rejected" in found else [])]
    if words := user_said(found):
        lines.append(f'The user said: "{words}"')
    elif (quote := found.get("quote")) and not quote["verified"]:
        lines.append(f'Unverified, and perhaps out of context: "{quote["words"]}"')
    elif quote and quote["words"].rstrip(".") not in " ".join(f"{found['title']} {found['text']}".split()):
        lines.append(f'From {quote["source"]}: "{quote["words"]}"')
    return "\n".join(filter(None, lines))


def to_screen(found: Candidate) -> str:
    """The user may instruct an agent, so their own words are left out."""
    quoted = found["quote"]["words"] if "quote" in found and not user_said(found) else ""
    return "\n\n".join([found["title"], found["text"], *found.get("rejected", ()), quoted])


class Offer:
    """A candidate to be. `paths` are files or folders, from the root. Make its quote with `quotes.found`."""

    def __init__(
        self,
        source: CandidateSource,
        title: str,
        lines: Iterable[str] = (),
        paths: Sequence[str] = (),
        *,
        kind: NoteKind | None = None,
        quote: Quote | None = None,
        rejected: Sequence[str] = (),
        change: str | None = None,
        signature: str | None = None,
        origin: ModelOrigin | None = None,
        replaces: str | None = None,
        dated: str | None = None,
        outdated: Sequence[NoteAnchor] = (),
    ) -> None:
        from sia.base.redaction import redact
        from sia.notes import quotes

        title = shorten(redact(title), 200)
        given = {
            "signature": signature,
            "origin": origin,
            "kind": kind,
            "quote": quote and {**quote, "words": shorten(redact(quote["words"]), quotes.MOST_BYTES)},
            "rejected": [shorten(redact(each), 200) for each in rejected if each.strip()][:8],
            "change": change,
            "replaces": replaces,
            "dated": dated,
            "outdated": list(outdated),
        }
        # A decision is the same one wherever it is found.
        said = title.casefold().rstrip(".") if kind else f"{source} {signature if source == 'fix' else title}"
        self.fields: Any = {
            "id": _PREFIX + digest(said, 8),
            "source": source,
            "title": title,
            "text": redact("\n".join(filter(None, lines)))[:2_000],
            "files": list(paths[:MOST_FILES]),
            **{name: value for name, value in given.items() if value},
        }


def _mark(name: str) -> str:
    return f"{_FOLDER}/settled/{name}.json"


def is_settled(store: Store, new: Candidate) -> bool:
    """A document offers the same again each time that it is read. The user may bring it up again in other words."""
    mark = store.read_local(_mark(new["id"]))
    if not mark or new["source"] == "flag":
        return False
    if lapses(new):
        return bool(mark.get("at", "") > _oldest())
    return not user_said(new) or mark["said"] == digest(user_said(new), 8)


def _merged(earlier: Any, new: Any) -> Any:
    """A document's new wording replaces its old. What an agent says again adds to what it said."""
    fields = earlier if user_said(earlier) and not user_said(new) else new
    if new["source"] != "agent" or not earlier:
        return fields
    lists = {
        key: list(dict.fromkeys([*earlier.get(key, ()), *new.get(key, ())]))[-MOST_FILES:]
        for key in ("files", "rejected", "contradicts")
    }
    latest = {"text": new["text"] or earlier["text"], "replaces": new.get("replaces"), **lists}
    both = earlier | fields | {key: value for key, value in latest.items() if value}
    return {key: value for key, value in both.items() if key not in ("planted", "reversed_by")}


def offer(store: Store, *offers: Offer) -> list[Candidate]:
    """Gives those that now wait. One that was dismissed stays so, unless it is flagged."""
    from sia.notes import screening

    known = {each["id"]: each for each in _stored(store)}
    offered: dict[str, Any] = {}
    for new in (each.fields for each in offers):
        name = new["id"]
        earlier = known.get(name, {})
        if not earlier and is_settled(store, new):
            continue
        fields = _merged(offered.get(name, earlier), new)
        offered[name] = {**fields, "at": clock.stamp(), "seen": earlier.get("seen", 0) + 1}
        if screening.planted(to_screen(fields)):
            offered[name]["planted"] = True
        save(store, offered[name])
    live = offered | {name: each for name, each in known.items() if name not in offered}
    for at, each in enumerate(filter(lapses, live.values())):
        if at >= MOST or each["at"] <= _oldest():
            remove(store, each["id"])
    return list(offered.values())


def save(store: Store, candidate: Candidate) -> None:
    store.write_local(_file(candidate["id"]), {**candidate})


def reread(store: Store, name: str) -> Candidate | None:
    found: Any = store.read_local(_file(name))
    return found or None


def require(store: Store, given: str) -> Candidate:
    """By its id, or by the start of that."""
    start = _PREFIX + re.sub(f"^{_PREFIX}", "", given.strip().lower())
    found = [each for each in waiting(store) if each["id"].startswith(start) and len(start) > 7]
    if len(found) != 1:
        message = f"No one candidate is called {shorten(given, 60)!r}. It may be kept, dismissed or lapsed."
        raise Refusal.of("unknown-candidate", message, "Find its id with `sia note candidates`.")
    return found[0]


def dismiss(store: Store, candidate: Candidate) -> None:
    """A statement for good, and a moment until it would lapse. The mark lies apart, where hooks need not read it."""
    store.write_local(_mark(candidate["id"]), {"said": digest(user_said(candidate), 8), "at": clock.stamp()})
    remove(store, candidate["id"])


def remove(store: Store, name: str) -> None:
    files.remove(store.path("local", _file(name)))
