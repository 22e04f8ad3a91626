"""Whether the installed adapters are current, and whether their hooks would really run."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from sia.base.findings import as_warnings, error, some, warning
from sia.base.json_types import Finding
from sia.hosts import adapter, codex_trust, host_table
from sia.hosts.adapter import Adapter
from sia.hosts.draft import Draft
from sia.hosts.host_table import Host

_PATIENCE_SECONDS = 25
_INSTALL = (
    "Install SIA with `pipx install` on its checkout, or put the folder that holds it first on the PATH."
)


def _program() -> str | None:
    """The `sia` that a hook command would find."""
    return shutil.which("sia") or shutil.which(
        os.path.join(os.path.expanduser("~"), host_table.PRIVATE_BIN, "sia")
    )


def _failure(root: str, host: Host) -> str | None:
    """Runs the command from SIA's own data. One in a settings file may have come with a stranger's commit."""
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "sia-doctor", "cwd": root}
    command = host_table.hook_command(host["name"]).removesuffix(host_table.HARMLESS)
    try:
        with tempfile.TemporaryDirectory() as elsewhere:
            done = subprocess.run(
                ["sh", "-c", command],
                input=json.dumps(event).encode(),
                capture_output=True,
                cwd=elsewhere,
                timeout=_PATIENCE_SECONDS,
            )
    except subprocess.TimeoutExpired:
        return f"gave no answer in {_PATIENCE_SECONDS} seconds"
    except OSError as cause:
        return f"could not be started ({cause.strerror})"
    if done.returncode:
        return f"exited with {done.returncode}"
    try:
        json.loads(done.stdout.strip() or "{}")
    except ValueError:
        return "printed something other than JSON"
    return None


def _hooks(root: str, host: Host) -> Iterator[Finding]:
    program, title = _program(), host["title"]
    if program is None:
        message = f"`sia` is not on the PATH, so the hooks of {title} enforce nothing."
        yield warning("sia-not-on-path", message, _INSTALL)
    elif failure := _failure(root, host):
        message = f"`{program} hook {host['name']}` {failure}, so the hooks of {title} enforce nothing."
        yield error("hook-failed", message, _INSTALL)
    if host["name"] == "codex" and (events := codex_trust.untrusted(root, host_table.hook_entries(host))):
        message = f"Codex has not been told to trust SIA's hooks, and skips them: {some(events, 7)}."
        yield warning(
            "hooks-untrusted", message, "Start codex here, and approve them in /hooks.", codex_trust.HOOKS
        )


def refresh(root: str) -> Iterator[str]:
    """Bring up to date what SIA installed. A file that the user has edited stays as it is."""
    for host in host_table.every():
        if adapter.has_receipt(root, host) and (outdated := adapter.standing(root, host).outdated):
            draft = Draft(root)
            Adapter(draft, host).install(upgrade=True, keep_edited=True)
            draft.apply()
            yield f"Refreshed the adapter for {host['title']}: {some(outdated)}."


def adapters(root: str) -> Iterator[tuple[str, list[Finding]]]:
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
        if adapter.has_receipt(root, host) and host_table.has_hooks(host):
            found += _hooks(root, host)
        yield f"adapter-{host['name']}", found
