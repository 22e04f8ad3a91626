"""Opening the notebook for an operation, and the inputs that its operations share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from sia.commands.declare import Input
from sia.memory import moments
from sia.memory.notebook import Notebook
from sia.project.context import Context
from sia.project.session import Session

NoteName = Annotated[str, Input("The note's id, or the start of it.", "ID", positional=True)]
AsOf = Annotated[str | None, Input('Show what held then: a date, "30 days ago" or a commit.', "WHEN")]
KnownAt = Annotated[str | None, Input("Go only by what had been recorded by then.", "WHEN")]
Paranoid = Annotated[bool, Input("Leave outside content out.")]


@contextmanager
def reading(context: Context, as_of: str | None = None, known_at: str | None = None) -> Iterator[Notebook]:
    with Session(context, with_views=False) as store, moments.notebook(store, as_of, known_at) as book:
        yield book


@contextmanager
def writing(context: Context) -> Iterator[Notebook]:
    with Session(context) as store, store.lock, Notebook(store) as book:
        yield book


def typed_in(context: Context) -> str | None:
    """The folder from which the user's paths may be meant."""
    return None if context.root_was_given else context.cwd
