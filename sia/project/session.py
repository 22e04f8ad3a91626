"""Opening a project for one command: find it, bring an old store forward, and keep its views current."""

from __future__ import annotations

import json

from sia.base import files, git
from sia.base.errors import StoreFault
from sia.store import layout, projections
from sia.store.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.project.caller import Context
    from sia.store.projections import Views


def _state(store: Store) -> Json:
    from sia.changes import lookup
    from sia.dispatch.board import Board

    change = lookup.current(store)
    board = change and Board(change)
    steps = (
        [(stage, change.accepted[stage], change.completed_at[stage]) for stage in change.completed]
        if change
        else []
    )
    return {
        "generated": "From .sia/log. An edit here is set aside and changes nothing.",
        "schema_version": 1,
        "run_id": change and change.id,
        "current_stage": change and change.stage,
        "completed_stages": [stage for stage, _, _ in steps],
        "history": [
            {
                "stage": stage,
                "completed_at": at,
                "evidence": [anchor["path"] for anchor in record["evidence"]],
            }
            for stage, record, at in steps
        ],
        "tasks": board.tasks if board else {},
        "integration": board and board.integration,
        "orchestration": board and board.orchestration,
        "updated_at": change and change.records[-1]["at"],
    }


def _rules(store: Store) -> str:
    from sia.rules import book

    return files.pretty(book.recorded(store))


def _events(store: Store) -> str:
    from sia.rules import outcomes

    line = json.JSONEncoder(sort_keys=True, check_circular=False).encode
    return "".join([line(event) + "\n" for event in outcomes.recorded_events(store)])


def _skills(store: Store) -> str:
    from sia.changes import skill_log

    return files.pretty(list(skill_log.recorded(store).values()))


def views(store: Store) -> Views:
    pointer = f"{git.branch(store.root)} {files.signature(store.path('local', layout.POINTERS))}"
    skills = store.log.version("skill")
    return {
        "state.json": (f"{store.log.version('change')} {pointer}", lambda: files.pretty(_state(store))),
        "rules.json": (store.log.version("rule"), lambda: _rules(store)),
        "events.jsonl": (store.log.version("event"), lambda: _events(store)),
        **({"skills.json": (skills, lambda: _skills(store))} if skills else {}),
    }


def _own_up(failure: BaseException) -> None:
    """The usual advice for a full disk is to try again, which would now take the step twice."""
    import errno

    cause = failure if isinstance(failure, OSError) else failure.__context__
    if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message = f"The step was recorded, but a file that follows from it was not written: {cause.strerror}."
        fix = "Free some space and run `sia doctor --fix`. See `sia log` before you repeat the command."
        raise StoreFault.of("step-unfinished", message, fix) from None


class Session:
    """A context manager that gives the open store. Gates ask for a `thorough` look at the log.

    Hooks leave the views alone (`with_views=False`), so that they never wait for the lock.
    """

    def __init__(self, context: Context, *, thorough: bool = False, with_views: bool = True) -> None:
        self._context = context
        self._thorough = thorough
        self._with_views = with_views
        self._store = Store(layout.require_root(context.start))

    def _sync(self) -> None:
        self._context.notify(projections.sync(self._store, lambda: views(self._store)))

    def __enter__(self) -> Store:
        store = self._store
        try:
            projections.refuse_newer(store)
            if not store.has_log():
                from sia.project import migration

                self._context.notify(migration.migrate(store))
            store.refresh(thorough=self._thorough)
            if store.lasting.is_unsettled():
                from sia.store import relocation

                relocation.settle(store.lasting)
            if self._with_views:
                self._sync()
        except BaseException:
            store.log.close()
            raise
        return store

    def __exit__(self, _kind: object, failure: BaseException | None, _trace: object) -> None:
        with self._store:
            if failure is None and self._store.lock.was_taken:
                self._sync()
                if self._with_views and self._store.log.was_added_to:
                    from sia.store import checkpoints

                    checkpoints.renew_if_due(self._store)
            elif failure is not None and self._store.log.was_added_to:
                _own_up(failure)
