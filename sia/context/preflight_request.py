"""`preflight` as both routes of the command line call it. This is the hot path."""

from __future__ import annotations

from sia.base.errors import Refusal
from sia.project.session import Session
from sia.rules import book, preflight
from sia.rules.engine import for_edits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.project.caller import Context
    from sia.rules.rule_types import Preflight


def ask(
    context: Context,
    scopes: Sequence[str],
    acknowledged: Sequence[str],
    command: str | None,
    text: str | None = None,
    reply: str | None = None,
    reads: Sequence[str] = (),
) -> Preflight:
    if not scopes and (text is not None or (command is None and reply is None and not reads)):
        raise Refusal.of(
            "bad-input",
            "There is nothing to judge.",
            "Give --scope PATH, --read PATH, --command TEXT or --reply TEXT.",
        )
    with Session(context) as store:
        engine = for_edits(store, book.compiled(store))
        return preflight.verdict(
            store,
            engine,
            context.cwd,
            scopes,
            acknowledged,
            command=command,
            text=text,
            reply=reply,
            reads=reads,
        )
