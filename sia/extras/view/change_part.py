"""One change for the page: its stages, and its requirements with their tasks, tests and proof."""

from sia.base import paths
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.changes import lookup
from sia.changes.change import Change
from sia.project.position import Position
from sia.project.traceability import trace_at
from sia.proof import runs
from sia.proof.working_tree import Tree
from sia.store.store import Store


def _stages(change: Change) -> list[Json]:
    return [
        {
            "name": stage,
            "at": change.completed_at.get(stage),
            "skipped": change.accepted[stage].get("skipped") if stage in change.accepted else None,
            "evidence": change.paths(stage),
        }
        for stage in change.stages
    ]


def _tasks(at: Position) -> list[Json]:
    """Those of the plan, and those that were prepared for agents, which may go by other names."""
    states = {**at.plan.states, **at.tasks()}
    found: dict[str, Json] = {
        each["id"]: {"text": redact(each["text"]), "files": each["files"], "for": []}
        for each in at.plan.tasks
    }
    for name, each in at.board.tasks.items():
        cited = at.board.prepared[name]["requirements"]
        found[name] = {"text": "", **found.get(name, {}), "files": each["files"], "for": cited}
    return [{"id": name, "state": states.get(name, "open"), **each} for name, each in found.items()]


def details(store: Store, change: Change, scope: str) -> Json:
    at, tree = Position(store, change), Tree(store)
    standings = runs.standings(tree)
    tasks, places = _tasks(at), {each["id"]: f"{each['path']}:{each['line']}" for each in change.requirements}
    rows: list[Json] = []
    for row in trace_at(at, tree, standings)["requirements"]:
        own = [each for each in tasks if each["id"] in row["tasks"] or row["id"] in each["for"]]
        files = [
            *(path for each in own for path in each["files"]),
            *(t.partition("::")[0] for t in row["tests"]),
        ]
        is_within = not scope or any(paths.overlap(scope, path.rstrip("/")) for path in files)
        rows.append(
            {
                **row,
                "tasks": [each["id"] for each in own],
                "place": places.get(row["id"]),
                "within": is_within,
            }
        )
    is_open = change.state == "open"
    return {
        **lookup.summary(change),
        "intent": change.abandoned or change.start.get("intent"),
        "stages": _stages(change),
        "requirements": rows,
        "tasks": tasks,
        "checks": [runs.state(each) for each in standings] if is_open else [],
        "findings": at.findings() if is_open else [],
    }


def course(change: Change) -> Json:
    """Where the change stood after each record that moved it."""
    steps = []
    for end, record in enumerate(change.records, 1):
        if record["type"].startswith(("change.", "stage.")):
            then = Change(change.start, change.records[:end])
            rows = then.proven_by["proof"] if then.proven_by else []
            proven = sum(row["status"] == "proven" for row in rows)
            steps.append(
                {"at": record["at"], "stage": then.stage or then.state, "proven": proven, "of": len(rows)}
            )
    return {"name": change.name, "steps": steps}
