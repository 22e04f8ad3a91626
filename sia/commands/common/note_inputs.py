"""The inputs that the commands about notes share."""

from typing import Annotated

from sia.commands.common.declare import Input

NoteName = Annotated[str, Input("The note's id, or the start of it.", "ID", positional=True)]
AsOf = Annotated[str | None, Input('Show what held then: a date, "30 days ago" or a commit.', "WHEN")]
KnownAt = Annotated[str | None, Input("Go only by what had been recorded by then.", "WHEN")]
Paranoid = Annotated[bool, Input("Leave outside content out.")]


About = Annotated[
    list[str] | None, Input("A file, folder or PATH::SYMBOL that it is about. Repeatable.", "PATH")
]
ValidFrom = Annotated[str | None, Input("When it became true, if that was not now.", "WHEN")]
