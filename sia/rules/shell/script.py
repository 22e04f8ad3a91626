"""Reads a shell command and says what it would run, read and write."""

from __future__ import annotations

from sia.base.shell.limits import MAX_TEXT, Unreadable
from sia.rules.shell import marks
from sia.rules.shell.running import Runner
from sia.rules.shell.shapes import Command, Script, Write
from sia.rules.shell.state import State

__all__ = ["Command", "Script", "Write", "read"]

# Where a home folder that we were not told of is taken to be: outside any project.
_SOME_HOME = "/home/" + marks.UNKNOWN


def read(text: str, cwd: str, *, home: str | None = None) -> Script:
    """Never runs anything and never raises. A text that cannot be trusted has `unparsed` set."""
    script = Script()
    script.home = home or _SOME_HOME
    if len(text) > MAX_TEXT:
        script.unparsed = f"it is longer than {MAX_TEXT:,} characters"
        return script
    state = State(marks.scrub(cwd), {"HOME": [script.home], "TMPDIR": ["/tmp"]})
    try:
        Runner(script).everything(marks.scrub(text).replace("\r\n", "\n").replace("\0", ""), state)
    except Unreadable as reason:
        script.unparsed = marks.as_text(str(reason))
    except RecursionError:
        script.unparsed = "it is nested too deeply"
    except Exception as fault:
        # A hook that crashes lets the command through, so a fault here has to become a refusal.
        script.unparsed = f"SIA failed while reading it ({type(fault).__name__})"
    script.unseen = list(dict.fromkeys(script.unseen))
    return script
