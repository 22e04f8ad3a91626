"""Running a batch of scripts, one after another, on the runner that checks use."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sia.base import process
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.dispatch.scripts import outputs, sandbox
from sia.dispatch.scripts.runtimes import Script
from sia.dispatch.scripts.shapes import Ran
from sia.proof.reports.results import plain

# Windows allows a command line 32,767 characters.
_LONGEST_INLINE = 30_000


def _command(script: Script, folder: str) -> list[str]:
    if script.path:
        return [*script.launcher, script.path]
    if script.runtime.inline and len(script.code) < _LONGEST_INLINE:
        return [*script.launcher, script.runtime.inline, script.code]
    source = Path(folder, "script" + script.runtime.suffixes[0])
    source.write_bytes(script.code.encode("utf-8", "surrogateescape"))
    return [*script.launcher, str(source)]


def run(
    root: str, cwd: str, scripts: Sequence[Script], file: str | None, timeout: float, is_isolated: bool
) -> outputs.Kept:
    done = outputs.Kept(outputs.new_id(), is_isolated, [], [])
    env = {name: value for name, value in os.environ.items() if name != "FILE"}
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"} | ({"FILE": file} if file else {})
    limit = outputs.MAX_BYTES // len(scripts)
    for number, script in enumerate(scripts, 1):
        # Output is kept here until it is redacted, so an interrupted run leaves no secret in the project.
        with tempfile.TemporaryDirectory(prefix="sia-exec-", ignore_cleanup_errors=True) as folder:
            command, raw = _command(script, folder), Path(folder, "output")
            if is_isolated:
                walls = sandbox.prefix(root, cwd, filter(None, (folder, file, script.path)))
                assert walls, "a script that was promised isolation must not run without it"
                command = [*walls, *command]
            ended = process.run(
                command, cwd, timeout=timeout, env=env, output_path=str(raw), max_output_bytes=limit
            )
            printed = redact(plain(raw.read_bytes().decode("utf-8", "replace")))
        text = outputs.bounded(printed, outputs.MAX_LINES // len(scripts))
        ran: Ran = {
            "name": shorten(redact(script.name), 60),
            "status": "timeout" if ended.timed_out else "passed" if ended.exit_code == 0 else "failed",
            "exit_code": ended.exit_code,
            "seconds": round(ended.seconds, 2),
            "lines": outputs.lines(text),
            "truncated": ended.truncated or text != printed,
            "output": outputs.path(done.id, number),
        }
        done.scripts.append(ran)
        done.texts.append(text)
    return done
