"""Whether the installed adapters are current, and whether their hooks would really run."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache

from sia.base import paths, system, text
from sia.base.findings import as_warnings, error, some, warning
from sia.base.json_types import Finding, Json
from sia.hosts import adapter, heard, hook_lines, host_table, trust, wiring
from sia.hosts.adapter import Adapter
from sia.hosts.draft import Draft
from sia.hosts.host_table import Host
from sia.project.initialization import create_store
from sia.store import layout
from sia.store.store import Store

_PATIENCE_SECONDS = 25
_INSTALL = (
    "Install SIA with `pipx install` on its checkout, or put the folder that holds it first on the PATH."
)
_PROBE: Json = {
    "hook_event_name": "PreToolUse",
    "cwd": "{root}",
    "tool_name": "write_file",
    "tool_input": {"file_path": "{path}", "content": ""},
}


def _program() -> str | None:
    """The `sia` that a hook command would find."""
    private = os.path.join(os.path.expanduser("~"), hook_lines.PRIVATE_BIN)
    return system.find_program("sia") or system.find_program("sia", private)


def _probe(program: str, host: Host, scratch: str) -> "subprocess.CompletedProcess[bytes]":
    """A write to SIA's own record, which every project refuses."""
    record = os.path.join(scratch, layout.FOLDER, "log", "probe.json")
    event = json.dumps(host.get("probe", _PROBE))
    for word, path in {"{root}": scratch, "{path}": record}.items():
        event = event.replace(word, json.dumps(path)[1:-1])
    # Such a variable would lead the hook to the real project, which would then count as heard from.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")}
    return subprocess.run(
        [program, "hook", host["name"]],
        input=event.encode(),
        capture_output=True,
        cwd=scratch,
        env=environment,
        timeout=_PATIENCE_SECONDS,
    )


def _failure(program: str, host: Host, scratch: str) -> str | None:
    """The command in a settings file is never run, since it may have come with a stranger's commit."""
    try:
        done = _probe(os.path.abspath(program), host, scratch)
    except subprocess.TimeoutExpired:
        return f"gave no answer in {_PATIENCE_SECONDS} seconds"
    except OSError as cause:
        return f"could not be started ({cause.strerror})"
    if b"SIA stopped this" not in (done.stderr if done.returncode == 2 else done.stdout):
        said = text.shorten(" ".join((done.stderr or done.stdout).decode(errors="replace").split()), 200)
        how = f"exited with {done.returncode}" if done.returncode else "let a forbidden write through"
        return f"{how} ({text.plain(said)})" if said else how
    try:
        json.loads(done.stdout.strip() or "{}")
    except ValueError:
        return "printed something other than JSON"
    return None if done.returncode in (0, 2) else f"exited with {done.returncode}"


def _titles(hosts: list[Host]) -> str:
    return ", ".join(host["title"] for host in hosts)


def _unanswered(hosts: list[Host], scratch: Callable[[], str]) -> Iterator[tuple[list[Host], Finding]]:
    if (program := _program()) is None:
        message = f"`sia` is not on the PATH, so the hooks of {_titles(hosts)} enforce nothing."
        yield hosts, error("sia-not-on-path", message, _INSTALL)
        return
    failed: dict[str, list[Host]] = {}
    for host in hosts:
        if failure := _failure(program, host, scratch()):
            failed.setdefault(failure, []).append(host)
    for failure, alike in failed.items():
        message = f"`{program} hook` {failure}, so the hooks of {_titles(alike)} enforce nothing."
        yield alike, error("hook-failed", message, _INSTALL)


def _changed_since_heard(root: str, host: Host) -> list[str]:
    """A settings file with no hook of SIA's is free to change."""
    unhooked = set(host_table.hook_settings(host)) - set(adapter.hooked_files(root, host))
    return [name for name in heard.changed(root, host["name"]) if name not in unhooked]


def _enforcement(
    root: str, hosts: list[Host], scratch: Callable[[], str]
) -> Iterator[tuple[list[Host], Finding]]:
    """Each finding once, with the hosts that it concerns."""
    hooked = [host for host in hosts if host_table.has_hooks(host)]
    yield from _unanswered(hooked, scratch) if hooked else ()
    for host in hooked:
        yield from (([host], each) for each in (*wiring.faults(root, host), *trust.faults(root, host)))
    if unheard := [host for host in hooked if not heard.is_heard(root, host["name"])]:
        message = f"The hooks of {_titles(unheard)} have never been heard from in this checkout."
        notes = [f"{host['title']}: {host['note']}" for host in unheard if host_table.is_on_path(host)]
        fix = " ".join(["Send a prompt here to each that you use, then run `sia doctor` again.", *notes])
        yield unheard, warning("hooks-unheard", message, fix)
    for host in hooked:
        if changed := _changed_since_heard(root, host):
            message = f"{some(changed)} changed after {host['title']} was last heard from, so its hooks may no longer run."
            fix = f"Start {host['title']} afresh here and send a prompt, then run `sia doctor` again."
            yield [host], warning("hooks-unheard", message, fix)
    if hookless := [host for host in hosts if host not in hooked]:
        message = f"There are no hooks in {_titles(hookless)}, so there the rules are told and not enforced."
        yield hookless, warning("no-hooks", message, "Run `sia git-hooks install`, and `sia check` in CI.")


def refresh(root: str) -> Iterator[str]:
    """Bring up to date what SIA installed. A file that the user has edited stays as it is."""
    for host in host_table.every():
        if adapter.is_chosen(root, host) and (outdated := adapter.standing(root, host).outdated):
            draft = Draft(root)
            Adapter(draft, host).install(upgrade=True, keep_edited=True)
            draft.apply()
            yield f"Refreshed the adapter for {host['title']}: {some(outdated)}."


def adapters(root: str) -> list[tuple[str, list[Finding]]]:
    with ExitStack() as stack:

        @cache
        def scratch() -> str:
            """A project for the probes, so that they leave no trace in the real one."""
            folder = paths.real(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            with Store(folder) as store:
                create_store(store, "solo", None)
            return folder

        return list(_examined(root, scratch))


def _examined(root: str, scratch: Callable[[], str]) -> Iterator[tuple[str, list[Finding]]]:
    chosen = [host for host in host_table.every() if adapter.is_chosen(root, host)]
    enforcement = list(_enforcement(root, chosen, scratch))
    for host in host_table.every():
        standing = adapter.standing(root, host)
        if standing.status == "absent":
            continue
        found = as_warnings(standing.findings)
        if standing.outdated:
            message = (
                f"The adapter for {host['title']} is incomplete or out of date: {some(standing.outdated)}."
            )
            by_name = f"sia adapter install --host {host['name']} --upgrade"
            found.append(warning("adapter-stale", message, "sia doctor --fix" if host in chosen else by_name))
        yield f"adapter-{host['name']}", found + [each for hosts, each in enforcement if host in hosts]
