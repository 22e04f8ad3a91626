"""Print the JSON Schema of a result or a file."""

from typing import Annotated, Any

from sia.base import files, validation
from sia.base.json_types import Json
from sia.commands.common.declare import Input, Tool, command, unknown_name
from sia.commands.common.registry import commands
from sia.commands.common.terminal import Lines, styled
from sia.dispatch.receipts import Receipt
from sia.notes.note_export import Document
from sia.project.caller import Context
from sia.store.config_types import Config
from sia.store.records import Transaction
from sia.store.records.task_records import Settings

PANEL = "Look up"


def show_json(document: object) -> Lines:
    yield styled(files.pretty(document).rstrip())


def published() -> dict[str, Any]:
    """Shapes by schema name: the store's files, and the result of each operation."""
    results = {
        name.replace(" ", "-"): each.result
        for name, each in commands().items()
        if each.result not in (str, Json)
    }
    files = {"config": Config, "transaction": Transaction, "memory": Document}
    return {**files, "orchestration": Settings, "receipt": Receipt, **results}


@command("schema", prints=show_json, tool=Tool(only_reads=True, needs_project=False))
def schema(
    context: Context,
    name: Annotated[
        str,
        Input(
            "config, transaction, memory, orchestration, receipt, or a command such as task-finish.",
            "NAME",
            positional=True,
        ),
    ],
) -> Json:
    """Print the JSON Schema of a command's result or of a file in the store."""
    shapes, name = published(), "-".join(name.split())
    if name not in shapes:
        raise unknown_name("schema", name, list(shapes))
    found = validation.adapter(shapes[name]).json_schema()
    if name == "receipt":  # the hooks fill these in for a subagent that they saw
        found["required"] = [key for key in found["required"] if key not in ("agent_id", "native_run_id")]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **found}
