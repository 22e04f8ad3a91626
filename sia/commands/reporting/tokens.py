"""What each host puts in its model's context before the first prompt, and what does not fit.

It asks the real hook and the real tool list for their bytes, so it is the one operation that imports the fronts.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sia.base.findings import count, some
from sia.base.tree import listing
from sia.extras.reports import loading
from sia.extras.reports.shapes import Question, Report, report, section
from sia.hooks import briefing
from sia.hooks.routing import Call
from sia.hosts import survey, table
from sia.hosts.dialects.events import Event
from sia.hosts.shapes import Host
from sia.mcp import listing as tool_listing
from sia.mcp import tools
from sia.memory.journal import Journal
from sia.retrieval.packets import compact
from sia.rules import book, instructions
from sia.store.store import Store
from sia.workflow.skills import installed

_BYTES_A_TOKEN = 4


class Item(NamedTuple):
    source: str
    bytes: int
    dropped_bytes: int = 0
    dropped: str | None = None


class _Unwritten(Journal):
    """Measuring the briefing starts no conversation."""

    def add(self, kind: str, **fields: object) -> None:
        pass

    def prune(self) -> None:
        pass


def _size(*texts: str) -> int:
    return sum(len(each.encode("utf-8", "replace")) for each in texts)


def _files(root: str, host: Host) -> Iterator[Item]:
    loaded = loading.instructions(root, loading.habit(root, host["name"]))
    for path, kept, dropped, _ in loaded:
        lost = re.findall(r"(?m)^#+ +(.+)", dropped)
        line = kept.count("\n") + 1
        words = f"all from line {line}" + (f", with {some(lost, 3)}" if lost else "")
        yield Item(path, _size(kept), _size(dropped), words if dropped else None)
    shared = loading.read(root, instructions.FILE)
    if shared and all(each.whole != shared for each in loaded):
        first = loading.HABITS[host["name"]].first
        why = (
            f"{loaded[0].path} is read in its place"
            if instructions.FILE in first
            else "this host does not read it by default"
        )
        yield Item(instructions.FILE, 0, _size(shared), f"all: {why}")


def _descriptions(store: Store, host: Host) -> Iterator[Item]:
    """Only the name and the description of a skill or an agent are loaded until it is used."""
    own = [each["path"] for each in host["files"]]
    folders = [path.rsplit("/", 2)[0] for path in own if path.endswith("/SKILL.md")]
    read = tuple(f"{each}/" for each in (*folders, *loading.HABITS[host["name"]].skills))
    skills = [
        each for each in installed.skills(store) if any(path.startswith(read) for path in each["files"])
    ]
    if skills and not loading.HABITS[host["name"]].describes_skills:
        listed = (
            each["name"] + next(path for path in each["files"] if path.startswith(read)) for each in skills
        )
        yield Item(f"names and paths of {count(len(skills), 'skill')}", _size(*listed))
    elif skills:
        yield Item(
            f"descriptions of {count(len(skills), 'skill')}",
            sum(_size(each["name"], each["description"]) for each in skills),
        )
    places = {f"{os.path.dirname(path)}/*" for path in own if os.path.dirname(path).endswith("/agents")}
    agents = [content for _, content in loading.matching(store.root, *places)]
    if agents:
        lines = (
            line for each in agents for line in re.findall(r"(?m)^(?:name|description) ?[:=] *(.*)", each)[:2]
        )
        yield Item(f"descriptions of {count(len(agents), 'agent')}", _size(*lines))


def _briefing(store: Store, host: Host) -> Item:
    call = Call(Event("start", {}), store, None, host["name"])
    call.journal = _Unwritten(store, "")
    said = briefing.answer(call).context
    own = book.hard_first(rule for rule in book.compiled(store)["rules"] if rule["origin"] != "starter")
    cut = [rule for rule in own if briefing.line(rule) not in said]
    words = f"{count(len(cut), 'rule')}: {some([rule['id'] for rule in cut], 3)}" if cut else None
    return Item("SIA's briefing", _size(said), _size(*map(briefing.line, cut)), words)


@cache
def _tools() -> Item:
    entries = [tool_listing.entry(tool, False) for tool in tools.listed(False)]
    return Item(f"SIA's {count(len(entries), 'MCP tool')}", len(compact(entries)))


def _items(store: Store, host: Host) -> list[Item]:
    found = [*_files(store.root, host), *_descriptions(store, host)]
    if survey.is_installed(store.root, host):
        found += [_briefing(store, host)] if "hook" in host["support"]["instructions"] else []
        found += [_tools()] if host["support"]["mcp"] == "yes" else []
    return found


def _unwritten_rules(store: Store) -> Iterator[tuple[str, int, int]]:
    for path, rules in instructions.placed(store, listing(store.root)).items():
        omitted = instructions.render(rules, instructions.budget(store))[1]
        if omitted and instructions.MARKERS.start in (loading.read(store.root, path) or ""):
            yield path, omitted, instructions.budget(store)


def build(question: Question) -> Report:
    store, root = question.store, question.store.root
    used = (each for each in table.every() if table.is_used(each, root) or survey.is_installed(root, each))
    hosts = [table.find(question.host)] if question.host and question.host != "auto" else list(used)
    sections, totals = [], []
    for host in hosts:
        items = _items(store, host)
        size = sum(each.bytes for each in items)
        totals.append((host["name"], size, size // _BYTES_A_TOKEN, sum(each.dropped_bytes for each in items)))
        columns, empty = "source bytes dropped_bytes dropped", "It loads nothing from this project."
        sections.append(section(host["name"], host["title"], columns, items, empty=empty))
    capped = section(
        "rules",
        "Rules left out of instruction files",
        "file rules cap_bytes",
        _unwritten_rules(store),
        text="Raise `rule_bytes` in .sia/config.json, or retire some. Their checks still apply.",
    )
    summary = (
        f"What each host loads from this project at start. Tokens are estimated at {_BYTES_A_TOKEN} bytes each. "
        "A host's own prompt, your home folder's files and other MCP servers are not counted."
        if hosts
        else "Too little data: no host is set up here. Name one with `--host`, or run `sia adapter install`."
    )
    overview = section("hosts", "Hosts", "host bytes tokens dropped_bytes", totals)
    return report("tokens", "Context at start", summary, [overview, *sections, capped])
