"""What repositories have each learned for themselves, and where they disagree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Literal, TypeVar

from sia.base.text import shorten
from sia.extras.workspaces import drafts
from sia.extras.workspaces.habits import Habits
from sia.extras.workspaces.shapes import Drift, Repeat, Side
from sia.memory import claims
from sia.memory.claims import Sentence
from sia.memory.shapes import Kept
from sia.rules import scopes, wording
from sia.rules.shapes import Rule

T = TypeVar("T")
_ALIKE = 0.6
_CHOICES = ("decision", "convention")
_sentence = lru_cache(maxsize=20_000)(Sentence)
_stance = lru_cache(maxsize=20_000)(wording.stance)


def _groups(items: Sequence[tuple[str, T]], same: Callable[[T, T], bool]) -> list[list[tuple[str, T]]]:
    """Those that span repositories, the widest first. Each item is like its group's first, so none drifts away."""
    groups: list[list[tuple[str, T]]] = []
    for item in items:
        if group := next((each for each in groups if same(each[0][1], item[1])), None):
            group.append(item)
        else:
            groups.append([item])
    return sorted((each for each in groups if len(dict(each)) > 1), key=lambda each: -len(dict(each)))


def _share_words(first: Rule, second: Rule) -> bool:
    """Quick, so that few pairs are read closely."""
    ours, theirs = (frozenset.union(*_stance(each["text"])) for each in (first, second))
    return not ours.isdisjoint(theirs)


def _same_rule(first: Rule, second: Rule) -> bool:
    """A check with no value, such as `never-touch`, means nothing apart from its scope."""
    check = first["check"]
    if check and check == second["check"] and ("value" in check or first["scope"] == second["scope"]):
        return True
    return _share_words(first, second) and wording.is_same(first["text"], second["text"])


def _same_note(first: Kept, second: Kept) -> bool:
    if "signature" in first and "signature" in second:
        return first["signature"] == second["signature"]
    ours, theirs = _sentence(first["title"]), _sentence(second["title"])
    shared = len(ours.terms & theirs.terms)
    if not shared or shared < _ALIKE * len(ours.terms | theirs.terms) or ours.is_negated != theirs.is_negated:
        return False
    return not (claims.are_of_a_series(ours, theirs) or claims.chooses_otherwise(ours, theirs))


def _opposed_notes(first: Kept, second: Kept) -> bool:
    ours, theirs = _sentence(first["title"]), _sentence(second["title"])
    if ours.terms.isdisjoint(theirs.terms) or claims.are_of_a_series(ours, theirs):
        return False
    return claims.denies(ours, theirs) or claims.chooses_otherwise(ours, theirs)


def _opposed_rules(first: Rule, second: Rule) -> bool:
    """Two with no word in common clash only when one is as bare as "Use tabs"."""
    is_bare = any(0 < len(_stance(each["text"]).wanted) < 3 for each in (first, second))
    if not (is_bare or _share_words(first, second)):
        return False
    return wording.contradict(first["text"], second["text"]) and not _same_rule(first, second)


def _rules(every: Mapping[str, Habits]) -> list[tuple[str, Rule]]:
    """The starter policy is the same everywhere, and nobody learned it."""
    return [
        (name, rule) for name, each in every.items() for rule in each.rules if rule["origin"] != "starter"
    ]


def _notes(every: Mapping[str, Habits], kinds: Sequence[str]) -> list[tuple[str, Kept]]:
    return [(name, note) for name, each in every.items() for note in each.notes if note["kind"] in kinds]


def _rule_side(name: str, rule: Rule) -> Side:
    check = " ".join(map(str, rule["check"].values())) if rule["check"] else "no check"
    return {
        "repository": name,
        "id": rule["id"],
        "text": f"{shorten(rule['text'], 200)} ({rule['severity']}, {check})",
    }


def _note_side(name: str, note: Kept) -> Side:
    return {"repository": name, "id": note["id"], "text": shorten(note["title"], 200)}


def drift(every: Mapping[str, Habits]) -> Iterator[Drift]:
    rules = _rules(every)
    for group in _groups(rules, _same_rule):
        first = group[0][1]
        if any((each["check"], each["severity"]) != (first["check"], first["severity"]) for _, each in group):
            reason = "One rule has different checks or severities."
            yield {"kind": "rule", "reason": reason, "sides": [_rule_side(*each) for each in group]}
    for one, other in combinations(rules, 2):
        if one[0] != other[0] and _opposed_rules(one[1], other[1]):
            sides = [_rule_side(*one), _rule_side(*other)]
            yield {"kind": "rule", "reason": "These rules seem to contradict each other.", "sides": sides}
    for ours, theirs in combinations(_notes(every, _CHOICES), 2):
        if ours[0] != theirs[0] and _opposed_notes(ours[1], theirs[1]):
            sides = [_note_side(*ours), _note_side(*theirs)]
            yield {"kind": "decision", "reason": "These decisions seem to differ.", "sides": sides}


def _wants_rule(habits: Habits, model: Rule) -> bool:
    """Not where it is held, was retired, is contradicted or would cover no file."""
    if any(_same_rule(model, each) for each in (*habits.rules, *habits.retired)):
        return False
    scope, matcher = scopes.normal(habits.root, model["scope"]), scopes.Scopes(habits.root)
    covers = model["scope"] in scopes.EVERYTHING or any(
        matcher.covers(scope, each) for each in habits.files if scope
    )
    return covers and not any(_opposed_rules(model, each) for each in habits.rules)


def _wants_decision(habits: Habits, model: Kept) -> bool:
    held = (each for each in habits.notes if each["kind"] in _CHOICES)
    return not any(_same_note(model, each) or _opposed_notes(model, each) for each in held)


def _repeated_notes(
    every: Mapping[str, Habits], kind: Literal["lesson", "decision"], kinds: Sequence[str]
) -> Iterator[Repeat]:
    """A lesson expires and a decision does not, so one is drafted even where the lesson was learned."""
    for group in _groups(_notes(every, kinds), _same_note):
        model = max((each for _, each in group), key=lambda each: len(each["text"]))
        wanting = [each.root for each in every.values() if _wants_decision(each, model)]
        yield {
            "kind": kind,
            "text": shorten(model["title"], 200),
            "sides": [_note_side(*each) for each in group],
            "drafts": [drafts.decision(root, model, [*dict(group)]) for root in wanting],
        }


def repeated(every: Mapping[str, Habits]) -> list[Repeat]:
    """Those with something to do come first."""
    found = [*_repeated_notes(every, "lesson", ("lesson", "solution", "bug"))]
    for group in _groups(_rules(every), _same_rule):
        model = max((each for _, each in group), key=lambda each: (each["enforced"], each["strength"]))
        found.append(
            {
                "kind": "rule",
                "text": shorten(model["text"], 200),
                "sides": [_rule_side(*each) for each in group],
                "drafts": [
                    drafts.rule(each.root, model) for each in every.values() if _wants_rule(each, model)
                ],
            }
        )
    found += _repeated_notes(every, "decision", _CHOICES)
    return sorted(found, key=lambda each: not each["drafts"])
