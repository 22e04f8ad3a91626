"""The tier, temperature and prompting technique to use for one task. It reads what was learned and fits nothing."""

from __future__ import annotations

import math
from binascii import crc32
from collections import Counter
from typing import TYPE_CHECKING, Any, cast

from sia.base import resources
from sia.search import terms

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from sia.dispatch.board import Board
    from sia.dispatch.schedule import Attempt
    from sia.dispatch.task_types import Advised, Dimension, Learned
    from sia.store.store import Store

_TECHNIQUES = "guides/techniques"
# A brief says what the task is at its start. Rules and related files follow.
CHARACTERS = 1_000
_BUCKETS = 4_096
_UNSEEN = "unseen"


DIMENSIONS: tuple[Dimension, ...] = ("technique", "tier", "temperature")
# The technique of a prompt that has none.
PLAIN = "none"
FILE = "advice-1.json"
_LEAST_LIKENESS = 0.1


def technique_names() -> list[str]:
    return [each.removesuffix(".md") for each in resources.names(_TECHNIQUES)]


def technique_text(name: str) -> str:
    """Empty for a name that this version of SIA does not have, which a log may hold."""
    return " ".join(resources.read(f"{_TECHNIQUES}/{name}.md").split()) if name in technique_names() else ""


def technique_of(board: Board, attempt: Attempt) -> str | None:
    """Read from the plan's record, so that a prompt and its receipt agree whatever is learned between them.

    A reviewer gets none: it is the measure, and must be the same for all.
    """
    plans = [each for each in board.change.records if each["type"] == "orchestration.planned"]
    name = plans[-1].get("techniques", {}).get(attempt["task_id"]) if plans else None
    return name if name and attempt["role"] == "implementer" and technique_text(name) else None


def _buckets(text: str) -> Counter[str]:
    return Counter(str(crc32(term.encode()) % _BUCKETS) for term in terms.of(text[:CHARACTERS]))


def rarity(texts: Sequence[str]) -> dict[str, float]:
    """A word that every brief has weighs next to nothing. One that none has weighs as a rather rare one."""
    held = Counter(bucket for text in texts for bucket in _buckets(text))
    weights = {bucket: round(math.log((len(texts) + 1) / times), 4) for bucket, times in held.items()}
    return {**weights, _UNSEEN: round(math.log(min(len(texts), 20) + 1), 4)}


def _unit(weights: Mapping[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values()) or 1
    return {bucket: weight / length for bucket, weight in weights.items()}


def vector(text: str, rare: Mapping[str, float]) -> dict[str, float]:
    held = _buckets(text).items()
    return _unit({key: (1 + math.log(times)) * rare.get(key, rare[_UNSEEN]) for key, times in held})


def profile(vectors: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for each in vectors:
        for bucket, weight in each.items():
            total[bucket] = total.get(bucket, 0) + weight
    return {bucket: round(weight, 4) for bucket, weight in _unit(total).items() if weight >= 0.01}


def likeness(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return sum(weight * other.get(bucket, 0) for bucket, weight in one.items())


def telling_words(texts: Iterable[str], centre: Mapping[str, float]) -> list[str]:
    """The words that set these texts apart, as they were written."""
    written = Counter(word for text in texts for word in text[:CHARACTERS].lower().split() if word.isalpha())
    by_bucket: dict[str, str] = {}
    for word, _ in written.most_common():
        for bucket in _buckets(word):
            by_bucket.setdefault(bucket, word)
    best = sorted(by_bucket.keys() & centre.keys(), key=lambda bucket: (-centre[bucket], bucket))
    return [*dict.fromkeys(by_bucket[bucket] for bucket in best)][:4]


def kept(store: Store) -> Learned | None:
    return cast("Learned", store.read_local(FILE)) or None


def nearest_cluster(learned: Learned, text: str) -> int | None:
    """The nearest cluster, unless none is near."""
    own = vector(text, learned["rarity"])
    near = [likeness(own, each) for each in learned["profiles"]]
    return near.index(max(near)) if near and max(near) >= _LEAST_LIKENESS else None


def _preferred(value: Any, text: str) -> Advised:
    """A list is drawn from by the task's checksum, which has nothing to do with how hard the task is."""
    if isinstance(value, list):
        drawn = value[crc32(text.encode("utf-8", "replace")) % 65_521 % len(value)]
        return {"option": drawn, "basis": "preference", "why": "drawn from your list"}
    option = value if isinstance(value, str) else f"{value:g}"
    return {"option": option, "basis": "preference", "why": "your preference"}


def advise(preferences: Mapping[str, object], learned: Learned | None, text: str) -> dict[Dimension, Advised]:
    advice: dict[Dimension, Advised] = {}
    if learned:
        number = nearest_cluster(learned, text)
        advice |= (learned["overall"] if number is None else learned["clusters"][number])["advice"]
    advice |= {key: _preferred(preferences[key], text) for key in DIMENSIONS if key in preferences}
    return {key: advice[key] for key in DIMENSIONS if key in advice}


def brief_line(store: Store, text: str) -> str:
    """For the brief. Empty when there is nothing to say."""
    if not (advice := advise(store.config.get("advice", {}), kept(store), text)):
        return ""

    said = []
    for dimension, each in advice.items():
        if dimension == "tier":
            said.append(f"Tier {each['option']}, unless risk calls for more ({each['why']}).")
        elif dimension == "temperature":
            said.append(f"Temperature {each['option']} ({each['why']}).")
        elif how := technique_text(each["option"]):
            said.append(f"Technique {each['option']} ({each['why']}): {how}")
    return " ".join(said)
