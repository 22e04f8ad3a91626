"""Results about adapters in words, for a terminal."""

from collections.abc import Callable
from typing import Any

from sia.cli.lines import Lines

RENDERERS: dict[str, Callable[[Any], Lines]] = {}
