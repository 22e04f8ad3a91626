"""Opening a project with its index up to date."""

from __future__ import annotations

import os

from sia.base import paths
from sia.project.session import Session
from sia.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from sia.project.caller import Context
    from sia.store.store import Store

    T = TypeVar("T")


def ask(context: Context, work: Callable[[Store, Index], T]) -> T:
    """`work` is done again if the index turns out to be corrupt, so it must only read."""
    with Session(context, with_views=False) as store, context.meter() as progress:
        return Index.of(store).use(lambda index: work(store, index), progress)


def path_of(context: Context, root: str, given: str) -> str:
    """A path as the user typed it: from the working directory where it is there, or else from the project's root."""
    here = not context.root_was_given and os.path.lexists(os.path.join(context.cwd, given))
    return paths.within(root, given, context.cwd if here else None)
