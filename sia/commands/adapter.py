"""Install SIA into an agent host, or remove it."""

from copy import deepcopy
from typing import Annotated, Literal

from sia.base.errors import Refusal
from sia.base.findings import as_warnings
from sia.base.json_types import Finding
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.hosts import hook_file, host_table
from sia.hosts.adapter import Adapter, hooked_files, is_installed, leftovers, standing
from sia.hosts.draft import Draft
from sia.hosts.host_table import AdapterChange, Adapters, Host
from sia.project.caller import Context
from sia.store import layout

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_change(report: AdapterChange) -> Lines:
    for line in (report["diff"] or "").splitlines():
        yield styled(line, _DIFF_STYLES.get(line[:1], "none"))
    yield from table_of([(each["status"], each["path"]) for each in report["files"]])
    yield from findings_of(report["findings"])
    caveat = ", but see above" if report["findings"] else ""
    outcome = f"{', '.join(report['hosts']) or 'Every adapter'}: {report['status']}{caveat}."
    yield styled("A dry run: nothing was written." if report["dry_run"] else outcome, "bold")
    yield from map(styled, report["hints"])


def show_list(report: Adapters) -> Lines:
    yield from table_of(
        [
            (each["host"], each["title"], each["status"], "detected" if each["detected"] else "")
            for each in report["hosts"]
        ]
    )


PANEL = "Set up"

_AUTO = "auto"
DryRun = Annotated[bool, Input("Show the diff, and write nothing.")]
KeepEdited = Annotated[
    bool, Input("When the host's main file is not as SIA wrote it, leave it and do the rest.")
]


def _root(context: Context) -> str:
    start = layout.require_folder(context.start)
    return layout.find_root(start) or start


def _detect(root: str) -> list[Host]:
    """The project's own files decide. The programs on this machine count only when it has none."""
    used = [host for host in host_table.every() if host_table.is_used(host, root) or is_installed(root, host)]
    if found := used or [host for host in host_table.every() if host_table.is_on_path(host)]:
        return found
    fix = f"Name one with --host: {', '.join(host_table.names())}."
    raise Refusal.of("unknown-host", "No agent host was found in this project or on the PATH.", fix)


def _finish(
    draft: Draft,
    given: str,
    hosts: list[Host],
    status: Literal["installed", "unchanged", "removed", "absent"],
    findings: list[Finding],
    dry_run: bool,
) -> AdapterChange:
    if not dry_run:
        draft.apply()
    return {
        "host": _AUTO if given == _AUTO else hosts[0]["name"],
        "path": hosts[0]["path"] if hosts else "",
        "status": status,
        "hosts": [host["name"] for host in hosts],
        "files": draft.changes(),
        "dry_run": dry_run,
        "diff": draft.diff() if dry_run else None,
        "hints": [
            f"{host['title']}: {host['note']}" for host in hosts if host["note"] and status == "installed"
        ],
        "findings": findings,
    }


@command("adapter install", prints=show_change)
def install(
    context: Context,
    host: Annotated[str, Input("A host from `sia adapter list`, or auto for those in use here.", "HOST")],
    upgrade: Annotated[bool, Input("Also replace an unedited file that sia-package wrote.")] = False,
    keep_edited: KeepEdited = False,
    dry_run: DryRun = False,
) -> AdapterChange:
    """Give a host SIA's skills, hooks, MCP entry and agents. Your own settings and edits are kept."""
    draft, hosts = Draft(_root(context)), []
    findings: list[Finding] = []
    refused: list[Finding] = []
    for each in _detect(draft.root) if host == _AUTO else [host_table.find(host)]:
        try:
            # On a copy, so that a host that is refused leaves nothing and holds up no other.
            adapter = Adapter(deepcopy(draft), each)
            adapter.install(upgrade=upgrade, keep_edited=keep_edited)
        except Refusal as refusal:
            refused += [one for one in refusal.findings if one not in refused]
            findings += [
                {**one, "message": f"Skipped {each['title']}: {one['message']}"} for one in refusal.findings
            ]
        else:
            draft = adapter.draft
            hosts.append(each)
            findings += [*adapter.findings, *hook_file.faults(draft, each)]
    if not hosts:
        raise Refusal(refused)
    findings = as_warnings(findings)
    return _finish(draft, host, hosts, "installed" if draft.changes() else "unchanged", findings, dry_run)


@command("adapter remove", prints=show_change)
def remove(
    context: Context,
    host: Annotated[
        str, Input("A host from `sia adapter list`, or auto for all that are installed.", "HOST")
    ],
    keep_edited: KeepEdited = False,
    dry_run: DryRun = False,
) -> AdapterChange:
    """Take SIA out of a host's files, and leave the rest as it was."""
    draft, findings = Draft(_root(context)), []
    if host == _AUTO:
        hosts = [
            each
            for each in host_table.every()
            if is_installed(draft.root, each) or hooked_files(draft.root, each)
        ]
    else:
        hosts = [host_table.find(host)]
    for each in hosts:
        adapter = Adapter(draft, each)
        adapter.remove(keep_edited=keep_edited)
        findings += adapter.findings
    for each in host_table.every() if host == _AUTO else hosts:
        findings += leftovers(draft, each)
    findings = list({each["message"]: each for each in findings}.values())
    if not draft.changes():
        return _finish(draft, host, hosts, "unchanged" if findings else "absent", findings, dry_run)
    return _finish(draft, host, hosts, "removed", findings, dry_run)


@command("adapter list", prints=show_list, tool=Tool(only_reads=True))
def list_adapters(
    context: Context,
    host: Annotated[str | None, Input("Only this host, or auto for those in use here.", "HOST")] = None,
) -> Adapters:
    """Show the hosts that SIA knows, and which have a current adapter here."""
    root = _root(context)
    hosts = (
        host_table.every() if host is None else _detect(root) if host == _AUTO else [host_table.find(host)]
    )
    return {
        "hosts": [
            {
                "host": each["name"],
                "title": each["title"],
                "path": each["path"],
                "status": standing(root, each).status,
                "detected": host_table.is_used(each, root) or host_table.is_on_path(each),
                "checked": each["checked"],
                "note": each["note"],
            }
            for each in hosts
        ]
    }
