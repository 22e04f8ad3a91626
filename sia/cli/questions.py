"""Asking a yes-or-no question of a person who typed the command, and of nobody else."""

import os
import sys
from collections.abc import Callable

from sia.base import actor, system
from sia.cli import output

# A terminal can have nobody at it, as under `docker run -t`.
SECONDS = 60


def _ask(question: str) -> bool | None:
    sys.stderr.write(f"{question} [y/N] ")
    sys.stderr.flush()
    answer = os.read(0, 1_000) if system.has_input(SECONDS) else b""
    if not answer:
        output.tell("")
    return answer.strip().lower() in (b"y", b"yes") if answer else None


def asker() -> Callable[[str], bool | None] | None:
    is_seen = all(map(system.is_terminal, (sys.stdin, sys.stdout, sys.stderr))) and system.was_typed()
    return _ask if is_seen and not actor.agent() and not os.environ.get("CI") else None
