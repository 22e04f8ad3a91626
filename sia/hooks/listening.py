"""On the person's prompt: notice a correction, and take their word for what needs it."""

from __future__ import annotations

import re

from sia.base import globs
from sia.base.text import shorten
from sia.hooks import consent, phrases
from sia.hosts.dialects.events import Answer
from sia.rules import book, scopes
from sia.rules.engine import Engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.base.shapes import Json
    from sia.hooks.routing import Call

# How a prompt, or the agent's question, speaks of each protected step.
TOPICS = {
    "log": r"\.sia/(?:log|local|runs)|\bsia'?s log\b",
    "settings": (
        r"\.sia/(?:config|policy)|\bpolicy\b|\bsia'?s? (?:config|hooks?)|\bsia init\b|\b(?:check"
        r"|test) command\b|\b(?:remove|uninstall) sia\b"
    ),
    "approve": r"\bapprov",
    "override": r"\boverrid",
}
_NUDGE = (
    "SIA: that reads as a correction. If it should hold beyond this task, record it now with "
    "`sia rule learn --text RULE --user-quote THEIR_WORDS --scope GLOB`, adding a check such as --never-touch, "
    "--forbid REGEX or --block-command CMD when a machine can test it. Then do as they asked."
)


def is_about(subject: str, text: str) -> bool:
    if subject.startswith(consent.PATH):
        return any(
            part and globs.fold(part) in globs.fold(text)
            for part in subject[len(consent.PATH) :].split("/")[-2:]
        )
    return (
        re.search(TOPICS.get(subject, r"\bretir|\b(?:drop|remove|delete)\b.*\brule"), text, re.IGNORECASE)
        is not None
    )


def _waiting(call: Call) -> list[Json]:
    """What was refused since the person last spoke, unless the agent then ended its turn on another matter."""
    asked, replies = call.journal.since("prompt", "asked"), call.journal.since("prompt", "reply")
    return [each for each in asked if not replies or each["subject"] in replies[-1]["raised"]]


def _named_paths(call: Call, engine: Engine, sentence: str) -> Iterator[tuple[str, str]]:
    """Each path in the sentence that a rule wants reviewed, with that rule."""
    for word in re.findall(r"[\w.*/-]*[\w*/]", sentence)[:200]:
        scope = scopes.normal(call.store.root, word)
        if scope and scope.strip("*/."):
            yield from (
                (scope, rule["id"])
                for rule in engine.of_kind("require-review")
                if engine.covers(rule, scope.rstrip("/"))
            )


def _given(call: Call, engine: Engine, words: str, waiting: list[Json]) -> set[str]:
    is_yes = phrases.is_bare_yes(words) or any(map(phrases.is_bare_approval, phrases.approvals(words)))
    subjects = {each["subject"] for each in waiting if is_yes}
    for sentence in phrases.permissions(words):
        subjects.update(consent.PATH + scope for scope, _ in _named_paths(call, engine, sentence))
        subjects.update(
            each["subject"]
            for each in waiting
            if is_about(each["subject"], sentence) and each["subject"] != "approve"
        )
        subjects.update(subject for subject in ("log", "settings", "override") if is_about(subject, sentence))
    for sentence in (each for each in phrases.firm(words) if is_about("retire", each)):
        said = set(re.findall(r"[\w-]{4,}", sentence.lower())) - {
            "rule",
            "retire",
            "never",
            "always",
            "that",
            "this",
            "please",
        }
        named = (
            rule
            for rule in engine.rules
            if not said.isdisjoint(
                re.findall(r"[\w-]{4,}", f"{rule['id']} {rule['text']} {rule['scope']}".lower())
            )
        )
        subjects.update(f"retire {rule['id']}" for rule in named)
    return subjects


def _sign_offs(call: Call, engine: Engine, words: str, waiting: list[Json]) -> Iterator[str]:
    """Leave to edit a path is for this conversation. Approving the change goes in the log, for the diff's sake."""
    for sentence in phrases.approvals(words):
        due = [(each["subject"][len(consent.PATH) :], each["rule"]) for each in waiting if each["rule"]]
        found = dict.fromkeys(
            due if phrases.is_bare_approval(sentence) else _named_paths(call, engine, sentence)
        )
        for scope, rule in found:
            from sia.ops import person

            person.lift(
                call.store,
                rule,
                [scope],
                None,
                f"In a prompt: {shorten(sentence, 200)}",
                person.SIGN_OFF_SECONDS,
            )
            yield f"SIA recorded the user's sign-off for {scope}."


def _stage_approval(call: Call, words: str, is_yes: bool) -> Iterator[str]:
    sentences = phrases.approvals(words)
    if not call.store.config.get("approve") or not (sentences or is_yes):
        return
    from sia.ops import person, position

    at = position.current(call.store)
    stage = person.awaited(at) if at else None
    if at is None or stage is None:
        return
    if is_yes or any(
        phrases.is_bare_approval(each) or re.search(rf"(?i)\b{stage.rpartition('-')[2]}", each)
        for each in sentences
    ):
        if named := person.waiting_files(at, stage):
            person.approve(at, stage, named, None, "prompt")
            yield f"SIA recorded the user's approval of the {stage}, {', '.join(named)}. Go on with `sia next`."
        else:
            call.journal.add("given", subject="approve")
            yield f"SIA: the user approves the {stage}. Record that with `sia approve {stage} --evidence PATH`."


def answer(call: Call) -> Answer:
    words = phrases.own_words(call.event.text)
    if not words or call.event.agent:
        return Answer()
    engine, waiting = Engine(call.store.root, book.compiled(call.store)), _waiting(call)
    replies = call.journal.since("prompt", "reply")
    answers_request = phrases.is_bare_yes(words) and bool(replies) and "approve" in replies[-1]["raised"]
    call.journal.add("prompt")
    for subject in sorted(_given(call, engine, words, waiting)):
        call.journal.add("given", subject=subject)
    recorded = [*_sign_offs(call, engine, words, waiting), *_stage_approval(call, words, answers_request)]
    notice = " ".join(each.partition(" Go on")[0] for each in recorded if each.startswith("SIA recorded"))
    return Answer(
        context="\n".join([*recorded, *([_NUDGE] if phrases.is_correction(words) else [])]), notice=notice
    )
