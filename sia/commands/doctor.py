"""Examine the store and the adapters for damage."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated, Any

from typing_extensions import TypedDict

from sia.base import resources
from sia.base.errors import SiaError
from sia.base.findings import as_warnings, describe, errors
from sia.base.json_types import Finding
from sia.base.version import __version__
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.commands.guide import STAGE_GUIDES
from sia.hosts import commit_hooks, diagnosis
from sia.project.caller import Context
from sia.project.doctor_checks import examine_store
from sia.proof import detect
from sia.store import checkpoints, layout
from sia.store.store import Store

PANEL = "Set up"


class Examination(TypedDict):
    name: str
    ok: bool
    detail: Any


class Diagnosis(TypedDict):
    ok: bool
    checks: list[Examination]
    findings: list[Finding]
    repaired: list[str]


def show_diagnosis(found: Diagnosis) -> Lines:
    yield from table_of([("ok" if check["ok"] else "failed", check["name"]) for check in found["checks"]])
    yield from (styled(str(each["detail"])) for each in found["checks"] if each["name"] == "installation")
    yield from map(styled, found["repaired"])
    yield from findings_of(found["findings"])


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
        yield from diagnosis.refresh(root)
        yield from (f"Refreshed the git hook {name}." for name in commit_hooks.refresh(root))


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
    """Examine the store and the adapters. It exits 1 for damage, or for hooks that enforce nothing."""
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
            for name, found in examine_store(store, fix, repaired, stack):
                checks.append(_examination(name, found))
                findings += found
            if fix and not errors(findings) and store.has_log() and checkpoints.renew(store):
                repaired.append("Renewed .sia/checkpoints. Commit it with the log.")
    except SiaError as fault:
        findings += fault.findings
        checks += [{"name": "store", "ok": False, "detail": str(fault)}] if root else []
    try:
        repaired += _refresh(root or start, findings) if fix else ()
    except SiaError as fault:
        findings += as_warnings(fault.findings)
    # The lock is released by now, so a hook that is tried does not wait for it.
    for name, found in diagnosis.adapters(root or start):
        checks.append(_examination(name, found))
        findings += [each for each in found if each not in findings]
    return {
        "ok": all(check["ok"] for check in checks),
        "checks": checks,
        "findings": findings,
        "repaired": repaired,
    }
