"""A hook event and its answer, in no host's terms."""

from __future__ import annotations

from sia.base.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    from sia.base.json_types import Json
    from sia.rules.shell.effects import Shell

    Kind = Literal[
        "start", "subagent", "prompt", "before", "after", "stop", "subagent-stop", "compact", "request"
    ]


class CellEdit:
    """Which cell of a notebook is replaced, inserted or deleted: by its `id`, or its `index` from 0.

    A new cell comes after the one with the id, or takes the index. `kind` is its `cell_type`, if the call says.
    """

    def __init__(self, mode: str = "replace", id: str = "", index: int | None = None, kind: str = "") -> None:
        self.mode, self.id, self.index, self.kind = mode, id, index, kind


class FileWrite:
    """One file of a tool call: its whole new `content`, `replacements` of old text by new, or its removal.

    A replacement's third part says whether every occurrence is replaced. With a `cell`, the one replacement is
    made there, and with no old text it is the cell's whole source.
    """

    def __init__(
        self,
        path: str,
        *,
        content: str | None = None,
        replacements: Sequence[tuple[str, str, bool]] = (),
        removes: bool = False,
        moved_from: str | None = None,
        cell: CellEdit | None = None,
    ) -> None:
        self.path = path
        self.content = content
        self.replacements = list(replacements)
        self.removes = removes
        self.moved_from = moved_from
        self.cell = cell


class Guess:
    """What a call runs if `condition` is true: the `command` as it is written, and as a POSIX `script`."""

    def __init__(self, condition: str, command: str, script: str, folder: str) -> None:
        self.condition, self.command, self.script, self.folder = condition, command, script, folder
        # The call is refused if there are likely guesses, and all of them break a rule.
        self.is_likely = False


class Event:
    def __init__(self, kind: Kind, payload: Json) -> None:
        self.kind = kind
        self.payload = payload
        self.session = text_of(payload, "session_id")
        self.cwd = text_of(payload, "cwd")
        self.agent = text_of(payload, "agent_id")  # empty for the main agent
        self.writes: list[FileWrite] = []
        self.reads: list[str] = []
        self.command: str | None = None
        self.command_folder = ""
        self.command_shell: Shell = "posix"
        # Whether SIA worked all that out from a tool that it does not know.
        self.is_inferred = False
        # The script that does the same, where the command is in no shell's language.
        self.command_script = ""
        # What SIA could not tell about the call, and each thing that it may therefore run.
        self.doubt = ""
        self.guesses: list[Guess] = []
        # A call to one of SIA's MCP tools: its name without `sia_`, and its arguments.
        self.call: tuple[str, Json] | None = None
        # The arguments of a call that is about to start a subagent.
        self.spawn: Json | None = None
        # The person's words in a prompt, the agent's reply at a stop, a command's output, or a request's task.
        self.text = ""
        self.failed: bool | None = None  # None when the host does not say
        self.is_retry = False
        # Whether the conversation is surely about to be compacted or, at a start, has just been.
        self.is_compaction = payload.get("source") == "compact"
        self.has_background_work = False
        # Whether the host passes on context that is given before a tool runs.
        self.takes_context = True
        # Whether the host may have dropped what SIA said at the start, so that a tool call must carry it.
        self.brings_briefing = False
        # Whether the host will put a question to the person before the tool runs, and its id for the call.
        self.can_ask = False
        self.call_id = text_of(payload, "tool_use_id")
        # Whether it takes a question, though a yes may not be the person's and so grants no permission.
        self.can_confirm = False

    def take(self, guess: Guess) -> None:
        self.command, self.command_script = guess.command or None, guess.script
        self.command_folder = guess.folder


class Answer:
    """`refusal` stops the tool or sends the reply back, `context` is for the agent, `notice` for the person.

    With a `question`, the host's own permission prompt decides whether the tool runs.
    """

    def __init__(
        self, *, refusal: str = "", question: str = "", context: str = "", notice: str = "", model: str = ""
    ) -> None:
        self.refusal = refusal
        self.question = question
        self.context = context
        self.notice = notice
        self.model = model  # where to send a request instead


class Reply:
    def __init__(self, output: Json | None = None, *, error: str = "", exit_code: int = 0) -> None:
        self.output = output
        self.error = error
        self.exit_code = exit_code


def text_of(value: Any, *keys: str) -> str:
    """The first of these keys that holds text. Payloads are never trusted to have their documented shape."""
    return (
        next((encodable(value[key]) for key in keys if isinstance(value.get(key), str)), "")
        if isinstance(value, dict)
        else ""
    )


def mapping_of(value: Any, key: str) -> Json:
    held = value.get(key) if isinstance(value, dict) else None
    return held if isinstance(held, dict) else {}


def flattened(value: Any, depth: int = 4) -> str:
    """All the text in a tool's response."""
    if isinstance(value, str):
        return encodable(value)
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return "\n".join(flattened(part, depth - 1) for part in parts) if depth else ""
