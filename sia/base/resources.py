"""The guides and templates that ship with SIA."""

from __future__ import annotations

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def _locate(name: str) -> str:
    """A source checkout keeps the data beside the package; a wheel keeps it inside.

    Plain paths are used because importing `importlib.resources` would take the hot path's whole budget.
    """
    in_checkout = os.path.isfile(os.path.join(os.path.dirname(_PACKAGE), "guides", "workflow.md"))
    return os.path.join(os.path.dirname(_PACKAGE) if in_checkout else os.path.join(_PACKAGE, "data"), name)


def read(name: str) -> str:
    with open(_locate(name), encoding="utf-8") as file:
        return file.read()


def names(folder: str) -> list[str]:
    return sorted(os.listdir(_locate(folder)))
