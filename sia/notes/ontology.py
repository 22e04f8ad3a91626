"""The kinds of note, the edges that may join them, and the tiers of trust. On the hot path once there is a note."""

from __future__ import annotations

from sia.base.errors import Refusal

# Each kind, with the days in which a note of it that is never used loses half its importance.
HALF_LIVES = {
    "decision": 90,
    "convention": 60,
    "bug": 45,
    **dict.fromkeys(("concept", "solution", "lesson", "research", "question", "preference"), 30),
}
KINDS = tuple(HALF_LIVES)
# The most trusted first, and the least private first.
TRUST = ("user", "analysis", "inference", "outside")
PLACES = ("project", "private", "personal")

_CHOICES = ("decision", "convention", "preference")
_CLAIMS = tuple(kind for kind in KINDS if kind != "question")
# For each edge, the pairs of kinds that it may lead from and to.
EDGES: dict[str, list[tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "supersedes": [
        *(((kind,), (kind,)) for kind in KINDS),
        (_CHOICES, _CHOICES),
        (("lesson", "solution"),) * 2,
    ],
    "caused_by": [
        (("bug", "lesson"), ("bug", "decision", "convention", "concept")),
        (_CHOICES, ("bug", "lesson", "research")),
    ],
    "solves": [
        (("solution", "decision", "convention", "lesson"), ("bug", "question")),
        (("research",), ("question",)),
    ],
    "pertains_to": [(KINDS, KINDS)],
    "depends_on": [
        (("decision", "convention", "solution", "concept"), ("decision", "convention", "concept", "research"))
    ],
    "contradicts": [(_CLAIMS, _CLAIMS)],
}
# The category of a note that fits no other.
NO_CATEGORY = "general"


def allows(edge: str, source: str, target: str) -> bool:
    return any(source in sources and target in targets for sources, targets in EDGES[edge])


def require(edge: str, source: str, target: str) -> None:
    if not allows(edge, source, target):
        fitting = [each for each in EDGES if allows(each, source, target)]
        turned = f" The other way round, {edge} fits." if allows(edge, target, source) else ""
        message = f"A {source} cannot be joined to a {target} by {edge}."
        raise Refusal.of(
            "wrong-edge", message, f"From a {source} to a {target}, use {' or '.join(fitting)}.{turned}"
        )


def outranks(first: str, second: str) -> bool:
    return TRUST.index(first) < TRUST.index(second)
