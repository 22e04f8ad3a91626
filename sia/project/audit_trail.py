"""The log in words: who did what, and when."""

from collections.abc import Callable, Mapping
from typing import Any

from typing_extensions import TypedDict

from sia.base.findings import some
from sia.base.text import shorten
from sia.changes import lookup
from sia.store.store import Store


class LogEntry(TypedDict):
    transaction: str
    at: str
    user: str
    agent: str | None
    type: str
    change: str | None
    summary: str


def _files(record: Any) -> str:
    return some([anchor["path"] for anchor in record["evidence"]])


def _completed(record: Any) -> str:
    if "skipped" in record:
        return f"skipped {record['stage']}: {record['skipped']}"
    verb = "inherited" if "inherited_from" in record else "passed"
    grounds = _files(record) or some([f"check {run['check']}" for run in record.get("runs", [])])
    warned = f" (warnings: {some(record['warnings'])})" if record.get("warnings") else ""
    return f"{verb} {record['stage']}" + (f" on {grounds}" if grounds else "") + warned


def _because(words: str, record: Any, key: str = "reason") -> str:
    return f"{words}: {record[key]}" if record.get(key) else words


WORDING: dict[str, Callable[[Any], str]] = {
    "change.started": lambda r: _because(f"started {r['name']} in {r['mode']} mode", r, "intent"),
    "change.abandoned": lambda r: _because("abandoned the change", r),
    "stage.completed": _completed,
    "stage.amended": lambda r: f"amended {r['stage']}: {_files(r)}",
    "stage.reopened": lambda r: _because(f"went back to {r['stage']}", r),
    "stage.approved": lambda r: f"approved {r['stage']} from a {r['via']}: {_files(r)}",
    "owner.set": lambda r: f"handed {r['stage']} to {r['owner']}",
    "check.set": lambda r: f"set check {r['check']} to: {r['command']}",
    "plan-task.marked": lambda r: _because(f"marked task {r['task']} {r['state']}", r),
    "test.linked": lambda r: f"linked {r['test']} to {r['requirement']}",
    "test.unlinked": lambda r: f"unlinked {r['test']} from {r['requirement']}",
    "test.retired": lambda r: _because(f"retired test {r['test']}", r),
    "requirement.reworded": lambda r: f"reworded {r['requirement']}",
    "requirement.marked": lambda r: _because(f"marked {r['requirement']} {r['mark'] or 'as before'}", r),
    "requirement.superseded": lambda r: _because(f"superseded {r['target']} with {r['by']}", r),
    "requirement.dropped": lambda r: _because(f"dropped {r['target']}", r),
    "requirement.restored": lambda r: _because(f"let {r['target']} stand again", r),
    "requirement.renamed": lambda r: f"renamed {r['target']} to {r['title']}",
    "requirement.linked": lambda r: f"linked {some(list(r['tests']))} to {r['target']}",
    "requirement.unlinked": lambda r: f"unlinked {some(r['released'])} from {r['target']}",
    "task.prepared": lambda r: f"prepared task {r['task']}, owning {some(r['files'])}",
    "task.dispatched": lambda r: f"dispatched task {r['task']} to {r['agent_id']} on {r['host']}",
    "task.reviewed": lambda r: f"finished task {r['task']}, reviewed by {r['agent_id']}",
    "task.reopened": lambda r: _because(f"reopened task {r['task']}", r),
    "task.retried": lambda r: _because(f"retried task {r['task']}", r),
    "orchestration.planned": lambda r: (
        f"planned {len(r['plan']['operations'])} operations for {r['plan']['host']} as {r['plan']['plan_id']}"
    ),
    "operation.settled": lambda r: _because(
        f"recorded {r['agent_id']}, {r['role']} of {r['task']} on {r['requested_model_id']}, as "
        + ("interrupted" if r.get("interrupted") else r["status"]),
        r,
    ),
    "task.skipped": lambda r: _because(f"skipped task {r['task']}", r),
    "integration.recorded": lambda r: f"recorded the integration of {some(r['covered_tasks'])}",
    "event.recorded": lambda r: f"recorded a {r['event']['outcome'].lower()}: {r['event']['context']}",
    "rule.added": lambda r: f"added {r['rule']['id']}: {r['rule']['text']}",
    "rule.reinforced": lambda r: f"repeated the correction behind {r['id']}: {r['quote']}",
    "rule.retired": lambda r: _because(f"retired {r['id']}", r),
    "rule.overridden": lambda r: _because(
        f"overrode {r['id']} for {r['command'] or some(r['scope'])} until {r['expires_at']}", r
    ),
    "skill.written": lambda r: f"wrote version {r['skill']['version']} of skill {r['skill']['name']}",
    "skill.refreshed": lambda r: f"refreshed the rules in skill {r['name']}",
    "skill.retired": lambda r: _because(f"retired skill {r['name']}", r),
    "note.added": lambda r: f"noted {r['note']['id']}, a {r['note']['kind']}: {r['note']['title']}",
    "note.reinforced": lambda r: f"said {r['id']} again",
    "note.anchored": lambda r: (
        f"anchored {r['id']} to {some([each['path'] for each in r['about']]) or 'nothing'}"
    ),
    "note.ended": lambda r: _because(f"{r['how']} {r['id']}", r),
    "note.linked": lambda r: f"linked {r['source']} {r['kind']} {r['target']}",
    "note.unlinked": lambda r: f"unlinked {r['source']} {r['kind']} {r['target']}",
    "pack.installed": lambda r: f"installed pack {r['pack']['name']} with digest {r['pack']['digest']}",
    "pack.removed": lambda r: f"removed pack {r['name']}",
    "note.purged": lambda r: f"purged {r['id']}",
}


def change_names(store: Store) -> dict[str, str]:
    """By id."""
    return {each["change"]: each["name"] for each in store.log.of_type("change.started")}


def in_words(record: Any, names: Mapping[str, str]) -> str:
    """`names` is from `change_names`."""
    named = {
        key: f"{names.get(record[key]['change'], '?')}/{record[key]['requirement']}"
        for key in ("target", "by")
        if record["type"].startswith("requirement.") and key in record
    }
    return WORDING[record["type"]]({**record, **named})


def entries(store: Store, change: str | None = None, limit: int | None = None) -> list[LogEntry]:
    """The oldest first. `change` is a name or an id, and `limit` keeps the newest."""
    only = lookup.find(store, change).id if change else None
    names = change_names(store)
    unused = names.keys() - {each["id"] for each in lookup.summaries(store)}

    def words(record: Any) -> str:
        if record.get("change") in unused:
            return f"set the project up in {record['mode']} mode"
        return in_words(record, names)

    found: list[LogEntry] = [
        {
            "transaction": transaction["id"],
            "at": record.get("at", transaction["at"]),
            "user": transaction["actor"]["user"],
            "agent": transaction["actor"]["agent"],
            "type": record["type"],
            "change": None if record.get("change") in unused else names.get(str(record.get("change"))),
            "summary": shorten(words(record), 400),
        }
        for transaction in reversed(store.log.transactions(min(limit or -1, 2**31), only))
        for record in transaction["records"]
        if only in (None, record.get("change"))
    ]
    return found[-limit:] if limit else found
