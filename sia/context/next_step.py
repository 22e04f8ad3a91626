"""The way forward from every state: one action, and the exact commands that follow it."""

from __future__ import annotations

from sia.base import resources
from sia.base.errors import Refusal
from sia.base.findings import count, errors, some, warning
from sia.base.paths import overlap, quoted
from sia.base.text import shorten
from sia.changes import approval, evidence, lookup, stages, team_stages, usual_evidence
from sia.notes import candidates
from sia.project.position import last_refusal
from sia.proof import recent_runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Finding
    from sia.context.packet_types import NextTask
    from sia.dispatch.board import Board
    from sia.dispatch.task_types import Task
    from sia.notes.note_types import OfferedCandidate
    from sia.project.position import Position
    from sia.store.records import Stage
    from sia.store.store import Store

ALL = "sia advance --all"
TO_OFFER = f"Save any decision or surprise: {candidates.HOW}"
_TO_WRITE = {
    "intake": "Agree the goal, scope and constraints with the user, and write them in {}.",
    "spec": "Write the spec in {}.",
    "project-instructions": "If agents need telling how to work on this project, write that in {}.",
    "skills": "Most changes need no project skill: then just advance. Otherwise write each, which makes {}.",
    "plan": "Write the plan in {}.",
}
_REVIEW = "have the sia-reviewer agent check the diff"


class Advice:
    def __init__(self, action: str, *commands: str) -> None:
        self.action = action
        self.commands = list(commands)
        self.missing: list[str] = []
        self.findings: list[Finding] = []
        # The names of SIA's own, and the text of a team's.
        self.guide: str | None = None
        self.template: str | None = None
        self.own_texts: dict[str, str] = {}
        self.task: NextTask | None = None
        self.candidates: list[OfferedCandidate] = []

    def texts(self) -> dict[str, str]:
        files = {
            "guide": self.guide and f"guides/stages/{self.guide}.md",
            "template": self.template and f"templates/{self.template}.md",
        }
        return self.own_texts or {key: resources.read(path) for key, path in files.items() if path}


def _between_changes(store: Store, lead: str) -> Advice:
    waiting = [each["name"] for each in lookup.still_open(store)]
    commands = ["sia change start NAME", "sia change start NAME --quick 'INTENT'"]
    if not waiting:
        return Advice(lead, *commands)
    switch = f"sia change switch {waiting[0] if len(waiting) == 1 else 'NAME'}"
    return Advice(f"{lead} You can switch to an open change ({some(waiting, 3)}).", switch, *commands)


def _to_amend(position: Position) -> Advice | None:
    blocking = errors(position.drift_findings())
    if not blocking:
        return None
    gone = [each["stage"] for each in position.drifts if each["gone"] and stages.is_binding(each["stage"])]
    unsettled = [*gone, *position.change.disputed]
    command = f"sia amend --stage {unsettled[0]} --evidence PATH" if unsettled else "sia amend"
    advice = Advice(f"{blocking[0]['message']} {blocking[0]['fix']}", command)
    for each in position.drifts:
        files = evidence.present(position.store, position.change.paths(each["stage"]))
        if not unsettled and approval.is_needed(position.store, position.change, each["stage"], files):
            advice.action += (
                f" First ask the user to run `sia approve {each['stage']}` in their own terminal."
            )
            advice.missing.append(f"a person's approval of the {each['stage']}")
    return advice


def _of_added(position: Position, stage: Stage, advice: Advice) -> None:
    store = position.store
    added = team_stages.added(store, position.change).get(stage, {"name": stage})
    advice.guide = None
    advice.action += f" Follow {added['guide']}." if "guide" in added else ""
    advice.action += f" Required headings: {some(added['headings'], 8)}." if added.get("headings") else ""
    try:
        advice.own_texts["guide"] = team_stages.guide(store.root, added)
        if advice.template:
            advice.own_texts["template"] = team_stages.template(store.root, added)
    except Refusal as unreadable:
        advice.findings, advice.template = unreadable.findings, None


def _to_write(position: Position, stage: Stage) -> Advice:
    store, change = position.store, position.change
    offered, paths = approval.offered(store, change, stage), usual_evidence.paths(store, change, stage)
    left_over = usual_evidence.left_over(store, change, stage)
    files, shown = [] if left_over else evidence.present(store, paths), some(paths, 3)
    command = " ".join(["sia advance", *(f"--evidence {quoted(path)}" for path in paths)])
    advice = Advice(_TO_WRITE.get(stage, f"Write the {stage} document in {{}}.").format(shown), ALL, command)
    advice.guide, advice.missing = stage, [f"{stage} evidence"]
    if left_over:
        message = f"{left_over} is left from an earlier change named {change.name}."
        fix = f"Rewrite it for this one. To use it as it is, run `{command}`."
        advice.findings = [warning("evidence-left-over", message, fix, left_over)]
    if files:
        advice.action = (
            f"{shown} exists. Read it and bring it up to date for the {stage} stage; do not replace it."
        )
    elif position.owner == "sia" and stage != "skills":  # `sia skill write` makes the manifest
        advice.template = stage
    if stage not in stages.ALL:
        _of_added(position, stage, advice)
    needs_approval = stage in approval.stages_of(store, change)
    if stage == "intake" and not files and not needs_approval:
        advice.action = f"If the request is clear, just advance. If not, agree it with the user in {shown}."
        advice.commands.append("sia advance")
        advice.missing = []
    if blank := approval.unworded(stage, files):
        advice.action = f"{blank['message']} {blank['fix']}"
    if approval.is_needed(store, change, stage, files):
        advice.missing.append(f"a person's approval of the {stage}")
        if offered is not None and not blank:
            advice.action = (
                f"Stop. Ask the user to read {shown} and run `sia approve {stage}` in their own terminal."
            )
    elif offered is not None and needs_approval:
        advice.action, advice.missing = f"The {stage} is approved. Advance.", []
    if stage in stages.SHARED:
        advice.commands.append("sia advance --skip 'WHY IT IS NOT NEEDED'")
    return advice


def _to_build(position: Position) -> Advice:
    change, task = position.change, position.plan.next_ready()
    finish = f"{_REVIEW}, and advance" if change.mode == "solo" else "advance"
    if change.is_quick:
        intent = shorten(change.start.get("intent", change.name), 300).rstrip(".")
        advice = Advice(f"Make this fix, with a test that shows it: {intent}. Then {finish}.", ALL)
    elif change.existing:
        advice = Advice(
            f"Give each requirement that lacks one a test. Change no behaviour. Then {finish}.", ALL
        )
    elif "plan" not in change.stages:
        advice = Advice(f"Build the change, with its tests. Then {finish}.", ALL)
    elif task is None:
        advice = Advice(f"No task is left. Now {finish}: the gate runs the checks.", ALL)
    else:
        left = [each["id"] for each in position.plan.remaining() if each["id"] != task["id"]]
        # An agent that marks tasks by command is never told of boxes, and the tick of an expired one is void.
        is_by_command = any(mark["state"] != "skipped" for mark in change.marks.values())
        how = "Mark each with `sia task done`" if is_by_command else "Tick each one's box, or mark it done"
        todo = f"task {task['id']}" + (f", then {some(left, 6)}" if left else "")
        advice = Advice(f"Do {todo}. {how}. Then {finish}.", ALL, f"sia task done {quoted(task['id'])}")
        advice.missing = [count(len(left) + 1, "task") + " of the plan"]
        advice.task = {
            "id": task["id"],
            "text": shorten(task["text"], 300),
            "at": f"{task['path']}:{task['line']}",
            "files": task["files"][:8],
            "requirements": task["requirements"][:12],
        }
    advice.guide = "execution-quick" if change.is_quick else "execution-solo"
    return advice


def _ready(board: Board) -> list[Task]:
    """Tasks that can start now go first, so that independent ones run side by side."""
    held = [path for task in board.dispatched for path in task["files"]]
    waiting = [
        task for task in board.unreviewed if task["status"] == "prepared" and not board.awaited(task["id"])
    ]
    free = [task for task in waiting if not any(overlap(own, path) for own in task["files"] for path in held)]
    return [*free, *board.dispatched, *(task for task in board.unreviewed if task["status"] == "blocked")]


def _to_move_on(board: Board, task: Task) -> Advice:
    name = task["id"]
    if task["status"] == "blocked":
        action = (
            f"Task {name} has no attempt left. Tell the user why, mend the cause, then retry or cancel it."
        )
        return Advice(action, "sia orchestrate status", f"sia task retry {name}", f"sia task cancel {name}")
    if board.plan and any(each["task_id"] == name for each in board.plan["operations"]):
        if board.plan["backend"] == "standalone":
            action = "Ask the user to run `sia orchestrate run --approve-commands`, which starts the workers."
            return Advice(action, "sia orchestrate status")
        action = "Start each startable operation on its routed model, and record a receipt for each."
        return Advice(action, "sia orchestrate status", "sia orchestrate receipt --file FILE")
    if task["status"] == "prepared":
        command = f"sia task dispatch --task {name} --host HOST --agent-id ID --native-run-id ID"
        return Advice(f"Give task {name}'s brief to an implementer and record who has it.", command)
    reviewer = "--reviewer-agent-id ID --review-native-run-id ID"
    command = f"sia task finish --task {name} --report FILE --review FILE {reviewer}"
    advice = Advice(f"Get task {name}'s report, and have a different agent review the work.", command)
    advice.template = "review"
    return advice


def _to_dispatch(position: Position) -> Advice:
    board = position.board
    prepare = "sia task prepare --task ID --brief FILE --files PATH"
    task = next(iter(_ready(board)), None)
    if not board.live:
        action = (
            "Prepare the plan's tasks: import them, or write a brief for each and name the files it owns."
        )
        advice = Advice(action, "sia task import", prepare)
        advice.missing = ["prepared tasks"]
    elif task is None and board.integrated:
        advice = Advice("Every task is reviewed and the integration is recorded. Advance.", ALL)
    elif task is None:
        action = "Prepare any task that is left. Then check the combined work and record the result."
        advice = Advice(action, "sia integration --evidence FILE", prepare)
        advice.missing, advice.template = ["an integration record"], "integration"
    else:
        name, advice = task["id"], _to_move_on(board, task)
        if task["status"] == "prepared" and not board.plan and position.store.config.get("orchestration"):
            advice.action += " Or route every task to a model within the budget."
            advice.commands.append("sia orchestrate plan --backend native-host --host HOST")
        advice.missing = ["the review of " + count(len(board.unreviewed), "task")]
        advice.task = {
            "id": name,
            "text": f"Task {name} is {task['status']}.",
            "at": f"{task['directory']}/brief.md",
            "files": task["files"][:8],
            "requirements": board.prepared[name]["requirements"][:12],
        }
    advice.guide = "execution-orchestrator"
    return advice


def _to_mend(position: Position, advice: Advice) -> Advice:
    """When nothing is left but to advance, say what stood in the way last time."""
    failed = [each for each in recent_runs.latest(position.store).values() if not recent_runs.holds(each)]
    advice.findings = last_refusal(position)
    is_integrating = advice.template == "integration"
    if advice.task or (advice.missing and not advice.findings and not (failed and is_integrating)):
        return advice
    if advice.findings:
        first = advice.findings[0]
        advice.action = (
            f"The gate refused: {first['message']} {first['fix']} Once that is mended, advance again."
        )
        advice.commands = [*first.get("commands", ()), ALL]
    elif failed:
        which = f": {some(failed[0]['failed'], 3)}" if failed[0]["failed"] else ""
        mend = f"Check {failed[0]['check']} did not pass its last run{which}. Fix the cause, then "
        mend += "record the integration." if is_integrating else "advance."
        # The run may be older than a quick change, whose intent is nowhere else in the packet.
        advice.action = f"{mend} {advice.action}" if position.change.is_quick else mend
        advice.commands = ["sia run", advice.commands[0] if is_integrating else ALL]
    return advice


def _list_candidates(store: Store, advice: Advice) -> str:
    """Gives the flags that settle them, if any wait."""
    lot = candidates.of_the_work(store)
    advice.candidates = [*map(candidates.in_short, lot)]
    return "" if not lot else "--all" if len(lot) == len(candidates.waiting(store)) else "--all --no-seeds"


def _to_reflect(store: Store) -> Advice:
    record = "sia record --outcome pass --signal review --context TEXT --severity low"
    learn = "sia rule learn --text RULE --user-quote THEIR_WORDS --scope GLOB"
    advice = Advice(
        "Record what went well and each correction you were given, then advance.",
        record,
        learn,
        "sia advance",
    )
    advice.guide = "feedback"
    if every := _list_candidates(store, advice):
        advice.action += " Before you advance, keep or dismiss the candidates for notes."
        advice.commands[2:2] = [f"sia note keep {every}", f"sia note dismiss {every}", "sia note candidates"]
    advice.action += f" {TO_OFFER}"
    return advice


def _way_on(store: Store, position: Position | None) -> Advice:
    if position is None:
        return _between_changes(store, "This checkout has no current change. Start one for new work.")
    change, stage = position.change, position.change.stage
    if stage is None:
        ended = _between_changes(store, f"Change {change.name} is {change.state}.")
        if every := _list_candidates(store, ended):
            ended.action += (
                f" Candidates for notes wait: `sia note keep {every}`, or `sia note dismiss {every}`."
            )
        return ended
    if advice := _to_amend(position):
        return advice
    if stage == "execution":
        advice = _to_dispatch(position) if change.is_dispatched else _to_build(position)
    else:
        advice = _to_reflect(store) if stage == "feedback" else _to_write(position, stage)
    if change.is_executing and not stages.has_document(stage):
        advice = _to_mend(position, advice)
    if position.owner != "sia":
        lead = f"This stage belongs to {position.owner}: use its workflow, and give SIA what it produces."
        advice.action = f"{lead} {advice.action}"
        # `--all` stops at such a stage, so its gate is asked for by name.
        single = [each for each in advice.commands if each != ALL]
        advice.commands = single if stages.has_document(stage) else [*dict.fromkeys([*single, "sia advance"])]
    if change.is_untouched and "execution" in change.stages:
        advice.action += " To name the work, or to make it a quick fix, first run `sia change start`."
    return advice


def advise(store: Store, position: Position | None) -> Advice:
    advice = _way_on(store, position)
    advice.action = shorten(advice.action, 600)
    if position and position.change.stage and (language := store.config.get("language")):
        advice.action += (
            f" Write in {language}, but keep ids, labels and required headings as they are given."
        )
    return advice
