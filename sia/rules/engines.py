"""The one place where the rule engine is given its reader of imports. This is the hot path."""

from __future__ import annotations

from sia.rules.engine import Engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from sia.rules.edits import Edit
    from sia.rules.layers import Reader
    from sia.rules.shapes import Compiled
    from sia.store.store import Store


def for_edits(store: Store, compiled: Compiled, made_at: Callable[[str], str] | None = None) -> Engine:
    project = None

    def imports_after(edits: Sequence[Edit]) -> Reader:
        from sia.rules.imports import Project

        nonlocal project
        project = project or Project(store)
        return project.after(edits)

    return Engine(store.root, compiled, made_at, imports_after)
