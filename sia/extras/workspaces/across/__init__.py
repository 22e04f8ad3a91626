"""Answers that span the repositories of a workspace."""

from typing import Annotated

from sia.commands.declare import Input

InWorkspace = Annotated[str | None, Input("Go on into the other repositories of this workspace.", "NAME")]
