"""See the proof, rules, notes and code in a browser."""

import contextlib
import os
import threading
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import git, paths, system
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.commands.common.declare import Input, command
from sia.commands.common.saving import save, target
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.project import open_index
from sia.project.caller import Context
from sia.project.session import Session
from sia.store import network

PANEL = "See and share"

Port = Annotated[int, Field(ge=1, le=65_535)]


class Viewed(TypedDict):
    """`output` is the file that was written, and is null after serving."""

    output: str | None
    findings: list[Finding]


def show_viewed(result: Viewed) -> Lines:
    written = result["output"]
    yield styled(f"Wrote {written}. It holds no private or personal note." if written else "Stopped.")
    yield from findings_of(result["findings"])


def _scope(context: Context, root: str, given: str | None) -> str:
    """Empty for the whole project."""
    path = open_index.path_of(context, root, given) if given else ""
    if not os.path.lexists(os.path.join(root, path)):
        message = f"The project has no file or folder {shorten(path, 200)!r}."
        raise Refusal.of("unknown-path", message, "Give --scope a file or a folder of the project.")
    return path


def _write(
    context: Context, root: str, scope: str, output: str, base: str | None, strict: bool
) -> list[Finding]:
    from sia.extras.view import page, parts

    path = target(context, root, output)
    save(path, output, page.render(parts.shareable(context, scope, base=base, strict=strict)), page.MARK)
    inside = paths.resolve(root, path)
    if inside is None or git.line(root, "check-ignore", "--", inside):
        return []
    message = "It counts as an edit to the project, so it makes the last run of each check stale."
    return [warning("view-in-project", message, "Move it out of the project, or have git ignore it.", inside)]


def _browse(url: str) -> None:
    """With no display, Python would start a text browser in this terminal."""
    import webbrowser

    if system.has_display() or os.environ.get("BROWSER"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _serve(context: Context, scope: str, port: int, browse: bool, base: str | None, strict: bool) -> None:
    from sia.extras.view import parts
    from sia.extras.view.page import PageServer

    with (
        PageServer(port, lambda name: parts.named(context, scope, name, base=base, strict=strict)) as server,
        contextlib.suppress(KeyboardInterrupt),
    ):
        context.tell(f"Open {server.url}\nPress Ctrl-C to stop.")
        if browse:
            _browse(server.url)
        server.serve_forever()


@command("view", prints=show_viewed, tool=None)
def view(
    context: Context,
    scope: Annotated[str | None, Input("Only what concerns this file or folder.", "PATH")] = None,
    output: Annotated[
        str | None, Input("Write one self-contained HTML file, without private notes.", "FILE")
    ] = None,
    port: Annotated[Port | None, Input("The port to serve on. The default is a free one.", "N")] = None,
    no_open: Annotated[bool, Input("Print the address, and start no browser.")] = False,
    base: Annotated[str | None, Input("Give the verdict of `sia check --base REF`.", "REF")] = None,
    strict: Annotated[bool, Input("Give the verdict of `sia check --strict`.")] = False,
) -> Viewed:
    """See in a browser whether the work can be merged, and its proof, rules, notes and code.

    The page is served to this machine alone until Ctrl-C. It only reads, runs no check, and loads nothing from the network.
    """
    if output and port:
        raise Refusal.of("bad-input", "--output writes a file, and serves nothing.", "Leave out --port.")
    with Session(context, with_views=False) as store:
        root, within = store.root, _scope(context, store.root, scope)
        if base:
            git.fork_point(root, base)
        if not output:
            network.require(store.config, "serve the page, which --output FILE does without")
    if output:
        return {"output": output, "findings": _write(context, root, within, output, base, strict)}
    _serve(context, within, port or 0, not no_open, base, strict)
    return {"output": None, "findings": []}
