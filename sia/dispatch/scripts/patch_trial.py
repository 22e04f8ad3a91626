"""Running checks on a patched scratch worktree. No receipt is kept, since the project is not what was checked."""

import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from sia.base import git, process
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import read, shorten
from sia.dispatch.scripts import scratch_environment, script_output
from sia.proof import worktrees
from sia.proof.check_process import execute
from sia.proof.run_records import Receipt
from sia.proof.runs import receipt_of
from sia.store import config
from sia.store.config_types import Check
from sia.store.store import Store

_MAX_PATCH_BYTES = 50_000_000


class PatchTrial(NamedTuple):
    # Each with its compact output.
    runs: list[tuple[Receipt, str]]
    findings: list[Finding]


def _apply_as_saved(scratch: str, patch: str, name: str, content: str) -> list[str]:
    """Its own bytes first, since a patch to a CRLF file needs them. Then without what an editor or shell added."""
    try:
        return _apply(scratch, patch, name)
    except Refusal:
        with tempfile.TemporaryDirectory(prefix="sia-patch-") as folder:
            plain = Path(folder, "patch")
            plain.write_bytes(content.removesuffix("\n").encode() + b"\n")
            return _apply(scratch, str(plain), name)


def _apply(scratch: str, patch: str, name: str) -> list[str]:
    """Gives the paths that it changed. In a subproject they may start there or at the top of the checkout."""
    below = git.prefix(scratch)
    # Anywhere lower, git would skip the paths outside the folder and say nothing.
    top = scratch[: len(scratch) - len(below)]
    named = [row.split("\t", 2)[-1] for row in git.paths(top, "apply", "--numstat", patch) or ()]
    starts = [""] if not below or any(each.startswith(below) for each in named) else [below, ""]
    env = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    with tempfile.TemporaryDirectory(prefix="sia-patch-") as folder:
        said = [Path(folder, str(number)) for number, _ in enumerate(starts)]
        for start, output in zip(starts, said, strict=True):
            command = ["git", "apply", "--whitespace=nowarn", f"--directory={start}", patch]
            if process.run(command, top, timeout=120, env=env, output_path=str(output)).exit_code == 0:
                return named
        reason = shorten(redact(said[0].read_text("utf-8", "replace").replace("error: ", "")), 300)
    fix = "Make it with `git diff`, against the files as they are now, uncommitted edits included."
    raise Refusal.of("patch-rejected", f"{name} does not apply: {reason.rstrip('.')}.", fix, name)


def _check(store: Store, scratch: str, name: str, check: Check, timeout: float | None) -> tuple[Receipt, str]:
    limit = timeout or check.get("timeout_seconds", config.DEFAULT_TIMEOUT_SECONDS)
    command, variables = scratch_environment.redirected(store.root, scratch, check["command"])
    run_id = script_output.new_id()
    with tempfile.TemporaryDirectory(prefix="sia-patch-") as folder:
        log = Path(folder, "output")
        done = execute(
            command,
            scratch,
            timeout=limit,
            output_path=str(log),
            junit=check.get("junit"),
            env=variables,
            folder=config.folder(check),
        )
        text = log.read_text("utf-8", "replace")
    receipt = receipt_of(store, run_id, name, check["command"], done, script_output.path(run_id, 1))
    kept = script_output.bounded(text[-script_output.MAX_BYTES :], script_output.MAX_LINES)
    run = script_output.Kept(run_id, False, [], [kept])
    run.scripts.append(
        {
            "name": name,
            "status": done.status,
            "exit_code": done.exit_code,
            "seconds": receipt["seconds"],
            "lines": script_output.lines(kept),
            "truncated": kept != text,
            "output": receipt["output"],
        }
    )
    script_output.keep(store, run)
    return receipt, done.summary


def run(
    store: Store,
    patch: str,
    name: str,
    checks: Mapping[str, Check],
    timeout: float | None,
    tell: Callable[[str], None],
) -> PatchTrial:
    """`checks` are the project's own, so a patch cannot choose what judges it."""
    content = read(patch, name, _MAX_PATCH_BYTES)
    with process.exit_on_signals(), worktrees.scratch(store.root) as scratch:
        changed, runs = _apply_as_saved(scratch, os.path.abspath(patch), name, content), []
        for key, check in checks.items():
            tell(f"Running check {key} with {name}: {check['command']}")
            runs.append(_check(store, scratch, key, check, timeout))
    message = (
        f"{name} was tried on a copy of {some(changed, 3)}. The project is unchanged, and nothing is proven."
    )
    findings = [warning("patch-tried", message, "To keep it, apply it with `git apply` and run `sia run`.")]
    if leaks := list(scratch_environment.leaks(store.root, [check["command"] for check in checks.values()])):
        message = f"The checks may have run the unpatched code, through {some(leaks, 3)}."
        findings.append(warning("patch-bypassed", message, "Apply the patch and run `sia run` to be sure."))
    return PatchTrial(runs, findings)
