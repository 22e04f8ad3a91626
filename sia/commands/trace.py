"""Show which requirements are proven."""

from itertools import groupby
from typing import Annotated

from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.changes import lookup
from sia.commands.common.declare import ChangeName, Input, Tool, command
from sia.commands.common.proof_printers import proven_count, show_strength
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.project import living_actions, traceability
from sia.project.caller import Context
from sia.project.living_actions import Specification
from sia.project.session import Session
from sia.project.suggested_links import Suggestions, for_change
from sia.project.traceability import Trace, notice_in_words
from sia.proof import lost_tests


def show_suggestions(report: Suggestions) -> Lines:
    found = report["suggestions"]
    for requirement, own in groupby(found, lambda each: each["requirement"]):
        yield styled(requirement, "bold")
        for each in own:
            yield styled(f"  {each['score']:.2f}  {each['kind']} {each['target']}: {each['reason']}")
            yield styled(f"        {each['accept']}", "dim")
    if report["unmatched"]:
        yield styled(f"Nothing convincing for {some(report['unmatched'], 12)}.")
    summary = f"{count(len(found), 'suggestion')}. Nothing was changed; read each before you accept it."
    yield styled(summary if found else "No links to suggest.", "bold")


PANEL = "Every day"

RequirementId = Annotated[str, Input("The requirement's id.", "ID", positional=True)]
TestName = Annotated[
    str, Input("A test's id or name, a test file or folder, or the name of a check.", "TEST")
]


Undo = Annotated[bool, Input("Take the mark back.")]


LivingId = Annotated[str, Input("A living requirement, as CHANGE/ID.", "ID", positional=True)]
Reason = Annotated[str | None, Input("Why, for the pull request and the log.", "TEXT")]


def _show_living(found: Specification) -> Lines:
    rows = found["requirements"]
    yield styled(found["done"] or (proven_count(rows) if rows else "There is no living requirement."), "bold")
    for area, own in groupby(rows, lambda row: row["area"]):
        yield styled(f"\n{area}", "bold")
        yield from table_of(
            [
                (
                    row["id"],
                    row["status"],
                    "\n".join(
                        filter(None, (row["text"], row["pending"], row["reason"], some(row["tests"], 4)))
                    ),
                )
                for row in own
            ]
        )
    yield from findings_of(found["findings"])


def show_trace(found: Trace | Specification) -> Lines:
    yield from _show_living(found) if "done" in found else _show_change(found)  # type: ignore[arg-type]


def _show_change(found: Trace) -> Lines:
    rows, table = found["requirements"], []
    if found["notice"]:
        yield styled(notice_in_words(found["notice"]), "bold")
    elif found["change"]:
        yield styled(
            proven_count(rows) if rows else f"Change {found['change']} has no accepted requirements.", "bold"
        )
    for row in rows:
        details = [row["text"] + " (behaviour to keep)" * row.get("kept", False), row["reason"]]
        details += [f"test {name}" for name in row["tests"][:4]]
        details += [f"and {len(row['tests']) - 4} more; --json lists them"] if len(row["tests"]) > 4 else []
        details += [f"tasks {some(row['tasks'], 12)}"] if row["tasks"] else []
        table.append((row["id"], row["status"], "\n".join(details)))
    yield from table_of(table)
    yield from [styled("Old tests that no longer hold:", "bold")] if found["old_tests"] else []
    yield from table_of(
        [
            (each["test"], lost_tests.in_words(each), each.get("cleared", "not declared"))
            for each in found["old_tests"]
        ]
    )
    yield from show_strength(found.get("strength"))


@command("trace", prints=show_trace, tool=Tool(only_reads=True))
def trace(
    context: Context,
    change: ChangeName = None,
    every: Annotated[
        bool, Input("Show the living requirements: those of all finished changes.", flag="--all")
    ] = False,
) -> Trace | Specification:
    """Show each requirement with its tasks, its tests and whether it is proven. It runs nothing."""
    if every and change:
        raise Refusal.of("bad-input", "--all is about every finished change.", "Drop --all or --change.")
    with Session(context, thorough=True) as store:
        if every:
            return living_actions.specification(store)
        return traceability.trace_of(
            store, lookup.find(store, change) if change else lookup.require_current(store)
        )


@command("trace link", prints=show_trace)
def link(context: Context, requirement: RequirementId, test: TestName) -> Trace | Specification:
    """Link a test to a requirement, when the test cannot name the requirement itself.

    For a living requirement, the test takes the place of any that are gone.
    """
    with Session(context, thorough=True) as store:
        if entry := living_actions.meant(store, requirement):
            return living_actions.link(store, entry, traceability.test_name(context, store, test))
        return traceability.link(context, store, requirement, test)


@command("trace unlink", prints=show_trace)
def unlink(context: Context, requirement: RequirementId, test: TestName) -> Trace | Specification:
    """Remove a link made with `trace link`, or one test of a living requirement."""
    with Session(context, thorough=True) as store:
        if entry := living_actions.meant(store, requirement):
            return living_actions.unlink(store, entry, test)
        return traceability.unlink(store, requirement, test)


@command("trace keep", prints=show_trace)
def keep(context: Context, requirement: RequirementId, undo: Undo = False) -> Trace:
    """Mark a requirement as behaviour that the change must leave as it is.

    Its tests must pass before and after the change, and notice when the changed code is broken.
    """
    with Session(context, thorough=True) as store:
        return traceability.set_mark(store, requirement, "kept", "", undo)


@command("trace waive", prints=show_trace)
def waive(
    context: Context,
    requirement: RequirementId,
    reason: Annotated[str | None, Input("Why no test can show it.", "TEXT")] = None,
    undo: Undo = False,
) -> Trace:
    """Record that no test can show a requirement. It comes first in the pull-request body.

    Waiving every requirement, or any with strict gates, is for a person.
    """
    if reason is None and not undo:
        raise Refusal.of("bad-input", "A waiver must say why no test can show it.", "Add --reason TEXT.")
    with Session(context, thorough=True) as store:
        return traceability.set_mark(store, requirement, "waived", reason or "", undo)


def _given(reason: str | None) -> str:
    if reason is None:
        raise Refusal.of("bad-input", "Ending a requirement needs a reason.", "Add --reason TEXT.")
    return reason


@command("trace supersede", prints=show_trace)
def supersede(
    context: Context,
    requirement: LivingId,
    by: Annotated[
        str | None, Input("The requirement that takes its place, if the change has several.", "ID")
    ] = None,
    reason: Reason = None,
    undo: Undo = False,
) -> Specification:
    """Replace a living requirement with one of this change. Its old tests may then change or go."""
    with Session(context, thorough=True) as store:
        if undo:
            return living_actions.restore(store, requirement, "superseded")
        return living_actions.supersede(store, requirement, by, _given(reason))


@command("trace drop", prints=show_trace)
def drop(context: Context, requirement: LivingId, reason: Reason = None, undo: Undo = False) -> Specification:
    """Take a living requirement out of the specification. A change's name stands for all of its own."""
    with Session(context, thorough=True) as store:
        if undo:
            return living_actions.restore(store, requirement, "dropped")
        return living_actions.drop(store, requirement, _given(reason))


@command("trace retire", prints=show_trace)
def retire(
    context: Context,
    test: Annotated[str, Input("An old test's id or name, or its file or folder.", "TEST", positional=True)],
    reason: Annotated[str, Input("Why its behaviour is no longer wanted.", "TEXT")],
) -> Trace:
    """Declare that an old test no longer holds. The pull-request body lists it."""
    with Session(context, thorough=True) as store:
        return traceability.retire(context, store, test, reason)


@command("trace suggest", prints=show_suggestions, tool=Tool(only_reads=True))
def suggest(context: Context) -> Suggestions:
    """Propose links from requirements to tasks and tests, from the words that they share. It changes nothing.

    Each comes with the command or the edit that accepts it. Read a test first: once linked, it counts as proof.
    """
    with Session(context, thorough=True) as store:
        change = lookup.require_current(store)
        lookup.require_open(change)
        return for_change(store, change)
