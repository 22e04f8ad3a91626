"""What an agent may not do to a note in the user's own words."""

from sia.memory import leave
from sia.memory import writing as writes
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.project import person


def require_leave_to_end(book: Notebook, kept: Kept) -> Kept:
    """An agent does not end what the user said unless they tell it to."""
    name = writes.require_holding(book, kept)["id"]
    fix = f"Ask the user to end it, or add your own note and run `sia note link YOURS contradicts {name}`."
    leave.require([kept], "That would end", fix, lambda: person.acting(book.store, f"end {name}"))
    return kept


def require_leave_to_move(kept: Kept) -> None:
    """Taking a note off its code, or tying a general one to a file, would end it in all but name."""
    leave.require([kept], "That would move", "Ask the user to run this command, or add a note of your own.")
