"""Comparing how repositories use SIA: what each has learned, where they disagree, and which checks are noisy."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Literal, NamedTuple, TypeVar

from typing_extensions import TypedDict

from sia.base import tree
from sia.base.findings import count, some
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.changes import lookup
from sia.extras.workspaces.contracts import Drift, Side
from sia.notes import consolidation
from sia.notes.consolidation import Sentence
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.proof import flakes
from sia.rules import book, outcomes, phrasing, scopes
from sia.rules.rule_types import Rule
from sia.store import config
from sia.store.store import Store


class Adoption(TypedDict):
    """`finished` and `open` count changes. Rules and notes are those that a clone would get."""

    repository: str
    mode: str
    checks: int
    finished: int
    open: int
    rules: int
    enforced: int
    notes: int
    last_active: str


class Repeat(TypedDict):
    """`drafts` are commands, one for each repository that lacks it. None has been run."""

    kind: Literal["rule", "lesson", "decision"]
    text: str
    sides: list[Side]
    drafts: list[str]


class NoisyCheck(TypedDict):
    """`id` is a rule's, or the name of a configured check."""

    repository: str
    id: str
    text: str
    reason: str


class Comparison(TypedDict):
    workspace: str
    adoption: list[Adoption]
    drift: list[Drift]
    repeated: list[Repeat]
    noisy: list[NoisyCheck]
    omitted: dict[str, int]
    findings: list[Finding]


_OFTEN = 2


class Habits(NamedTuple):
    root: str
    files: list[str]
    adoption: Adoption
    # The active ones, and those that were given up, which are not to be proposed again.
    rules: list[Rule]
    retired: list[Rule]
    notes: list[Kept]
    noisy: list[NoisyCheck]


def _overridden(name: str, store: Store, rules: list[Rule]) -> Iterator[NoisyCheck]:
    """A sign-off is how `require-review` is meant to be met."""
    lifted, fired = (
        Counter(each["id"] for each in store.log.of_type("rule.overridden")),
        outcomes.firing_times(store),
    )
    for rule in rules:
        times, stops = lifted[rule["id"]], len(fired.get(rule["id"], ()))
        if times >= _OFTEN and rule["check"] and rule["check"]["kind"] != "require-review":
            reason = (
                f"Overridden {count(times, 'time')}; it stopped {count(stops, 'action')} in this checkout."
            )
            yield {"repository": name, "id": rule["id"], "text": rule["text"], "reason": reason}


def _flaky(name: str, store: Store) -> Iterator[NoisyCheck]:
    every = flakes.repeats(store)
    for check, settings in config.checks(store.config).items():
        own = [each for each in every if each.check == check]
        if flips := [each.flipped for each in own if each.flipped]:
            tests = some(sorted({test for each in flips for test in each if test}), 3)
            reason = f"Its result changed in {len(flips)} of {count(len(own), 'run')} on unchanged content"
            reason += f": {tests}." if tests else "."
            yield {"repository": name, "id": check, "text": redact(settings["command"]), "reason": reason}


def habits_of(name: str, store: Store) -> Habits:
    """Personal and private knowledge is left out, and so is outside content: a draft would commit it."""
    every = [each for each in book.everything(store) if each["origin"] != "user"]
    rules = [each for each in every if each["status"] == "active"]
    with Notebook(store) as notebook:
        notes = [
            each for each in notebook.holding() if each["place"] == "project" and each["trust"] != "outside"
        ]
    states = Counter(each.state for each in lookup.everything(store))
    adoption: Adoption = {
        "repository": name,
        "mode": store.config["mode"],
        "checks": len(store.config.get("checks", {})),
        "finished": states["finished"],
        "open": states["open"],
        "rules": len(rules),
        "enforced": sum(each["enforced"] for each in rules),
        "notes": len(notes),
        "last_active": time.strftime("%Y-%m-%d", time.gmtime((store.log.latest_clock() or 0) // 1000)),
    }
    return Habits(
        store.root,
        tree.listing(store.root),
        adoption,
        rules,
        [each for each in every if each["status"] == "retired"],
        notes,
        [*_overridden(name, store, rules), *_flaky(name, store)],
    )


def _command(*words: str) -> str:
    return " ".join(map(quoted, ("sia", *words)))


def _rule_draft(root: str, model: Rule) -> str:
    quote = model["evidence"] if model["source_event"] and model["evidence"].strip() else model["text"]
    words = ["--text", model["text"], "--user-quote", quote, "--scope", model["scope"]]
    words += ["--severity", model["severity"], "--error-class", model["error_class"]]
    if check := model["check"]:
        words += [f"--{check['kind']}", *([check["value"]] if "value" in check else [])]
        words += ["--only-in", check["only_in"]] if "only_in" in check else []
        for flag, examples in (("--bad", model["examples"]["bad"]), ("--good", model["examples"]["good"])):
            words += [word for each in examples for word in (flag, each)]
    return _command("rule", "learn", "--root", root, *words)


def _decision_draft(root: str, model: Kept, holders: Sequence[str]) -> str:
    text = ["--text", model["text"]] if model["text"] not in (model["title"], "", "-") else []
    words = ["--kind", "decision", "--title", model["title"], *text]
    return _command("note", "add", "--root", root, *words, "--source", f"Learned in {', '.join(holders)}")


T = TypeVar("T")
_ALIKE = 0.6
_CHOICES = ("decision", "convention")
_sentence = lru_cache(maxsize=20_000)(Sentence)
_stance = lru_cache(maxsize=20_000)(phrasing.stance)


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
    return _share_words(first, second) and phrasing.is_same(first["text"], second["text"])


def _same_note(first: Kept, second: Kept) -> bool:
    if "signature" in first and "signature" in second:
        return first["signature"] == second["signature"]
    ours, theirs = _sentence(first["title"]), _sentence(second["title"])
    shared = len(ours.terms & theirs.terms)
    if not shared or shared < _ALIKE * len(ours.terms | theirs.terms) or ours.is_negated != theirs.is_negated:
        return False
    return not (consolidation.are_of_a_series(ours, theirs) or consolidation.chooses_otherwise(ours, theirs))


def _opposed_notes(first: Kept, second: Kept) -> bool:
    ours, theirs = _sentence(first["title"]), _sentence(second["title"])
    if ours.terms.isdisjoint(theirs.terms) or consolidation.are_of_a_series(ours, theirs):
        return False
    return consolidation.denies(ours, theirs) or consolidation.chooses_otherwise(ours, theirs)


def _opposed_rules(first: Rule, second: Rule) -> bool:
    """Two with no word in common clash only when one is as bare as "Use tabs"."""
    is_bare = any(0 < len(_stance(each["text"]).wanted) < 3 for each in (first, second))
    if not (is_bare or _share_words(first, second)):
        return False
    return phrasing.contradict(first["text"], second["text"]) and not _same_rule(first, second)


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
            "drafts": [_decision_draft(root, model, [*dict(group)]) for root in wanting],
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
                    _rule_draft(each.root, model) for each in every.values() if _wants_rule(each, model)
                ],
            }
        )
    found += _repeated_notes(every, "decision", _CHOICES)
    return sorted(found, key=lambda each: not each["drafts"])
