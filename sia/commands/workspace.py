"""Linking repositories, and comparing them."""

import os
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some
from sia.base.shapes import Finding
from sia.commands.code import targets
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.workspace import show_comparison, show_unlinked, show_workspaces
from sia.extras.workspaces import comparing, contracts, habits, members
from sia.extras.workspaces.across.visiting import Visit
from sia.extras.workspaces.members import Workspace
from sia.extras.workspaces.shapes import Comparison, EdgeKind
from sia.project.context import Context
from sia.project.session import Session
from sia.store import layout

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
    kind: EdgeKind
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


def _dependencies(visit: Visit) -> list[Dependency]:
    names: dict[tuple[str, str, EdgeKind, bool], set[str]] = {}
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

    def read(repository: str, there: Context) -> habits.Habits:
        with Session(there, with_views=False) as store:
            return habits.of(repository, store)

    visit = Visit(context, name)
    every = visit.each(read)
    drift = [*contracts.drift(contracts.survey(visit.outlines)), *comparing.drift(every)]
    repeated, noisy = comparing.repeated(every), [check for each in every.values() for check in each.noisy]
    return {
        "workspace": name,
        "adoption": [each.adoption for each in every.values()],
        "drift": drift,
        "repeated": repeated,
        "noisy": noisy,
        "omitted": targets.cut(limit, drift=drift, repeated=repeated, noisy=noisy),
        "findings": visit.findings,
    }
