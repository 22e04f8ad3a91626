"""One event in, one answer out. Whatever goes wrong, the host gets a well-formed answer in time."""

from __future__ import annotations

import json
import os
import time

from sia.base import actor, paths, system
from sia.base.errors import SiaError
from sia.base.findings import describe
from sia.hooks.call import Call
from sia.hosts import dialects, guests, heard, tool_calls
from sia.hosts.hook_events import Answer, Reply
from sia.project import permission
from sia.project.caller import Context
from sia.project.session import Session
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event
    from sia.rules.shell.effects import Script


_HANDLERS = {
    "start": "session_start",
    "subagent": "session_start",
    "prompt": "on_prompt",
    "before": "before_tool",
    "after": "after_tool",
    "compact": "compaction",
    "request": "subagent_start",
    "stop": "end_of_turn",
    "subagent-stop": "end_of_turn",
}
# On Windows their users may have Git Bash in place of PowerShell, and no event says so.
_WITH_EITHER_SHELL = ("antigravity", "cline", "codex", "copilot", "cursor", "windsurf")


def _script(event: Event, host: str) -> Script | None:
    if not event.command:
        return None
    from sia.rules.shell import script

    folder = paths.real(os.path.join(event.cwd, event.command_folder))
    home = os.path.expanduser("~")
    is_unsure = event.command_shell == "powershell" and host in _WITH_EITHER_SHELL
    text = event.command_script or event.command
    return script.read(text, folder, home=home, shell="either" if is_unsure else event.command_shell)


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
    if event.kind == "before" and not event.spawn:
        # A command that runs in a package is held to that package's guard.
        moved = {each.cwd for each in script.commands if each.cwd} - {event.cwd} if script else set()
        inner = filter(None, (layout.find_root(place) for place in sorted(moved)[:20] if "\0" not in place))
        roots += [each for each in inner if any(paths.relative(root, each) for root in roots)]
        roots = list(dict.fromkeys([*roots, *(outer for root in roots for outer in layout.enclosing(root))]))
    return roots if is_tool else roots[:1]


def _in_project(event: Event, root: str, script: Script | None, host: str, home: str) -> Answer:
    is_nested = paths.relative(root, home) or paths.relative(home, root)
    handler = "subagent_start" if event.spawn else _HANDLERS[event.kind]
    handle: Callable[[Call], Answer] = __import__(f"sia.hooks.{handler}", fromlist=["answer"]).answer
    try:
        with Session(Context(root, root), with_views=False) as store:
            heard.note(root, host)
            if event.kind in ("before", "prompt", "stop"):
                permission.withdraw_unanswered(store)
            call = Call(event, store, script, host, home if is_nested else "")
            answer = handle(call)
            if event.brings_briefing and not answer.refusal:
                from sia.hooks import session_start

                answer.context = "\n".join(filter(None, [session_start.belated(call), answer.context]))
            return answer
    except SiaError as failure:
        finding = failure.findings[0]
        trouble = f"SIA cannot read this project's rules: {describe(finding)} Fix: {finding['fix']}"
        if event.kind == "before" and not event.spawn:
            from sia.hooks import unreadable_rules

            return unreadable_rules.answer(event, root, script, finding, trouble)
        is_briefing = event.kind in ("start", "subagent")
        return Answer(context=trouble if is_briefing else "", notice=trouble if event.kind != "after" else "")


def _routed(event: Event, host: str) -> Answer:
    if event.guesses:
        from sia.hooks import guesses

        return guesses.answer(event, lambda meant: _routed(meant, host))
    is_judged = (
        event.writes or event.command or event.call or event.spawn or (event.reads and event.kind == "before")
    )
    if event.kind in ("before", "after") and not is_judged:
        return Answer()
    # Gemini CLI sends every request, and only those of an operation's subagent matter.
    if event.kind == "request" and "# SIA operation " not in event.text:
        return Answer()
    tool_calls.use_local_paths(event)
    event.cwd = event.cwd.partition("\0")[0] or os.getcwd()
    actor.act_as(host)
    script = _script(event, host)
    roots = _roots(event, script)
    answers = [_in_project(event, root, script, host, roots[0]) for root in roots]

    def joined(texts: list[str]) -> str:
        return "\n".join(dict.fromkeys(filter(None, texts)))

    return Answer(
        refusal=joined([each.refusal for each in answers]),
        question=joined([each.question for each in answers]),
        context=joined([each.context for each in answers]),
        notice=joined([each.notice for each in answers]),
        model=joined([each.model for each in answers]),
    )


INPUT_SECONDS = 5
ANSWER_SECONDS = 15
MAX_INPUT_BYTES = 100_000_000
# Past 10,000 characters, hosts cut what they pass to the model.
MAX_CHARACTERS = 9_000


class _OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way up mistakes it for a failure of its own."""


def _parse(data: bytearray) -> Json | None:
    try:
        value = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else {}


def read_payload() -> Json | None:
    """Stops at the end of the object, since a host may leave stdin open."""
    data, deadline = bytearray(), time.monotonic() + INPUT_SECONDS
    try:
        while (
            len(data) < MAX_INPUT_BYTES
            and time.monotonic() < deadline
            and system.has_input(deadline - time.monotonic())
        ):
            chunk = os.read(0, 1 << 20)
            data += chunk
            if not chunk:
                break
            if data[-64:].rstrip().endswith(b"}") and (payload := _parse(data)) is not None:
                return payload
    except OSError:
        return None
    return _parse(data)


def _answer(event: Event, host: str) -> Answer:
    try:
        with system.Alarm(ANSWER_SECONDS, _OutOfTime):
            return _routed(event, host)
    except _OutOfTime:
        cause = f"it took over {ANSWER_SECONDS} seconds"
    except Exception as failure:
        if os.environ.get("SIA_DEBUG") and not isinstance(failure, SiaError):
            raise
        cause = str(failure) if isinstance(failure, SiaError) else repr(failure)
    return Answer(
        notice=f"SIA could not judge this step, so it was let through: {cause[:500]}. Run `sia doctor`."
    )


def _cut(text: str) -> str:
    """Hosts count UTF-16 units, or bytes."""
    data = text.encode("utf-8", "replace")
    return (
        text if len(data) <= MAX_CHARACTERS else data[: MAX_CHARACTERS - 3].decode("utf-8", "ignore") + "..."
    )


def respond(host: str, payload: Json | None) -> Reply:
    if not dialects.exists(host):
        # Exit 2 would block every tool call, so a misspelt host must not be a usage error.
        return Reply(
            error=f"sia: There are no hooks for {host!r}. Use one of: {', '.join(dialects.names())}.",
            exit_code=1,
        )
    if not payload or not (caller := guests.caller(host, payload)):
        return Reply()
    dialect = dialects.load(caller)
    if (event := dialect.read(payload)) is None:
        return Reply()
    answer = _answer(event, caller)
    answer.refusal, answer.context, answer.notice = map(_cut, (answer.refusal, answer.context, answer.notice))
    answer.question = _cut(answer.question)
    return dialect.write(event, answer)
