"""Which project an event belongs to, and who answers it."""

from __future__ import annotations

import os

from sia.base import actor, paths
from sia.base.errors import SiaError
from sia.base.findings import describe
from sia.hosts.dialects.events import Answer
from sia.memory.journal import Journal
from sia.project import permission
from sia.project.context import Context
from sia.project.session import Session
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.hosts.dialects.events import Event
    from sia.rules.shell.script import Script
    from sia.store.store import Store

_HANDLERS = {
    "start": "briefing",
    "subagent": "briefing",
    "prompt": "listening",
    "before": "guarding",
    "after": "watching",
    "compact": "compacting",
    "request": "spawning",
    "stop": "stopping",
    "subagent-stop": "stopping",
}


class Call:
    """An event in one project."""

    def __init__(self, event: Event, store: Store, script: Script | None, host: str) -> None:
        self.host = host
        self.event = event
        self.store = store
        self.script = script
        self.journal = Journal(store, event.session)


def _script(event: Event) -> Script | None:
    if not event.command:
        return None
    from sia.rules.shell import script

    folder = paths.real(os.path.join(event.cwd, event.command_folder))
    return script.read(event.command, folder, home=os.path.expanduser("~"))


def _roots(event: Event, script: Script | None) -> list[str]:
    """The project that the agent stands in, the one that the host opened, and any that a write lands in."""
    opened = [os.environ.get(name, "") for name in ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")]
    places = [event.cwd, *filter(None, opened)]
    is_tool = event.kind in ("before", "after")
    if is_tool:
        written = [write.path for write in (*event.writes, *(script.writes if script else ()))]
        places += [os.path.join(event.cwd, path) for path in [*written, *event.reads][:200]]
        named = event.call[1].get("project_root") if event.call else None
        places += [named] if isinstance(named, str) else []
    found = (layout.find_root(place) for place in dict.fromkeys(places) if "\0" not in place)
    roots = list(dict.fromkeys(filter(None, found)))
    return roots if is_tool else roots[:1]


def _in_project(event: Event, root: str, script: Script | None, host: str) -> Answer:
    handler = "spawning" if event.spawn else _HANDLERS[event.kind]
    handle: Callable[[Call], Answer] = __import__(f"sia.hooks.{handler}", fromlist=["answer"]).answer
    try:
        with Session(Context(root, root), with_views=False) as store:
            if event.kind in ("before", "prompt", "stop"):
                permission.withdraw_unanswered(store)
            return handle(Call(event, store, script, host))
    except SiaError as failure:
        finding = failure.findings[0]
        trouble = f"SIA cannot read this project's rules: {describe(finding)} Fix: {finding['fix']}"
        if event.kind == "before" and not event.spawn:
            from sia.hooks import outage

            return outage.answer(event, root, script, finding, trouble)
        is_briefing = event.kind in ("start", "subagent")
        return Answer(context=trouble if is_briefing else "", notice=trouble if event.kind != "after" else "")


def answer(event: Event, host: str) -> Answer:
    is_judged = (
        event.writes or event.command or event.call or event.spawn or (event.reads and event.kind == "before")
    )
    if event.kind in ("before", "after") and not is_judged:
        return Answer()
    # Gemini CLI sends every request, and only those of an operation's subagent matter.
    if event.kind == "request" and "# SIA operation " not in event.text:
        return Answer()
    event.cwd = event.cwd.partition("\0")[0] or os.getcwd()
    actor.act_as(host)
    script = _script(event)
    answers = [_in_project(event, root, script, host) for root in _roots(event, script)]

    def joined(texts: list[str]) -> str:
        return "\n".join(dict.fromkeys(filter(None, texts)))

    return Answer(
        refusal=joined([each.refusal for each in answers]),
        question=joined([each.question for each in answers]),
        context=joined([each.context for each in answers]),
        notice=joined([each.notice for each in answers]),
        model=joined([each.model for each in answers]),
    )
