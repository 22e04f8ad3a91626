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


def _hooks(root: str, host: Host, scratch: Callable[[], str]) -> Iterator[Finding]:
    program, title = _program(), host["title"]
    if not host_table.has_hooks(host):
        message = f"{title} has no hooks, so it is told the rules and enforces nothing."
        yield warning("no-hooks", message, "Run `sia git-hooks install`, and `sia check` in CI.")
        return
    if program is None:
        message = f"`sia` is not on the PATH, so the hooks of {title} enforce nothing."
        yield error("sia-not-on-path", message, _INSTALL)
    elif failure := _failure(program, host, scratch()):
        message = f"`{program} hook {host['name']}` {failure}, so the hooks of {title} enforce nothing."
        yield error("hook-failed", message, _INSTALL)
    yield from wiring.faults(root, host)
    yield from trust.faults(root, host)
    if not heard.is_heard(root, host["name"]):
        message = f"The hooks of {title} have never been heard from in this checkout."
        fix = f"If you use it, send it a prompt here, then run `sia doctor` again. {host['note']}"
        yield warning("hooks-unheard", message, fix.strip())


def refresh(root: str) -> Iterator[str]:
    """Bring up to date what SIA installed. A file that the user has edited stays as it is."""
    for host in host_table.every():
        if adapter.has_receipt(root, host) and (outdated := adapter.standing(root, host).outdated):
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
            fix = "sia doctor --fix" if adapter.has_receipt(root, host) else by_name
            found.append(warning("adapter-stale", message, fix))
        if adapter.has_receipt(root, host):
            found += _hooks(root, host, scratch)
        yield f"adapter-{host['name']}", found
