"""Answers about code in words, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.base.findings import count, some
from sia.commands.printing.workspace import edges_of
from sia.commands.terminal import Lines, findings_of, in_a_row, styled, table_of

if TYPE_CHECKING:
    from sia.commands.code import shapes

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


def _heading(symbol: shapes.CodeSymbol) -> Lines:
    place = styled(f"  {symbol['kind']}  {symbol['path']}:{symbol['line']}", "dim")
    yield in_a_row(styled(symbol["name"], "bold"), place)


def _doubt(guessed: bool) -> str:
    return " (guessed)" if guessed else ""


def _unclear(calls: int) -> Lines:
    if calls:
        yield styled(
            f"\nNot listed: {count(calls, 'call')} of this name on values of unknown class.", "yellow"
        )


def _test_rows(tests: list[shapes.ReachedTest]) -> _Rows:
    return [(each["path"], ", ".join(each["reasons"])) for each in tests]


def _route_rows(routes: list[shapes.CodeRoute]) -> _Rows:
    return [
        (each["method"], each["route"], each["handler"], f"{each['path']}:{each['line']}") for each in routes
    ]


def _package_rows(packages: list[shapes.CodePackage]) -> _Rows:
    return [
        (
            each["name"],
            each["ecosystem"],
            each["folder"],
            f"needs {some(each['depends_on'])}" * bool(each["depends_on"]),
        )
        for each in packages
    ]


def _dependent_rows(dependents: list[shapes.Dependent], target: str = "") -> _Rows:
    return [
        (
            each["distance"],
            each["path"] + _doubt(each["guessed"]),
            f"via {each['via']}" * (each["via"] != target),
        )
        for each in dependents
    ]


def _linked(there: shapes.LinkedImpact) -> Lines:
    yield styled(f"\nIn {there['repository']}", "bold cyan")
    yield from edges_of(there["edges"])
    yield from _rows([], there["omitted"].get("edges", 0))
    yield from _section("dependents", _dependent_rows(there["dependents"]), there["omitted"])
    yield from _section("tests", _test_rows(there["tests"]), there["omitted"])
    yield from _section("routes", _route_rows(there["routes"]), there["omitted"])


def show_impact(impact: shapes.Impact) -> Lines:
    yield in_a_row(styled(impact["target"], "bold"), styled(f"  {impact['kind']}", "dim"))
    sections = {
        "dependents": _dependent_rows(impact["dependents"], impact["target"]),
        "tests": _test_rows(impact["tests"]),
        "routes": _route_rows(impact["routes"]),
        "requirements": [(each["id"], each["text"], f"via {each['via']}") for each in impact["requirements"]],
        "rules": [(each["id"], each["text"], each["scope"]) for each in impact["rules"]],
        "packages": _package_rows(impact["packages"]),
    }
    for name, rows in sections.items():
        yield from _section(name, rows, impact["omitted"])
    if none := [name for name in ("dependents", "tests") if not sections[name]]:
        yield styled(f"\nNo {' or '.join(none)} were found.")
    yield from _unclear(impact["unclear"])
    for there in impact.get("workspace", []):
        yield from _linked(there)
    if impact.get("workspace") == []:
        yield styled("\nNo other repository is reached.")
    yield from findings_of(impact.get("findings", []))
    if not impact["complete"]:
        yield styled("\nIt may reach further; a greater --depth goes on.", "dim")


def show_tests(found: shapes.FileTests) -> Lines:
    yield from _rows(_test_rows(found["tests"]), found["omitted"])
    if not found["tests"]:
        yield styled(f"No test was found for {found['path']}.")


def show_definitions(found: shapes.Definitions) -> Lines:
    for each in found["definitions"]:
        yield from _heading(each)
        yield styled(f"  {each['signature']}")
    yield from _rows([], found["omitted"])


def show_references(found: shapes.References) -> Lines:
    yield from _heading(found["symbol"])
    rows = [
        (f"{each['path']}:{each['line']}", each["kind"] + _doubt(each["guessed"]), each["text"])
        for each in found["references"]
    ]
    yield from _rows(rows or [("No use of it was found.",)], found["omitted"])
    yield from _unclear(found["unclear"])


def _name(label: str) -> str:
    return label.partition("::")[2] or "(top level)"


def _call_rows(calls: list[shapes.Call]) -> _Rows:
    return [
        (
            each["distance"],
            f"{_name(each['caller'])} → {_name(each['callee'])}{_doubt(each['guessed'])}",
            f"{each['caller'].partition('::')[0]}:{each['line']}",
        )
        for each in calls
    ]


def show_calls(graph: shapes.CallGraph) -> Lines:
    yield from _heading(graph["symbol"])
    for name, calls in (("callers", graph["callers"]), ("callees", graph["callees"])):
        yield from _section(name, _call_rows(calls or []), graph["omitted"])
        if calls == []:
            yield styled(f"\nNo {name} were found in the project.")
    yield from _unclear(graph["unclear"])
    if graph["to"]:
        yield from _rows(_call_rows(graph["path"] or []) or [(f"No calls lead to {graph['to']['name']}.",)])


def show_history(found: shapes.SymbolHistory) -> Lines:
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


def _symbol_rows(symbols: list[shapes.CodeSymbol]) -> _Rows:
    names = [f"{each['name']}." for each in symbols]
    return [
        (
            f"{each['line']}-{each['end_line']}",
            "  " * sum(map(each["name"].startswith, set(names))) + each["signature"],
        )
        for each in symbols
    ]


def show_outline(outline: shapes.Outline) -> Lines:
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


def show_captures(found: shapes.Captures) -> Lines:
    rows = [
        (f"{each['path']}:{each['line']}", f"@{each['capture']}", each["text"]) for each in found["captures"]
    ]
    yield from _rows(rows, found["omitted"])
    if found["files_left"]:
        yield styled(f"  The search stopped there, with {count(found['files_left'], 'file')} to go.", "dim")
    if not rows:
        yield styled(f"Nothing matches in {some(found['languages']) or 'any language with a grammar'}.")


def show_map(found: shapes.CodeMap) -> Lines:
    for each in found["communities"]:
        yield styled(f"{each['id']}  {each['name']}", "bold")
        yield from table_of([(each["summary"],), (f"Central: {', '.join(each['central'])}",)])
    yield from _rows([], found["omitted"].get("communities", 0))
    if not found["communities"]:
        yield styled("No source files were found.")
    yield from _section("packages", _package_rows(found["packages"]), found["omitted"])
