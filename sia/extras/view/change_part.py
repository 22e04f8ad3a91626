"""One change for the page: its stages, its requirements with their tasks, tests and proof, and its diff."""

from collections.abc import Iterator, Sequence

from sia.base import paths
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.changes import lookup
from sia.changes.change import Change
from sia.extras.view import shown_diff
from sia.extras.view.quoting import Quoter
from sia.extras.view.shown_tests import ShownTests
from sia.project.position import Position
from sia.project.traceability import trace_at
from sia.proof import living_proof, runs
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store.records import Proof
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


def _as_planned(at: Position) -> dict[str, Json]:
    """The tasks of a change that is over, from the log. An older record has no words, so the plan's serve if they fit."""
    change = at.change
    accepted = change.latest["plan"].get("tasks", []) if "plan" in change.latest else []
    present = {each["hash"]: each for each in at.plan.tasks}
    is_built = change.state == "finished" and at.follows_plan
    found: dict[str, Json] = {}
    for each in accepted:
        same = present.get(each["hash"])
        task: Json = {**same, **each} if same else dict(each)
        mark = change.marks[each["hash"]]["state"] if each["hash"] in change.marks else None
        above = found.get(task.get("parent") or "", {}).get("state")
        if mark == "done" or (mark is None and (each["done"] or (same and same["done"]))):
            state = "done"
        elif "skipped" in (mark, above):
            state = "skipped"
        elif task.get("optional") or above == "optional":
            state = "optional"
        else:
            state = "done" if is_built else mark or "open"
        words = redact(task["text"]) if "text" in task else None
        found[each["id"]] = {"text": words, "files": task.get("files", []), "state": state}
    return found


def _tasks(at: Position) -> list[Json]:
    """Those of the plan, and those that were prepared for agents, which may go by other names."""
    found: dict[str, Json] = {
        each["id"]: {
            "text": redact(each["text"]),
            "files": each["files"],
            "state": at.plan.states[each["id"]],
        }
        for each in at.plan.tasks
    }
    found = found if at.change.stage else _as_planned(at)
    for name, each in at.board.tasks.items():
        own = {
            "files": each["files"],
            "for": at.board.prepared[name]["requirements"],
            "state": each["status"],
        }
        found[name] = {"text": "", **found.get(name, {}), **own}
    return [{"id": name, "for": [], **each} for name, each in found.items()]


def _as_today(
    tree: Tree, standings: Sequence[Standing], change: Change, rows: list[Proof]
) -> Iterator[Proof]:
    """The log has a finished change's requirements as they were, and one of them may have been broken since."""
    judged = living_proof.judged(tree, standings) if change.state == "finished" else []
    broken = {
        each.entry["accepted"]["id"]: each.row
        for each in judged
        if each.is_broken and each.entry["change_id"] == change.id
    }
    for row in rows:
        now = broken.get(row["id"])
        reason = now and f"{now['reason']}; it was {row['status']} when the change finished"
        yield {**row, "status": now["status"], "reason": reason} if now and reason else row


def details(store: Store, change: Change, scope: str) -> Json:
    at, tree, quoter = Position(store, change), Tree(store), Quoter(store.root, scope)
    standings = runs.standings(tree)
    traced, tests = trace_at(at, tree, standings), ShownTests(tree, standings, quoter)
    tasks, places = _tasks(at), {each["id"]: f"{each['path']}:{each['line']}" for each in change.requirements}
    rows: list[Json] = []
    for row in _as_today(tree, standings, change, traced["requirements"]):
        own = [each for each in tasks if each["id"] in row["tasks"] or row["id"] in each["for"]]
        files = [
            *(path for each in own for path in each["files"]),
            *filter(None, map(tests.path, row["tests"])),
        ]
        if scope and not any(paths.overlap(scope, path.rstrip("/")) for path in files):
            rows.append({"id": row["id"], "status": row["status"], "tasks": [], "within": False})
            continue
        rows.append(
            {
                **row,
                "reason": quoter.placeless(row["reason"]),
                "tasks": [each["id"] for each in own],
                "place": places.get(row["id"]),
                "files": files,
                "within": True,
            }
        )
    cited = {name for row in rows for name in row["tasks"]}
    notice, current = traced["notice"], lookup.current(store)
    named = [name for row in rows if row["within"] for name in row["tests"]]
    named += [notice["bite"]["test"]] if notice and notice["bite"] else []
    is_at_hand = change.is_executing or bool(change.proven_by and current and current.id == change.id)
    return {
        **lookup.summary(change),
        "intent": change.abandoned or change.start.get("intent"),
        "is_quick": change.is_quick,
        "stages": _stages(change),
        "requirements": rows,
        "notice": notice,
        "tests": {name: tests.of(name) for name in dict.fromkeys(named)},
        "tasks": [
            each
            for each in tasks
            if not scope or each["id"] in cited or any(paths.overlap(scope, one) for one in each["files"])
        ],
        "diff": shown_diff.of(tree, change, standings, traced, rows, tests, quoter, is_at_hand=is_at_hand),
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
