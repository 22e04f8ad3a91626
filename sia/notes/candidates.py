"""What may be worth a note. It stays in this checkout until someone keeps it. On the hot path.

A moment, such as a fix, lapses with age or number. One with a `kind`, such as a decision, waits until it is settled.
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

    from sia.notes.note_types import Candidate, CandidateSource, ModelOrigin, Quote
    from sia.store.records import NoteKind
    from sia.store.store import Store

DAYS, MOST, MOST_FILES = 30, 50, 8
_FOLDER, _PREFIX = "candidates", "cand-"


def _file(name: str) -> str:
    return f"{_FOLDER}/{name}.json"


def _names(store: Store) -> list[str]:
    try:
        return [name[:-5] for name in os.listdir(store.path("local", _FOLDER)) if name.endswith(".json")]
    except OSError:
        return []


def _recent(store: Store) -> list[Any]:
    """The newest first, with those that were dismissed."""
    oldest = clock.stamp(time.time() - DAYS * 86_400)
    found = (store.read_local(_file(name)) for name in _names(store))
    live = [each for each in found if each.get("at", "") > ("" if "kind" in each else oldest)]
    return sorted(live, key=lambda each: (each["at"], each["id"]), reverse=True)


def waiting(store: Store) -> list[Candidate]:
    return [each for each in _recent(store) if "dismissed" not in each]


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
    ) -> None:
        from sia.base.redaction import redact

        title = shorten(redact(title), 200)
        given = {
            "signature": signature,
            "origin": origin,
            "kind": kind,
            "quote": quote and {**quote, "words": shorten(redact(quote["words"]), 600)},
            "rejected": [shorten(redact(each), 200) for each in rejected if each.strip()][:8],
            "change": change,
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


def offer_all(store: Store, offers: Iterable[Offer]) -> list[Candidate]:
    """Gives those that now wait. The same one again takes the place of the first.

    One that was dismissed stays so, unless it is flagged.
    """
    known = {each["id"]: each for each in _recent(store)}
    offered: dict[str, Any] = {}
    for each in offers:
        name = each.fields["id"]
        earlier = known.get(name, {})
        if "dismissed" not in earlier or each.fields["source"] == "flag":
            offered[name] = {**each.fields, "at": clock.stamp(), "seen": earlier.get("seen", 0) + 1}
            store.write_local(_file(name), offered[name])
    live = offered | {name: each for name, each in known.items() if name not in offered}
    moments = [name for name, each in live.items() if "kind" not in each]
    lapsed = {name for name in _names(store) if name not in live and not _is_new(store, name)}
    for old in lapsed.union(moments[MOST:]):
        remove(store, old)
    return list(offered.values())


def _is_new(store: Store, name: str) -> bool:
    """Another process may have offered it a moment ago."""
    found = store.read_local(_file(name))
    return "kind" in found or found.get("at", "") > clock.stamp(time.time() - 60)


def offer(
    store: Store,
    source: CandidateSource,
    title: str,
    lines: Iterable[str],
    paths: Sequence[str],
    signature: str | None = None,
    origin: ModelOrigin | None = None,
) -> Candidate:
    one = Offer(source, title, lines, paths, signature=signature, origin=origin)
    unheard: Candidate = one.fields | {"at": clock.stamp(), "seen": 1}
    return next(iter(offer_all(store, [one])), unheard)


def require(store: Store, given: str) -> Candidate:
    """By its id, or by the start of that."""
    start = _PREFIX + re.sub(f"^{_PREFIX}", "", given.strip().lower())
    found = [each for each in waiting(store) if each["id"].startswith(start) and len(start) > 7]
    if len(found) != 1:
        message = f"No one candidate is called {shorten(given, 60)!r}. They lapse after {DAYS} days."
        raise Refusal.of("unknown-candidate", message, "Find its id with `sia note candidates`.")
    return found[0]


def dismiss(store: Store, candidate: Candidate) -> None:
    """What would not have lapsed stays dismissed for good, since its source would offer it again."""
    lasting = {"kind": candidate["kind"]} if "kind" in candidate else {}
    mark = {"id": candidate["id"], "at": clock.stamp(), "dismissed": True, **lasting}
    store.write_local(_file(candidate["id"]), mark)


def remove(store: Store, name: str) -> None:
    files.remove(store.path("local", _file(name)))
