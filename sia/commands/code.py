"""Follow definitions, calls, imports, tests and history."""

from collections.abc import Sequence
from typing import Annotated

from sia.base.bounds import Field
from sia.base.findings import count, some
from sia.commands.common.across_workspace import InWorkspace, edges_of
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, in_a_row, styled, table_of
from sia.context import code_layout, code_symbols, impact
from sia.context.code_layout import Captures, CodeMap, Outline
from sia.context.code_symbols import Call, CallGraph, Definitions, References, SymbolHistory
from sia.context.code_targets import CodePackage, CodeRoute, CodeSymbol
from sia.context.impact import Dependent, FileTests, Impact, ImpactTest, LinkedImpact, Spread
from sia.context.reached_tests import ReachedTest
from sia.project.caller import Context

PANEL = "Find and remember"

Count = Annotated[int, Field(ge=1, le=100_000)]
Limit = Annotated[Count, Input("The most items in each list.", "N")]
SymbolName = Annotated[str, Input("NAME, Class.method or PATH::NAME.", "SYMBOL", positional=True)]
Within = Annotated[str | None, Input("Only this file or folder.", "PATH")]
_Rows = Sequence[Sequence[object]]


def _rows(rows: _Rows, omitted: int = 0) -> Lines:
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    yield from table_of([*zip(*columns, strict=True)])
    if omitted:
        yield styled(f"  and {omitted} more; raise --limit to see them", "dim")


def _section(name: str, rows: _Rows, omitted: dict[str, int]) -> Lines:
    if rows:
        lost = omitted.get(name, 0)
        yield styled(f"\n{name.capitalize()} ({len(rows) + lost})", "bold")
        yield from _rows(rows, lost)


def _heading(symbol: CodeSymbol) -> Lines:
    place = styled(f"  {symbol['kind']}  {symbol['path']}:{symbol['line']}", "dim")
    yield in_a_row(styled(symbol["name"], "bold"), place)


def _doubt(guessed: bool) -> str:
    return " (guessed)" if guessed else ""


def _unclear(calls: int) -> Lines:
    if calls:
        yield styled(
            f"\nNot listed: {count(calls, 'call')} of this name on values of unknown class.", "yellow"
        )


def _test_rows(tests: list[ReachedTest]) -> _Rows:
    return [(each["path"], ", ".join(each["reasons"])) for each in tests]


def _placed_test_rows(tests: list[ImpactTest]) -> _Rows:
    return [
        (
            each["distance"] or "",
            each["path"] + _doubt(each["guessed"]),
            ", ".join(reason for reason in each["reasons"] if reason != "guessed"),
        )
        for each in tests
    ]


def _spread(name: str, spread: Spread) -> Lines:
    if any(spread.values()):
        yield styled(f"  {name}: {', '.join(f'{number} {how}' for how, number in spread.items())}")


def _route_rows(routes: list[CodeRoute]) -> _Rows:
    return [
        (each["method"], each["route"], each["handler"], f"{each['path']}:{each['line']}") for each in routes
    ]


def _package_rows(packages: list[CodePackage]) -> _Rows:
    return [
        (
            each["name"],
            each["ecosystem"],
            each["folder"],
            f"needs {some(each['depends_on'])}" * bool(each["depends_on"]),
        )
        for each in packages
    ]


def _dependent_rows(dependents: list[Dependent], target: str = "") -> _Rows:
    return [
        (
            each["distance"],
            each["path"] + _doubt(each["guessed"]),
            f"via {each['via']}" * (each["via"] != target),
        )
        for each in dependents
    ]


def _linked(there: LinkedImpact) -> Lines:
    yield styled(f"\nIn {there['repository']}", "bold cyan")
    yield from edges_of(there["edges"])
    yield from _rows([], there["omitted"].get("edges", 0))
    yield from _section("dependents", _dependent_rows(there["dependents"]), there["omitted"])
    yield from _section("tests", _test_rows(there["tests"]), there["omitted"])
    yield from _section("routes", _route_rows(there["routes"]), there["omitted"])


def show_impact(found: Impact) -> Lines:
    yield in_a_row(styled(found["target"], "bold"), styled(f"  {found['kind']}", "dim"))
    yield from _spread("dependents", found["summary"]["dependents"])
    yield from _spread("tests", found["summary"]["tests"])
    sections = {
        "dependents": _dependent_rows(found["dependents"], found["target"]),
        "tests": _placed_test_rows(found["tests"]),
        "routes": _route_rows(found["routes"]),
        "requirements": [(each["id"], each["text"], f"via {each['via']}") for each in found["requirements"]],
        "rules": [(each["id"], each["text"], each["scope"]) for each in found["rules"]],
        "packages": _package_rows(found["packages"]),
    }
    for name, rows in sections.items():
        yield from _section(name, rows, found["omitted"])
    if none := [name for name in ("dependents", "tests") if not sections[name]]:
        yield styled(f"\nNo {' or '.join(none)} were found.")
    yield from _unclear(found["unclear"])
    for there in found.get("workspace", []):
        yield from _linked(there)
    if found.get("workspace") == []:
        yield styled("\nNo other repository is reached.")
    yield from findings_of(found.get("findings", []))
    yield from _unknown(found["doubts"])


def show_tests(found: FileTests) -> Lines:
    yield from _rows(_test_rows(found["tests"]), found["omitted"])
    if not found["tests"]:
        yield styled(f"No test was found for {found['path']}.")


def show_definitions(found: Definitions) -> Lines:
    for each in found["definitions"]:
        yield from _heading(each)
        yield styled(f"  {each['signature']}")
    yield from _rows([], found["omitted"])


def show_references(found: References) -> Lines:
    yield from _heading(found["symbol"])
    rows = [
        (f"{each['path']}:{each['line']}", each["kind"] + _doubt(each["guessed"]), each["text"])
        for each in found["references"]
    ]
    none = "Nothing in the project uses it." if found["complete"] else "No use of it was found."
    yield from _rows(rows or [(none,)], found["omitted"])
    yield from _unknown(found["doubts"])


def _unknown(doubts: list[str]) -> Lines:
    if doubts:
        yield styled("\nThere may be more:", "yellow")
        yield from (styled(f"  {each}") for each in doubts)


def _name(label: str) -> str:
    return label.partition("::")[2] or "(top level)"


def _call_rows(calls: list[Call]) -> _Rows:
    return [
        (
            each["distance"],
            f"{_name(each['caller'])} → {_name(each['callee'])}{_doubt(each['guessed'])}",
            f"{each['caller'].partition('::')[0]}:{each['line']}",
        )
        for each in calls
    ]


def show_calls(graph: CallGraph) -> Lines:
    yield from _heading(graph["symbol"])
    for name, calls in (("callers", graph["callers"]), ("callees", graph["callees"])):
        yield from _section(name, _call_rows(calls or []), graph["omitted"])
        if calls == []:
            yield styled(f"\nNo {name} were found in the project.")
    if graph["to"]:
        none = "No calls lead to {}." if graph["complete"] else "No way to {} was found."
        yield from _rows(_call_rows(graph["path"] or []) or [(none.format(graph["to"]["name"]),)])
    yield from _unknown(graph["doubts"])


def show_history(found: SymbolHistory) -> Lines:
    yield from _heading(found["symbol"])
    if found["uncommitted"]:
        yield styled(
            "  It has uncommitted edits." if found["commits"] else "  It is in no commit yet.", "yellow"
        )
    rows = [
        (
            each["sha"][:8],
            each["date"],
            each["author"],
            f"+{each['added']} -{each['removed']}",
            each["subject"] + f" (in {each['path']})" * (each["path"] != found["symbol"]["path"]),
        )
        for each in found["commits"]
    ]
    yield from _rows(rows, found["omitted"])


def _symbol_rows(symbols: list[CodeSymbol]) -> _Rows:
    names = [f"{each['name']}." for each in symbols]
    return [
        (
            f"{each['line']}-{each['end_line']}",
            "  " * sum(map(each["name"].startswith, set(names))) + each["signature"],
        )
        for each in symbols
    ]


def show_outline(outline: Outline) -> Lines:
    yield styled(outline["path"], "bold")
    if outline["fault"]:
        yield styled(f"Not read whole: {outline['fault']}.", "yellow")
    sections = {
        "symbols": _symbol_rows(outline["symbols"]),
        "imports": [
            (each["module"], some(each["names"]), some(each["files"], 2)) for each in outline["imports"]
        ],
        "routes": _route_rows(outline["routes"]),
        "files": [
            (each["path"], count(each["lines"], "line"), ", ".join(each["symbols"]))
            for each in outline["files"]
        ],
    }
    for name, rows in sections.items():
        yield from _section(name, rows, outline["omitted"])
    if not any(sections.values()):
        yield styled("No symbols, imports or routes were found.")


def show_captures(found: Captures) -> Lines:
    rows = [
        (f"{each['path']}:{each['line']}", f"@{each['capture']}", each["text"]) for each in found["captures"]
    ]
    yield from _rows(rows, found["omitted"])
    if found["files_left"]:
        yield styled(f"  The search stopped there, with {count(found['files_left'], 'file')} to go.", "dim")
    if not rows:
        yield styled(f"Nothing matches in {some(found['languages']) or 'any language with a grammar'}.")


def show_map(found: CodeMap) -> Lines:
    for each in found["communities"]:
        yield styled(f"{each['id']}  {each['name']}", "bold")
        yield from table_of([(each["summary"],), (f"Central: {', '.join(each['central'])}",)])
    yield from _rows([], found["omitted"].get("communities", 0))
    if not found["communities"]:
        yield styled("No source files were found.")
    yield from _section("packages", _package_rows(found["packages"]), found["omitted"])


@command("code def", prints=show_definitions, tool=Tool(only_reads=True))
def definitions_of(context: Context, symbol: SymbolName, limit: Limit = 20) -> Definitions:
    """Show where a symbol is defined."""
    return code_symbols.definitions_of(context, symbol, limit)


@command("code refs", prints=show_references, tool=Tool(only_reads=True))
def references_to(context: Context, symbol: SymbolName, limit: Limit = 50) -> References:
    """Show where a symbol is called, extended, imported or otherwise used.

    A use that only its name ties to the symbol is marked as guessed.
    """
    return code_symbols.references_to(context, symbol, limit)


@command("code calls", prints=show_calls, tool=Tool(only_reads=True))
def calls_of(
    context: Context,
    symbol: SymbolName,
    callers: Annotated[bool, Input("Only what calls it.")] = False,
    callees: Annotated[bool, Input("Only what it calls.")] = False,
    depth: Annotated[int, Field(ge=1, le=20), Input("How many calls to follow.", "N")] = 1,
    to: Annotated[str | None, Input("Show the shortest way to this symbol instead.", "SYMBOL")] = None,
    mermaid: Annotated[bool, Input("Print a Mermaid chart, with guessed calls dotted.")] = False,
    limit: Limit = 40,
) -> CallGraph | str:
    """Show what calls a symbol and what it calls, or the way from one symbol to another."""
    found = code_symbols.calls_of(context, symbol, depth, to, limit, callers=callers, callees=callees)
    return code_symbols.mermaid_chart(found) if mermaid else found


@command("code history", prints=show_history, tool=Tool(only_reads=True))
def history_of(context: Context, symbol: SymbolName, limit: Limit = 20) -> SymbolHistory:
    """Show the commits that changed a symbol's lines, through renames of its file."""
    return code_symbols.history_of(context, symbol, limit)


@command("code impact", prints=show_impact, tool=Tool(is_listed=True, only_reads=True, rare=("workspace",)))
def impact_of(
    context: Context,
    target: Annotated[
        str, Input("A file, a folder, NAME, Class.method or PATH::NAME.", "TARGET", positional=True)
    ],
    depth: Annotated[Count | None, Input("How many steps to follow.", "N")] = None,
    limit: Limit = 15,
    workspace: InWorkspace = None,
) -> Impact:
    """Show what a change would reach: dependents, tests, routes, requirements and rules."""
    here = impact.impact_of(context, target, depth, limit)
    if not workspace:
        return here
    from sia.extras.workspaces.linked_answers import impact_across
    from sia.extras.workspaces.members import Visit

    return impact_across(Visit(context, workspace), here, depth, limit)


@command("code tests", prints=show_tests, tool=Tool(only_reads=True))
def tests_of(
    context: Context,
    path: Annotated[str, Input("A file or a folder.", "PATH", positional=True)],
    limit: Limit = 15,
) -> FileTests:
    """Show the tests of a file, the most telling first, and what ties each to it."""
    return impact.tests_of(context, path, limit)


@command("code outline", prints=show_outline, tool=Tool(only_reads=True))
def outline_of(
    context: Context,
    path: Annotated[str, Input("A file or a folder.", "PATH", positional=True)],
    limit: Limit = 100,
) -> Outline:
    """Show a file's symbols, imports and routes, or a line for each file of a folder."""
    return code_layout.outline_of(context, path, limit)


@command("code query", prints=show_captures, tool=Tool(only_reads=True))
def run_query(
    context: Context,
    query: Annotated[str, Input("A tree-sitter query, such as '(comment) @note'.", "QUERY", positional=True)],
    language: Annotated[
        str | None, Input("The default is each one that the query is valid for.", "NAME")
    ] = None,
    path: Within = None,
    limit: Limit = 50,
) -> Captures:
    """Run a tree-sitter query over the project. Captures whose names start with _ are not shown."""
    return code_layout.run_query(context, query, language, path, limit)


@command("code map", prints=show_map, tool=Tool(only_reads=True))
def map_of(
    context: Context,
    level: Annotated[int, Field(ge=1, le=3), Input("1 for areas, 2 for modules, 3 for groups.", "N")] = 1,
    path: Within = None,
    limit: Limit = 30,
) -> CodeMap:
    """Show the project as communities of files that import one another, and its packages."""
    return code_layout.map_of(context, level, path, limit)
