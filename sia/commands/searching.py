"""`sia index`, `sia search` and `sia brief`."""

import contextlib
import os
from typing import Annotated

from pydantic import Field

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.commands.across_workspace import InWorkspace
from sia.commands.declare import Input, Tool, command
from sia.commands.note_inputs import AsOf, KnownAt, Paranoid
from sia.commands.printing.search import show_brief, show_found, show_indexed
from sia.context import brief as briefs
from sia.context import indexing
from sia.context.project_search import results
from sia.context.results import Brief
from sia.project.context import Context
from sia.project.session import Session
from sia.retrieval import meaning
from sia.retrieval import search as searches
from sia.retrieval.search_results import Found, Indexed, Kind
from sia.store import layout, network


def _watch(context: Context, held: Indexed) -> Indexed:
    import watchfiles

    root = layout.require_root(context.start)

    def is_own(path: str) -> bool:
        name = paths.relative(root, path) or ""
        return not paths.keeper(name) and bool(git.outside_worktrees(root, [name]))

    # Ctrl-C is the way out, in the middle of a round too.
    with contextlib.suppress(KeyboardInterrupt):
        context.tell(f"Watching {count(held['files'], 'file')}. Ctrl-C stops.")
        batches = watchfiles.watch(
            root,
            watch_filter=None,
            rust_timeout=1_000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        # The first round catches what was edited before the watcher had started.
        for number, changes in enumerate(batches):
            if number and not any(is_own(path) for _, path in changes):
                continue
            held = indexing.index(context)
            if held["read"] or held["removed"]:
                context.tell(f"Read {count(held['read'], 'file')}, removed {held['removed']}.")
    return held


@command("index", prints=show_indexed, tool=Tool(withheld=("embed", "model", "watch")))
def index(
    context: Context,
    embed: Annotated[
        bool, Input("Also search by meaning from now on. The first time fetches a 23 MB model.")
    ] = False,
    model: Annotated[
        str | None, Input("Embed with the all-MiniLM-L6-v2 in this folder, and fetch nothing.", "DIR")
    ] = None,
    watch: Annotated[bool, Input("Keep the index up to date until Ctrl-C.")] = False,
) -> Indexed:
    """Index the code, docs and commits. Every query also catches up by itself."""
    if embed or model:
        with Session(context, with_views=False) as store:
            if not model and not meaning.is_ready(store.path("cache")):
                network.require(store.config, "fetch the embedding model; --model DIR needs none")
            meaning.enable(store.path("cache"), model and os.path.join(context.cwd, model))
    held = indexing.index(context)
    return _watch(context, held) if watch else held


@command(
    "search",
    prints=show_found,
    tool=Tool(
        is_listed=True,
        only_reads=True,
        rare=("archived", "diverse", "explain", "known_at", "no_vectors", "vectors", "workspace"),
    ),
)
def search(
    context: Context,
    query: Annotated[
        str, Input("Any text: words, a name, a bug report.", "QUERY", positional=True, piped=True)
    ],
    files: Annotated[bool, Input("Rank the files to change, not passages.")] = False,
    limit: Annotated[
        int, Field(ge=1, le=searches.MOST_RESULTS), Input(f"The default is {searches.LIMIT}.", "N")
    ] = searches.LIMIT,
    path: Annotated[list[str] | None, Input("Only in this folder, file or glob.", "PATH")] = None,
    language: Annotated[list[str] | None, Input("Only in this language.", "NAME")] = None,
    kind: Annotated[list[Kind] | None, Input("Only code, test, doc, config, commit or note.", "KIND")] = None,
    diverse: Annotated[bool, Input("Prefer results that are unlike one another.")] = False,
    vectors: Annotated[
        bool, Input("Insist on ranking by meaning too, as is the default after `sia index --embed`.")
    ] = False,
    explain: Annotated[bool, Input("Show each signal's part in each score.")] = False,
    no_vectors: Annotated[bool, Input("Rank by words alone.")] = False,
    archived: Annotated[bool, Input("Notes that have faded too.")] = False,
    paranoid: Paranoid = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    workspace: InWorkspace = None,
) -> Found:
    """Search the code, docs, commits and notes.

    A QUERY of `-` is read from stdin.
    """
    if vectors and no_vectors:
        raise Refusal.of("bad-input", "--vectors and --no-vectors are opposites.", "Drop one of them.")
    by_meaning = vectors if vectors or no_vectors else None
    request = searches.Request(
        query, limit, path or (), language or (), kind or (), files, diverse, explain, by_meaning
    )
    about_notes = {"as_of": as_of, "known_at": known_at, "paranoid": paranoid, "archived": archived}
    if workspace:
        from sia.extras.workspaces import linked_answers

        return linked_answers.search_across(context, workspace, request, **about_notes)
    return results(context, request, **about_notes)


@command("brief", prints=show_brief, tool=Tool(is_listed=True, only_reads=True, rare=("explain",)))
def brief(
    context: Context,
    task: Annotated[
        str | None, Input("The task, in the user's words.", "TASK", positional=True, piped=True)
    ] = None,
    budget: Annotated[
        int | None, Input(f"The most bytes. The default is {briefs.BUDGET}, doubled for research.", "BYTES")
    ] = None,
    explain: Annotated[bool, Input("Say why each item is in or out.")] = False,
    paranoid: Paranoid = False,
    research: Annotated[
        str | None,
        Input("Add the research, graph, impact and decisions on a path, symbol or topic.", "SCOPE"),
    ] = None,
) -> Brief:
    """Name a task's likely files, their tests, and the commands, rules, skills and cautions that apply.

    Ask before exploring. A TASK of `-` is read from stdin.
    """
    if research:
        from sia.context import research as researching

        return researching.ask(context, research, task, budget, explain=explain, paranoid=paranoid)
    if not task:
        raise Refusal.of("bad-input", "A brief needs a task.", "Give TASK, or --research SCOPE.")
    return briefs.ask(
        context, task, briefs.BUDGET if budget is None else budget, explain=explain, paranoid=paranoid
    )
