"""Which tasks and tests speak of the same things as a requirement, by the cosine of their weighted words."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sia.changes import evidence
from sia.changes.evidence import Evidence
from sia.search import terms
from sia.search.lexicon import rarity

TASK_FLOOR = 0.2
# A wrong test would pass for proof, and among many tests some always share a few words.
TEST_FLOOR = 0.3
_FAVOUR = 0.1
_SHARE_OF_BEST = 0.6
_FEWEST_WORDS = 2
_MOST = 3
# The words of the formats themselves.
_FORMULA = frozenset(
    terms.of(
        "must shall given system user story want acceptance criteria scenario requirement task test self def"
    )
)


class Match(NamedTuple):
    name: str
    score: float
    # As the requirement spells them, the most telling first.
    words: list[str]


def _counts(text: str) -> Counter[str]:
    return Counter(term for term in terms.of(text) if term not in _FORMULA and not term.isdigit())


def _spelled(text: str, shared: Sequence[str]) -> list[str]:
    spellings = {term: word.lower() for word in reversed(re.findall(r"\w+", text)) for term in terms.of(word)}
    return list(dict.fromkeys(spellings.get(term, term) for term in shared))


class Ranking:
    def __init__(self, requirements: Mapping[str, str], candidates: Mapping[str, str]) -> None:
        self._texts = requirements
        counted = {name: _counts(text) for name, text in candidates.items()}
        everything = [*counted.values(), *map(_counts, requirements.values())]
        holders = Counter(term for counts in everything for term in counts)
        self._rarity = {term: rarity(number, len(everything)) for term, number in holders.items()}
        self._vectors = {name: self._vector(counts) for name, counts in counted.items()}

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {term: (1 + math.log(number)) * self._rarity[term] for term, number in counts.items()}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    def _matches(
        self, requirement: str, names: Iterable[str], floor: float, favoured: Collection[str]
    ) -> list[Match]:
        text = self._texts[requirement]
        asked, found = self._vector(_counts(text)), []
        for name in names:
            vector = self._vectors[name]
            shared = {term: asked[term] * vector[term] for term in asked.keys() & vector.keys()}
            score = min(1.0, math.fsum(shared.values()) + _FAVOUR * (name in favoured))
            if score >= floor:
                words = _spelled(text, sorted(shared, key=lambda term: (-shared[term], term)))
                found.append(Match(name, round(score, 2), words[:5]))
        return sorted(found, key=lambda each: -each.score)

    def best(self, requirement: str, floor: float, favoured: Collection[str] = ()) -> list[Match]:
        """The few that reach `floor` and come near the best. Often there are none."""
        matches = self._matches(requirement, self._vectors, floor, favoured)
        found = [each for each in matches if len(each.words) >= _FEWEST_WORDS]
        return [each for each in found[:_MOST] if each.score >= _SHARE_OF_BEST * found[0].score]

    def among(self, requirement: str, names: Sequence[str]) -> list[Match]:
        """The best few of some candidates that are likely for another reason, however few words they share."""
        return self._matches(requirement, [name for name in names if name in self._vectors], 0, names)[:_MOST]


def task_texts(plan: Sequence[Evidence]) -> dict[str, str]:
    """A task that only groups others is left out, and lends them its title."""
    tasks, bodies = evidence.tasks(plan), evidence.task_blocks(plan)
    titles, parents = {task["id"]: task["text"] for task in tasks}, {task["parent"] for task in tasks}
    return {
        task["id"]: "\n".join(
            [
                *bodies[task["id"]][0].headings[1:],
                titles.get(task["parent"] or "", ""),
                *(block.text for block in bodies[task["id"]] if block.is_prose),
            ]
        )
        for task in tasks
        if task["id"] not in parents
    }


def citation(requirement: str) -> str:
    """What ties a task to a requirement when it is added to the task's line, whatever the form of the id."""
    return f"(Requirement: {requirement})"
