"""What an agent reports of a conversation, one line for each point, as candidates with checked quotes."""

import difflib
import os
import re
from collections.abc import Sequence
from typing import cast

from sia.base import paths, tree
from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.notes import candidates, ontology, reversals, spoken, unkept, writing
from sia.notes.anchoring import label
from sia.notes.note_types import Candidate, Quote
from sia.notes.notebook import Notebook
from sia.notes.spoken import Spoken
from sia.store.records import NoteKind
from sia.store.store import Store

_NAMES = {
    "said": ("quote",),
    "why": ("reason", "because"),
    "rejected": ("rejects", "alternative", "instead of"),
    "about": ("file", "files", "path", "paths"),
    "replaces": ("supersedes",),
}
_FIELDS = {each: name for name, others in _NAMES.items() for each in (name, *others)}
_KINDS = {"surprise": "lesson", **{kind: kind for kind in ontology.KINDS}}
_FORM = (
    "Write it as 'POINT | said: USER WORDS | why: REASON | rejected: OPTION | about: PATH | replaces: ID'. "
    "Only POINT is needed."
)
_LEAST_QUOTE_BYTES = 8


def parse(line: str) -> tuple[NoteKind, str, dict[str, list[str]]]:
    """Its kind, its point and its fields. A bar that no field's name follows is part of the text."""
    point, *rest = re.split(rf"(?i)\|\s*({'|'.join(_FIELDS)})\s*:", line)
    fields: dict[str, list[str]] = {name: [] for name in _FIELDS.values()}
    for name, value in zip(rest[::2], rest[1::2], strict=True):
        fields[_FIELDS.get(name.lower(), "why")] += filter(None, [value.strip()])
    head, colon, tail = point.partition(":")
    kind = _KINDS.get(head.strip().lower()) if colon else None
    point = (tail if kind else point).strip()
    if not point or point == "POINT":
        raise Refusal.of("bad-input", f"{shorten(redact(line), 80)!r} makes no point.", _FORM)
    unquoted = [point, *(each for name, own in fields.items() if name != "said" for each in own)]
    if stray := re.search(r"\|\s*([A-Za-z][a-z_-]+(?: [a-z]+)?):\s", "\n".join(unquoted)):
        raise Refusal.of("bad-input", f"There is no field {stray[1]!r}.", _FORM)
    if len(fields["said"]) > 1:
        raise Refusal.of("bad-input", f"{shorten(redact(point), 80)!r} has two quotes.", "Give one `said:`.")
    return cast(NoteKind, kind or "decision"), point, fields


def checked_quote(store: Store, given: str) -> Quote:
    words = redact(given)
    if len(words.strip("\"' .").encode("utf-8", "replace")) < _LEAST_QUOTE_BYTES:
        message = f"The quote {words!r} is too short to show what the user meant."
        raise Refusal.of("quote-not-found", message, "Quote more of their sentence, or leave `said:` out.")
    if found := next(filter(None, (each.quote(words) for each in Spoken.kept(store))), None):
        return found
    if (talk := spoken.current(store)) is None:
        return {"words": words, "where": "conversation", "source": "", "verified": False}
    theirs = [each for prompt in talk.said() for each in spoken.sentences(prompt)]
    near = difflib.get_close_matches(words[:600], theirs, 1, 0.4)
    hint = f' The nearest is: "{shorten(near[0], 300)}"' if near else ""
    message = f'The user\'s prompts do not have the words "{shorten(words, 120)}".{hint}'
    fix = (
        "Copy their words exactly, or leave `said:` out. What a tool, a hook or an agent wrote is not theirs."
    )
    raise Refusal.of("quote-not-found", message, fix)


def _completed(root: str, tail: str) -> str:
    """The one file or folder whose path ends so. With none, it is still to come."""
    inside = (f"/{each}/".rpartition(f"/{tail}/") for each in tree.listing(root))
    found = sorted({f"{before}/{tail}"[1:] for before, is_there, _ in inside if is_there})
    if len(found) > 1:
        message = f"`about:` has {tail!r}, which may be {some(found, 8)}."
        raise Refusal.of("bad-input", message, f"Give one of those, or ./{tail} for one that is to come.")
    return found[0] if found else tail


def _place(store: Store, given: str, cwd: str | None) -> str:
    """It need not exist yet, since a decision often comes before its code."""
    name, _, symbol = given.strip(" `").partition("::")
    is_here = cwd is not None and os.path.lexists(os.path.join(cwd, name))
    path = paths.within(store.root, name, cwd if is_here else None)
    is_exact = os.path.isabs(name) or re.match(r"\.\.?[/\\]", name)
    if not (is_exact or os.path.lexists(os.path.join(store.root, path))):
        path = _completed(store.root, path)
    return label(path, symbol)


def _places(store: Store, given: str, cwd: str | None) -> list[str]:
    """Commas part paths. So do spaces, but for those in a heading or in a name that exists."""

    def exists(name: str) -> bool:
        return any(
            os.path.lexists(os.path.join(each, name.strip("`"))) for each in (cwd or store.root, store.root)
        )

    found = []
    for part in filter(None, (each.strip() for each in re.split("[,;]", given))):
        name = part.partition("::")[0]
        is_one = exists(name) and (name == part or not re.search(r" \S+\.\w+(?: |::|$)", part[len(name) :]))
        words = [part] if is_one else [each for each in part.split() if each not in ("and", "&")]
        if "|" in part or (
            len(words) > 1 and not all(re.search(r"[./]\w|/$", each) or exists(each) for each in words)
        ):
            fix = "Give files or folders with commas between them, or leave `about:` out."
            raise Refusal.of(
                "bad-input", f"`about:` has {shorten(redact(part), 80)!r}, which is no path.", fix
            )
        found += [_place(store, each, cwd) for each in words]
    return [*filter(None, found)]


def _replaced(book: Notebook, given: Sequence[str]) -> str | None:
    if len(given) > 1:
        raise Refusal.of("bad-input", "A point replaces one note or candidate.", "Give one `replaces:`.")
    if given and given[0].lower().startswith("cand-"):
        return candidates.require(book.store, given[0])["id"]
    return writing.require_holding(book, book.require(given[0]))["id"] if given else None


def subjects(book: Notebook, words: str) -> list[str]:
    """What the words name. With nothing, a point is recalled by its words."""
    return [label(each["path"], each.get("symbol")) for each in writing.mentioned_anchors(book, words)]


def _offer(book: Notebook, line: str, change: str | None, cwd: str | None) -> candidates.Offer:
    kind, point, fields = parse(line)
    quote = checked_quote(book.store, fields["said"][0]) if fields["said"] else None
    about = [each for value in fields["about"] for each in _places(book.store, value, cwd)]
    # A point that is too long for a title is kept whole in the text.
    lines = [*[point] * (shorten(point, 200) != point), *fields["why"]]
    return candidates.Offer(
        "agent",
        point,
        lines,
        about if fields["about"] else subjects(book, redact(line)),
        kind=kind,
        quote=quote,
        rejected=fields["rejected"],
        change=change,
        replaces=_replaced(book, fields["replaces"]),
    )


def _mark_reversals(book: Notebook, offers: Sequence[candidates.Offer]) -> None:
    waiting = unkept.recallable(book.store)
    for new in (each.fields for each in offers):
        # One that is said again does not take the lead from what has reversed it.
        earlier = [each for each in waiting if new["id"] not in each.get("contradicts", ())]
        others = [*filter(None, [new.get("replaces")]), *reversals.opposed(book, new, earlier)]
        if others := [each for each in dict.fromkeys(others) if each != new["id"]]:
            new["contradicts"] = others
        waiting.append(new)


def offer(book: Notebook, lines: Sequence[str], change: str | None, cwd: str | None) -> list[Candidate]:
    """One bad line does not lose the others."""
    offers, problems = [], list[Finding]()
    for line in lines:
        try:
            offers.append(_offer(book, line, change, cwd))
        except Refusal as refused:
            problems += refused.findings
    _mark_reversals(book, offers)
    offered = candidates.offer(book.store, *offers)
    if talk := spoken.current(book.store):
        talk.add("offered", quotes=[*filter(None, map(candidates.user_said, offered))])
    if problems:
        saved = f"Saved {count(len(offered), 'other point')}; offer only these again." if offered else ""
        raise Refusal(
            problems, f"{count(len(lines) - len(offers), 'point')} could not be saved. {saved}".strip()
        )
    return offered
