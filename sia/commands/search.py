"""Search the code, docs, commits and notes."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.commands.common.across_workspace import InWorkspace, edges_of
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.note_inputs import AsOf, KnownAt, Paranoid
from sia.commands.common.terminal import Lines, findings_of, in_a_row, styled
from sia.context.project_search import results
from sia.project.caller import Context
from sia.search import search as searches
from sia.search.search_results import Found, Kind

PANEL = "Find and remember"


def show_found(found: Found) -> Lines:
    if not found["results"]:
        yield styled("Nothing matches.")
    for each in found["results"]:
        kind = "" if each["kind"] == "code" else f"  {each['kind']}"
        if each["kind"] == "note":
            place, kind = each["id"], f"  {each['note_kind']}, {each['trust']}, {each['freshness']}"
            kind += ", not yet kept" * ("unkept" in each)
        else:
            place = (
                f"{each['path']}:{each['line']}" if each["path"] else f"{each['commit'][:10]} {each['date']}"
            )
        place = f"{each['repository']}:{place}" if "repository" in each else place
        yield in_a_row(styled(place, "cyan"), "  ", styled(each["title"], "bold"), styled(kind, "dim"))
        if "quoted_data" in each:
            yield styled(f'    "{each["quoted_data"]}"', "none")
        if each.get("snippet"):
            yield styled(f"    {each['snippet']}", "none")
        for signal in each.get("explain", []):
            yield styled(
                f"    {signal['score']:+.3f} {signal['signal']} #{signal['rank']}: {signal['why']}", "dim"
            )
    if found.get("edges"):
        yield styled("\nEdges", "bold")
        yield from edges_of(found["edges"])
    yield from findings_of(found.get("findings", []))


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
        bool, Input("Insist on ranking code by meaning too, as after `sia index --embed`. Notes always are.")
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
