"""The entry point, and the only place where an exception becomes an exit code."""

from __future__ import annotations

import gc
import os
import sys

from sia.base import system
from sia.base.errors import SiaError
from sia.cli import hot, output


def _fault(failure: Exception) -> SiaError:
    if isinstance(failure, OSError):
        place = f"{failure.filename}: " if failure.filename else ""
        fix = "Check the path, its permissions and the free space, then try again."
        return SiaError.of("system-error", f"{place}{failure.strerror or failure}.", fix)
    fix = "Run `sia doctor`. If it finds nothing, report this with the output of SIA_DEBUG=1."
    return SiaError.of("internal-error", f"Internal error: {failure!r}.", fix)


def main(arguments: list[str]) -> int:
    try:
        code = hot.attempt(arguments)
        if code is None:
            from sia.cli import app

            code = app.main(arguments)
        return code
    except SiaError as failure:
        return output.show_refusal(failure, arguments)
    except BrokenPipeError:
        output.close_stdout()
        return 141
    except KeyboardInterrupt:
        output.tell("sia: Interrupted.")
        return 130
    except Exception as failure:
        if os.environ.get("SIA_DEBUG"):
            raise
        return output.show_refusal(_fault(failure), arguments)


def run() -> None:
    system.restart_in_utf8()
    if hot.COMMANDS.isdisjoint(sys.argv[1:2]):
        sys.exit(main(sys.argv[1:]))
    # Collecting garbage and tearing the interpreter down would be a tenth of a hot call. Its files are closed by now.
    gc.disable()
    code = main(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(code)
