"""Printing the parts that packets share: files, rules and notes."""

from collections.abc import Mapping, Sequence
from typing import Any

from sia.base.findings import some
from sia.commands.common.terminal import Lines, in_a_row, styled, table_of
from sia.context.brief_types import Lead
from sia.notes.note_summaries import user_said
from sia.notes.note_types import PacketNote


def tally(counts: Mapping[str, int]) -> str:
    return some([f"{counts[name]:,} {name}" for name in sorted(counts, key=lambda name: -counts[name])], 8)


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
    conflict = f"In conflict with {', '.join(note['contradicts'])}." if "contradicts" in note else ""
    return "\n".join(filter(None, (said, note.get("text"), note.get("rejected"), user_said(note), conflict)))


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
                    (
                        each["id"],
                        each["kind"],
                        each["trust"],
                        "not yet kept" if "unkept" in each else each["freshness"],
                        gist(each),
                    )
                    for each in packet[key]
                ]
            )
        elif key == "requirements":
            yield from table_of([(each["id"], each["text"]) for each in packet[key]])
        elif key in ("stack", "impact"):
            yield from table_of(list(packet[key].items()))
        else:
            yield from table_of([(each,) for each in packet[key]])
