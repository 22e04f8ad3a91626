"""Take a change through a small, temporary project."""

import tempfile
from pathlib import Path
from typing import Annotated

from sia.base.errors import Refusal
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import Lines, styled
from sia.extras.demo_story import Demo, play
from sia.project.caller import Context

PANEL = "Set up"


def show_demo(found: Demo) -> Lines:
    yield styled(f"The project is in {found['folder']}. Try `sia log` and `sia trace` there.")


@command("demo", prints=show_demo, tool=None)
def demo(
    context: Context,
    folder: Annotated[str | None, Input("An empty folder to use in place of a temporary one.", "DIR")] = None,
) -> Demo:
    """Build a small project in a temporary folder and take a change through it."""
    place = Path(context.cwd, folder).resolve() if folder else Path(tempfile.mkdtemp(prefix="sia-demo-"))
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise Refusal.of("bad-input", f"{place} is not an empty folder.", "Name a new one, or drop --folder.")
    place.mkdir(parents=True, exist_ok=True)
    return play(context, place)
