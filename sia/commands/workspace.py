"""Link repositories, and compare them."""

import os
import shlex
from collections.abc import Sequence
from typing import Annotated, NotRequired, cast

from typing_extensions import TypedDict

from sia.base import system
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count, some
from sia.base.json_types import Finding
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.context import code_targets, graph_server
from sia.context.brief import SERVER_GRANT
from sia.context.graph_server import Server
from sia.extras.workspaces import comparison, contracts, members
from sia.extras.workspaces.comparison import Comparison
from sia.extras.workspaces.contracts import Side
from sia.extras.workspaces.members import Visit, Workspace
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session
from sia.search.search_results import WorkspaceEdgeKind
from sia.store import grants, layout

PANEL = "See and share"

_ADOPTION = ("repository", "mode", "checks", "finished", "open", "rules", "enforced", "notes", "last_active")


Name = Annotated[str, Input("The workspace.", "NAME", positional=True)]
_FOLDERS = Input("The folders of repositories.", "PATH", positional=True)


class Repository(TypedDict):
    name: str
    path: str
    available: bool


class Dependency(TypedDict):
    """The repository `source` depends on `target`, through the packages, modules or operations in `names`."""

    source: str
    target: str
    kind: WorkspaceEdgeKind
    names: list[str]
    guessed: bool


class ShownWorkspace(TypedDict):
    name: str
    repositories: list[Repository]
    # Only for a workspace that is listed by name.
    edges: NotRequired[list[Dependency]]


class Workspaces(TypedDict):
    workspaces: list[ShownWorkspace]
    findings: list[Finding]


class Unlinked(TypedDict):
    """`deleted` is true when the workspace itself is gone. No repository's files are touched."""

    workspace: str
    removed: list[str]
    deleted: bool


def show_workspaces(listed: Workspaces) -> Lines:
    if not listed["workspaces"]:
        yield styled("You have no workspace. `sia workspace create NAME PATH...` starts one.")
    for workspace in listed["workspaces"]:
        yield styled(workspace["name"], "bold")
        rows = [
            (each["name"], each["path"], "" if each["available"] else "left out")
            for each in workspace["repositories"]
        ]
        yield from table_of(rows or [(f"Empty. `sia workspace add {workspace['name']} PATH...` fills it.",)])
        if "edges" in workspace:
            yield styled("\nEdges" if workspace["edges"] else "\nNo edge joins them.", "bold")
            yield from table_of(
                [
                    (
                        f"{each['source']} -> {each['target']}",
                        each["kind"] + " (guessed)" * each["guessed"],
                        some(each["names"]),
                    )
                    for each in workspace["edges"]
                ]
            )
    yield from findings_of(listed["findings"])


def show_unlinked(done: Unlinked) -> Lines:
    name, number = done["workspace"], len(done["removed"])
    yield styled(
        f"Deleted {name}, which had {count(number, 'link')}." if done["deleted"] else f"Unlinked from {name}:"
    )
    yield from table_of([(each,) for each in done["removed"]])


def _sides(sides: Sequence[Side]) -> Lines:
    yield from table_of([(each["repository"], each["id"], each["text"]) for each in sides])


def show_comparison(found: Comparison) -> Lines:
    yield styled("Adoption" if found["adoption"] else "No repository answered.", "bold")
    if rows := [[dict(each)[key] for key in _ADOPTION] for each in found["adoption"]]:
        yield from table_of([[key.replace("_", " ") for key in _ADOPTION], *rows])
    if len(rows) < 2:
        yield styled("\nDrift and repeats need two repositories that answer.")
    else:
        yield styled("\nDrift" if found["drift"] else "\nNo drift.", "bold")
        for drift in found["drift"]:
            yield styled(drift["reason"])
            yield from _sides(drift["sides"])
        yield styled("\nRepeated" if found["repeated"] else "\nNothing was learned twice.", "bold")
    for repeat in found["repeated"]:
        yield styled(f"{repeat['kind'].capitalize()}: {repeat['text']}")
        yield from _sides(repeat["sides"])
        if repeat["drafts"]:
            yield styled("  To share it, read and run:", "dim")
            yield from (styled(f"    {each}", "cyan") for each in repeat["drafts"])
    yield styled("\nNoisy checks" if found["noisy"] else "\nNo noisy check.", "bold")
    yield from table_of(
        [(each["repository"], each["id"], each["text"], each["reason"]) for each in found["noisy"]]
    )
    if cut := ", ".join(f"{number} {name}" for name, number in found["omitted"].items()):
        yield styled(f"\nLeft out: {cut}. --limit shows more.", "dim")
    yield from findings_of(found["findings"])


def _dependencies(visit: Visit) -> list[Dependency]:
    names: dict[tuple[str, str, WorkspaceEdgeKind, bool], set[str]] = {}
    for each in visit.links:
        names.setdefault((each.user.repository, each.used.repository, each.kind, each.guessed), set()).add(
            each.name
        )
    return [
        {"source": source, "target": target, "kind": kind, "names": sorted(held), "guessed": guessed}
        for (source, target, kind, guessed), held in sorted(names.items())
    ]


def _listed(context: Context, name: str, *, with_edges: bool = False) -> Workspaces:
    def opens(_: str, there: Context) -> bool:
        with Session(there, with_views=False):
            return True

    visit = Visit(context, name)
    visit.each(opens)
    edges = _dependencies(visit) if with_edges else None
    shown: ShownWorkspace = {
        "name": name,
        "repositories": [
            {"name": each, "path": root, "available": each in visit.present}
            for each, root in sorted(members.load(name).roots.items())
        ],
    }
    return {"workspaces": [shown if edges is None else {**shown, "edges": edges}], "findings": visit.findings}


def _link(context: Context, workspace: Workspace, folders: list[str]) -> None:
    members.save(members.with_folders(workspace, [os.path.join(context.cwd, each) for each in folders]))


def show_connected(server: Server) -> Lines:
    yield styled(
        f"`sia brief` now starts `{shlex.join(server['command'])}`, gives the task to {server['tool']}, "
        f"and waits up to {server['timeout']:g} seconds."
    )


def show_disconnected(server: Server) -> Lines:
    yield styled(f"`sia brief` no longer starts `{shlex.join(server['command'])}`.")


@command("workspace create", prints=show_workspaces, tool=None)
def create(context: Context, name: Name, paths: Annotated[list[str] | None, _FOLDERS] = None) -> Workspaces:
    """Start a workspace. It is your own, and is kept outside every repository."""
    with members.locked():
        if members.exists(name):
            fix = f"sia workspace add {name} PATH..."
            raise Refusal.of("workspace-exists", f"There is already a workspace {name}.", fix)
        _link(context, Workspace(name, {}), paths or [])
    return _listed(context, name)


@command("workspace add", prints=show_workspaces, tool=None)
def add(context: Context, name: Name, paths: Annotated[list[str], _FOLDERS]) -> Workspaces:
    """Link repositories. Each is named after its folder."""
    with members.locked():
        _link(context, members.load(name), paths)
    return _listed(context, name)


@command("workspace remove", prints=show_unlinked, tool=None)
def remove(
    context: Context,
    name: Name,
    repositories: Annotated[
        list[str] | None, Input("Their names or folders.", "REPOSITORY", positional=True)
    ] = None,
    everything: Annotated[bool, Input("Delete the workspace itself.", flag="--all")] = False,
) -> Unlinked:
    """Unlink repositories, or delete a workspace. No repository is touched."""
    with members.locked():
        before = members.load(name)
        if bool(repositories) == everything:
            fix = f"Name some of {some([*before.roots], 12) or 'its repositories'}, or give --all alone."
            raise Refusal.of("bad-input", "Say either which repositories to unlink, or --all.", fix)
        after = members.without(before, repositories or [*before.roots], context.cwd)
        (members.delete if everything else members.save)(after)
    removed = [root for each, root in before.roots.items() if each not in after.roots]
    return {"workspace": name, "removed": removed, "deleted": everything}


@command("workspace list", prints=show_workspaces, tool=Tool(only_reads=True, needs_project=False))
def list_workspaces(
    context: Context,
    name: Annotated[str | None, Input("Only this one, with its edges.", "NAME", positional=True)] = None,
) -> Workspaces:
    """List your workspaces, or one with the edges between its repositories."""
    if name:
        return _listed(context, name, with_edges=True)
    found: Workspaces = {"workspaces": [], "findings": []}
    layout.require_folder(context.start)
    for each in members.names():
        try:
            listed = _listed(context, each)
        except Refusal as refusal:
            listed = {"workspaces": [], "findings": as_warnings(refusal.findings)}
        found["workspaces"] += listed["workspaces"]
        found["findings"] += listed["findings"]
    return found


@command("workspace compare", prints=show_comparison, tool=Tool(only_reads=True, needs_project=False))
def compare(
    context: Context,
    name: Name,
    limit: Annotated[int, Field(ge=1, le=1_000), Input("The most items in each list.", "N")] = 15,
) -> Comparison:
    """Show adoption, drift, repeated lessons and noisy checks, with the commands that would share a lesson.

    Nothing is written: a draft is for you to read and run.
    """

    def read(repository: str, there: Context) -> comparison.Habits:
        with Session(there, with_views=False) as store:
            return comparison.habits_of(repository, store)

    visit = Visit(context, name)
    every = visit.each(read)
    drift = [*contracts.drift(contracts.survey(visit.outlines)), *comparison.drift(every)]
    repeated, noisy = comparison.repeated(every), [check for each in every.values() for check in each.noisy]
    return {
        "workspace": name,
        "adoption": [each.adoption for each in every.values()],
        "drift": drift,
        "repeated": repeated,
        "noisy": noisy,
        "omitted": code_targets.cut(limit, drift=drift, repeated=repeated, noisy=noisy),
        "findings": visit.findings,
    }


@command("workspace connect", prints=show_connected, tool=None)
def connect(
    context: Context,
    command: Annotated[
        str, Input("The command that starts the server on stdio.", "COMMAND", positional=True)
    ],
    tool: Annotated[str, Input("The tool to call.", "NAME")],
    argument: Annotated[str, Input("The tool's argument that takes the task.", "NAME")] = "query",
    timeout: Annotated[
        Annotated[float, Field(gt=0, le=120)], Input("How long a brief waits for it.", "SECONDS")
    ] = 10,
) -> Server:
    """Let `sia brief` quote an outside code-graph MCP server, in place of any other. For a person.

    The server is started once now, to check that it has the tool.
    """
    try:
        words = system.split(command)
    except ValueError as cause:
        raise Refusal.of("bad-input", f"COMMAND cannot be read: {cause}.", "Check its quotes.") from None
    server: Server = {"command": words, "tool": tool, "argument": argument, "timeout": timeout}
    with Session(context) as store:
        person.require(store, "run sia workspace connect", "sia workspace connect")
        graph_server.require_usable(store, server)
        grants.give(store.root, SERVER_GRANT, server)
    return server


@command("workspace disconnect", prints=show_disconnected, tool=None)
def disconnect(context: Context) -> Server:
    """Stop `sia brief` from starting the outside server, and show which it was."""
    with Session(context) as store:
        if not (server := grants.read(store.root, SERVER_GRANT)):
            raise Refusal.of("bad-input", "No outside server is connected.", "sia workspace connect --help")
        grants.withdraw(store.root, SERVER_GRANT)
        return cast(Server, server)
