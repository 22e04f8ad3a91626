"""The answer to a call that may mean one of several commands. A guess alone refuses nothing."""

from __future__ import annotations

from copy import copy

from sia.hooks.before_tool import STOPPED
from sia.hosts.hook_events import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.hosts.hook_events import Event, Guess


def answer(event: Event, judge: Callable[[Event], Answer]) -> Answer:
    def judged(guess: Guess) -> Answer:
        meant = copy(event)
        meant.guesses = []
        meant.take(guess)
        return judge(meant)

    answers = [(guess, judged(guess)) for guess in event.guesses]
    likely = [(guess, said) for guess, said in answers if guess.is_likely]
    if likely and all(said.refusal for _, said in likely):
        guess, said = likely[0]
        if not all(each.refusal for _, each in answers):
            said.refusal += f"\n{event.doubt} This is the verdict if {guess.condition}."
        return said
    doubts = [
        f"If {guess.condition}: {(said.refusal or said.question).removeprefix(STOPPED).strip()}"
        for guess, said in answers
        if said.refusal or said.question
    ]
    if not doubts:
        return answers[0][1]
    words = "\n".join([f"SIA: this may break a rule. {event.doubt}", *doubts[:5]])
    return (
        Answer(question=words) if event.can_ask or event.can_confirm else Answer(context=words, notice=words)
    )
