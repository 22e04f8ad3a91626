"""`sia doctor`: finding every kind of damage to a store, and repairing what is safe."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from typing import Annotated

from sia.base import resources
from sia.base.errors import SiaError, StoreFault
from sia.base.findings import as_warnings, describe, errors
from sia.base.shapes import Finding
from sia.base.version import __version__
from sia.commands import git_hooks
from sia.commands.declare import Input, Tool, command
from sia.commands.doctor import derived, hosts, logged, truth
from sia.commands.doctor.problem import Problem
from sia.commands.printing.workflow import show_diagnosis
from sia.commands.reading import STAGE_GUIDES
from sia.project.context import Context
from sia.project.results import Diagnosis, Examination
from sia.proof import detect
from sia.store import layout
from sia.store.store import Lock, Store

Examine = Callable[[Store], Iterator[Problem]]

# Each group can be examined only when the one before it is sound.
_GROUPS: tuple[dict[str, Examine], ...] = (
    {"format-version": truth.versions, "layout": truth.obstacles},
    {"config": truth.settings},
    {"old-store": truth.old_store, "log": logged.transactions},
    {"index": derived.index},
    {
        "projections": derived.views,
        "stored-copies": derived.copies,
        "records": derived.records,
        "purges": derived.purges,
        "rules": derived.rules,
        "git": derived.in_git,
        "lasting-files": derived.lasting_files,
        "leftovers": derived.leftovers,
    },
)
_NEEDS_A_LOG = _GROUPS[-2]
_PATIENCE_SECONDS = 10


def _mend(store: Store, examine: Examine, problems: list[Problem], repaired: list[str]) -> list[Problem]:
    """Repair until nothing more can be: one repair may bring the next problem to light."""
    for _ in range(3):
        if not any(problem.mend for problem in problems):
            break
        try:
            # An obstacle may stand in the lock's own place.
            with nullcontext() if examine is truth.obstacles else store.lock:
                for problem in list(examine(store)):
                    if problem.mend:
                        repaired.append(problem.mend())
        except OSError as cause:
            return [*examine(store), Problem(layout.unwritable(cause).findings[0])]
        except StoreFault as fault:
            return [*examine(store), *map(Problem, fault.findings)]
        problems = list(examine(store))
    return problems


def _hold_still(store: Store, stack: ExitStack) -> None:
    """A write under way would look like damage. A store that cannot be locked is examined all the same."""
    if os.path.isfile(store.path("project.lock")):
        with suppress(StoreFault):
            stack.enter_context(store.lock)


def _examine(
    store: Store, fix: bool, repaired: list[str], stack: ExitStack
) -> Iterator[tuple[str, list[Finding]]]:
    # The usual lock reads the store, which may be what is damaged.
    store.lock = Lock(store.path("project.lock"))
    store.lock.timeout = _PATIENCE_SECONDS
    for group in _GROUPS:
        if group is _GROUPS[1]:
            _hold_still(store, stack)
        if group is _NEEDS_A_LOG and not store.has_log():
            return
        found: list[Finding] = []
        for name, examine in group.items():
            problems = list(examine(store))
            if fix and not any(
                each["code"] == "store-too-new" for each in (*found, *(each.finding for each in problems))
            ):
                problems = _mend(store, examine, problems, repaired)
            found += [problem.finding for problem in problems]
            yield name, [problem.finding for problem in problems]
        if errors(found):
            return


def _examination(name: str, found: list[Finding]) -> Examination:
    return {"name": name, "ok": not errors(found), "detail": " ".join(map(describe, found[:5])) or "sound"}


def _guides() -> Examination:
    required = sorted(f"{name}.md" for name in STAGE_GUIDES)
    found = [name for name in resources.names("guides/stages") if name in required]
    return {
        "name": "complete-workflow-policy",
        "ok": found == required,
        "detail": {"found": found, "required": required},
    }


def _installation() -> Examination:
    from sia.base import installation  # slow to import, and every command loads this module

    detail = f"SIA {__version__}. To upgrade, run `{installation.command()}`, then `sia doctor --fix`."
    return {"name": "installation", "ok": True, "detail": detail}


def _refresh(root: str, findings: list[Finding]) -> Iterator[str]:
    """An older SIA must not put its files over those of a newer one."""
    if all(each["code"] != "store-too-new" for each in findings):
        yield from hosts.refresh(root)
        yield from (f"Refreshed the git hook {name}." for name in git_hooks.refresh(root))


@command(
    "doctor",
    failure_code=1,
    prints=show_diagnosis,
    tool=Tool(is_listed=True, only_reads=True, withheld=("fix",)),
)
def doctor(
    context: Context,
    fix: Annotated[
        bool,
        Input(
            "Repair what is safe, and refresh adapters and git hooks. A damaged file is set aside, never deleted."
        ),
    ] = False,
) -> Diagnosis:
    """Examine the store and the adapters for damage. It exits 1 when it finds any."""
    start = layout.require_folder(context.start)
    root = layout.find_root(start)
    checks: list[Examination] = [
        {"name": "initialized", "ok": root is not None, "detail": f"{root or start}/{layout.FOLDER}"},
        _guides(),
        {"name": "competing-frameworks", "ok": True, "detail": detect.frameworks(root or start)},
        _installation(),
    ]
    findings: list[Finding] = []
    repaired: list[str] = []
    try:
        with Store(layout.require_root(start), checked=False) as store, ExitStack() as stack:
            for name, found in _examine(store, fix, repaired, stack):
                checks.append(_examination(name, found))
                findings += found
    except SiaError as fault:
        findings += fault.findings
        checks += [{"name": "store", "ok": False, "detail": str(fault)}] if root else []
    try:
        repaired += _refresh(root or start, findings) if fix else ()
    except SiaError as fault:
        findings += as_warnings(fault.findings)
    # The lock is released by now, so a hook that is tried does not wait for it.
    for name, found in hosts.adapters(root or start):
        checks.append(_examination(name, found))
        findings += found
    return {
        "ok": all(check["ok"] for check in checks),
        "checks": checks,
        "findings": findings,
        "repaired": repaired,
    }
