"""The index, search results and the brief, for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from sia.base.findings import count, some
from sia.commands.across_workspace import edges_of
from sia.commands.terminal import Lines, findings_of, in_a_row, styled, table_of
from sia.context.results import Brief, Lead
from sia.memory.note_types import PacketNote
from sia.retrieval.search_results import Found, Indexed


def _tally(counts: Mapping[str, int]) -> str:
    return some([f"{counts[name]:,} {name}" for name in sorted(counts, key=lambda name: -counts[name])], 8)


def show_indexed(held: Indexed) -> Lines:
    yield styled(
        f"{count(held['files'], 'file')} indexed: {held['read']} read now, {held['removed']} removed.", "bold"
    )
    totals = {
        name: number for name, number in held.items() if name in ("symbols", "imports", "commits", "vectors")
    }
    rows = [
        ("holds", ", ".join(f"{number:,} {name}" for name, number in totals.items() if number)),
        *((name, _tally(held[name])) for name in ("languages", "skipped", "degraded")),
    ]
    yield from table_of([row for row in rows if row[1]])


def show_found(found: Found) -> Lines:
    if not found["results"]:
        yield styled("Nothing matches.")
    for each in found["results"]:
        kind = "" if each["kind"] == "code" else f"  {each['kind']}"
        if each["kind"] == "note":
            place, kind = each["id"], f"  {each['note_kind']}, {each['trust']}, {each['freshness']}"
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


def leads(files: Sequence[Lead]) -> Lines:
    for each in files:
        notes = [
            *each.get("requirements", []),
            *([f"used by {n}"] if (n := each.get("dependents")) else []),
        ]
        place = styled(f"  {each['path']}:{each['line']}", "cyan")
        yield in_a_row(
            place, "  ", styled(each.get("symbol", ""), "bold"), styled(f"  {', '.join(notes)}", "dim")
        )
        if each.get("tests"):
            yield styled(f"    tests: {', '.join(each['tests'])}", "dim")


def gist(note: PacketNote) -> str:
    said = f'Outside content: "{note["quoted_data"]}"' if "quoted_data" in note else note["title"]
    return "\n".join(filter(None, (said, note.get("text"), note.get("rejected"))))


def sections(packet: Mapping[str, Any], *keys: str) -> Lines:
    for key in filter(packet.get, keys):
        yield styled(f"\n{key.capitalize()}", "bold")
        if key == "files":
            yield from leads(packet[key])
        elif key == "rules":
            yield from table_of([(rule["text"], rule["scope"]) for rule in packet[key]])
        elif key in ("notes", "research", "decisions", "lessons"):
            yield from table_of(
                [
                    (each["id"], each["kind"], each["trust"], each["freshness"], gist(each))
                    for each in packet[key]
                ]
            )
        elif key in ("stack", "impact"):
            yield from table_of(list(packet[key].items()))
        else:
            yield from table_of([(each,) for each in packet[key]])


def show_brief(brief: Brief) -> Lines:
    yield styled(
        f"Research on {brief['scope']}" if "scope" in brief else f"Kind of task: {brief['kind']}", "bold"
    )
    yield from sections(
        brief, "research", "decisions", "files", "community", "imports", "importers", "impact"
    )
    yield from sections(brief, "tests", "commands", "rules", "notes", "skills", "cautions")
    if "advice" in brief:
        yield styled("\nAdvice", "bold")
        yield from table_of([(brief["advice"],)])
    if brief["omitted"]:
        yield styled(f"\nCut to fit: {_tally(brief['omitted'])}. --budget makes room.", "dim")
    if "explain" in brief:
        yield styled("\nWhy", "bold")
        yield from table_of(
            [("in" if each["included"] else "out", each["item"], each["why"]) for each in brief["explain"]]
        )
