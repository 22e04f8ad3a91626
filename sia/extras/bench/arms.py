"""The arms of a comparison. They differ in the prompt and in nothing else."""

from collections.abc import Sequence
from typing import NamedTuple

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.dispatch import task_advice
from sia.extras.bench.bench_records import TECHNIQUE, Task
from sia.rules import book
from sia.rules.rule_types import Rule
from sia.store.store import Store

BARE, RULES, BRIEF, WITHOUT, REWORD = "bare", "rules", "brief", "without:", "reword:"
FORMS = "bare, rules, brief, without:RULE, reword:RULE=TEXT or technique:NAME"
_ORDER = (
    "Make this change in the repository in the current folder. Work only there, and do not look for the change"
    " elsewhere. Tests that you cannot see will judge it, and those that pass now must still pass."
)


class Arm(NamedTuple):
    name: str
    # What it adds to the prompt, apart from a brief.
    text: str
    wording: str | None = None

    @property
    def variant(self) -> str:
        return digest(f"{self.name}\n{self.text}", 12)


def rules_of(store: Store) -> list[Rule]:
    """In an order that a rule's strength does not change, so that a repeated correction repeats no attempt."""
    rules = (rule for rule in book.compiled(store)["rules"] if rule["origin"] != "starter")
    return sorted(rules, key=lambda rule: rule["id"])


def _listed(rules: Sequence[Rule]) -> str:
    lines = "".join(f"\n- {rule['text']} (for {rule['scope']})" for rule in rules)
    return lines and f"## The project's rules\n{lines}"


def stamp(rules: Sequence[Rule]) -> str:
    return digest(_listed(rules), 12)


def _bad(message: str, fix: str) -> Refusal:
    return Refusal.of("bench-bad-arm", message, fix)


def _rule(rules: Sequence[Rule], name: str) -> Rule:
    if found := next((rule for rule in rules if rule["id"] == name), None):
        return found
    raise Refusal.of("unknown-rule", f"There is no active rule {name!r}.", "sia rule list")


def _reworded(rules: Sequence[Rule], given: str) -> Arm:
    name, _, text = given.partition("=")
    rule, text = _rule(rules, name), redact(" ".join(text.split()))
    if text in ("", rule["text"]):
        raise _bad(f"No other wording is given for {name}.", f"Give --arm '{REWORD}{name}=The new words'.")
    changed: list[Rule] = [{**each, "text": text} if each is rule else each for each in rules]
    return Arm(f"{REWORD}{name}:{digest(text, 6)}", _listed(changed), text)


def reworded_rule(arm: str) -> str:
    return arm.removeprefix(REWORD).rpartition(":")[0]


def _technique(name: str) -> str:
    if text := task_advice.technique_text(name):
        return text
    raise _bad(f"There is no technique {name!r}.", f"Name one of: {some(task_advice.technique_names(), 20)}.")


def _read(rules: Sequence[Rule], given: str) -> Arm:
    if given == BARE:
        return Arm(BARE, "")
    if given == RULES and not rules:
        raise _bad("The project has no rules, so that arm would be the bare one.", "sia rule learn --help")
    if given in (RULES, BRIEF):
        return Arm(given, _listed(rules))
    if given.startswith(WITHOUT):
        left_out = _rule(rules, given.removeprefix(WITHOUT))
        return Arm(given, _listed([rule for rule in rules if rule is not left_out]))
    if given.startswith(REWORD):
        return _reworded(rules, given.removeprefix(REWORD))
    if given.startswith(TECHNIQUE):
        return Arm(given, f"{_listed(rules)}\n\n{_technique(given.removeprefix(TECHNIQUE))}".strip())
    raise _bad(f"{given!r} is not an arm.", f"Give {FORMS}.")


def baseline(arm: str, has_rules: bool) -> str:
    """The arm that differs from this one in one thing."""
    return RULES if has_rules and arm not in (BARE, RULES) else BARE


def chosen(rules: Sequence[Rule], given: Sequence[str]) -> list[Arm]:
    """Those asked for, and those that they are compared with."""
    names = given or [BARE, BRIEF]
    wanted = [*sorted({baseline(name, bool(rules)) for name in names}), *names]
    return list(dict.fromkeys(_read(rules, name) for name in wanted))


def prompt(task: Task, arm: Arm, check: str, brief: str = "") -> str:
    parts = (
        f"{_ORDER} The tests run with: {redact(check)}",
        f"## The change\n\n{task['text']}",
        arm.text,
        brief and f"## A brief, from a search of the code\n\n{brief}",
    )
    return "\n\n".join(filter(None, parts)) + "\n"
