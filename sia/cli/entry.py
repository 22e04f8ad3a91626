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


def _route(arguments: list[str]) -> int:
    """Each route takes longer to import than the one before, and understands more."""
    if (code := hot.attempt(arguments)) is not None:
        return code
    from sia.cli import plain_calls

    if (code := plain_calls.attempt(arguments)) is not None:
        return code
    from sia.cli import app

    return app.main(arguments)


def main(arguments: list[str]) -> int:
    try:
        return _route(arguments)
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
        # Little of what a command makes is cyclic garbage, so looking for it often, or at exit, is wasted.
        gc.set_threshold(100_000)
        code = main(sys.argv[1:])
        gc.freeze()
        sys.exit(code)
    # Collecting garbage and tearing the interpreter down would be a tenth of a hot call. Its files are closed by now.
    gc.disable()
    code = main(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(code)
