"""What each host puts in its model's context before the first prompt, and what does not fit."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sia.base import paths, text
from sia.base.fences import code_lines, without_fenced
from sia.base.findings import count, some
from sia.base.json_types import Json
from sia.base.tree import listing
from sia.context import briefing
from sia.extras.reports.sections import Kind, Question, Report, report, section
from sia.hosts import adapter, host_table
from sia.hosts.host_table import Host, Loads
from sia.rules import book, instructions
from sia.search.packets import compact
from sia.store.store import Store
from sia.workflow.skills import skill_files

_LARGEST = 20_000_000
_BYTES_A_TOKEN = 4


class Loaded(NamedTuple):
    path: str
    kept: str
    dropped: str
    # With the comments that the host takes out.
    whole: str


def _read(root: str, path: str) -> str | None:
    """Nothing outside the project is read, through a link or an import."""
    return text.try_read(os.path.join(root, path), _LARGEST) if paths.resolve(root, path) else None


def _matching(root: str, *patterns: str) -> Iterator[tuple[str, str]]:
    for pattern in patterns:
        for path in sorted(glob.glob(pattern, root_dir=root, recursive=True)):
            if (content := _read(root, path)) is not None:
                yield path.replace(os.sep, "/"), content


def _front_matter(content: str) -> str:
    return content[4:].partition("\n---")[0] if content.startswith("---\n") else ""


def _imports(root: str, path: str, content: str) -> Iterator[str]:
    prose = re.sub(r"`[^`\n]*`", "", without_fenced(content))
    for name in re.findall(r"(?<!\S)@([\w./-]*\w)", prose):
        if found := paths.resolve(root, os.path.join(os.path.dirname(path), name)):
            yield found


def _codex_cap(root: str) -> int | None:
    try:
        cap = tomllib.loads(_read(root, ".codex/config.toml") or "").get("project_doc_max_bytes")
    except tomllib.TOMLDecodeError:
        return None
    return cap if isinstance(cap, int) and cap >= 0 else None


def _gemini_files(root: str) -> tuple[str, ...]:
    try:
        named = json.loads(_read(root, ".gemini/settings.json") or "")["context"]["fileName"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ()
    listed = named if isinstance(named, list) else [named]
    return tuple(glob.escape(each) for each in listed if isinstance(each, str) and "\0" not in each)


def loads_here(root: str, host: Host) -> Loads:
    """The host's data, as the project's own settings for that host change it."""
    if host["name"] == "gemini" and (files := _gemini_files(root)):
        return {**host["loads"], "every": [*files]}
    cap = _codex_cap(root) if host["name"] == "codex" else None
    return host["loads"] if cap is None else {**host["loads"], "most_bytes": cap}


def _uncommented(content: str) -> str:
    """A comment within a line, or in a code block, stays."""
    code = code_lines(content.split("\n"))
    return re.sub(
        r"(?sm)^ {0,3}<!--.*?-->",
        lambda found: found[0] if content.count("\n", 0, found.start()) in code else "",
        content,
    )


def loaded_files(root: str, how: Loads) -> list[Loaded]:
    found = dict(
        [*islice(_matching(root, *how.get("first", ())), 1), *_matching(root, *how.get("every", ()))]
    )
    rules = {
        path: content
        for path, content in _matching(root, *how.get("rules", ()))
        if re.search(how.get("always", ""), _front_matter(content))
    }
    found |= rules
    for _ in range(how.get("hops", 0)):
        named = [name for path, content in found.items() for name in _imports(root, path, content)]
        found |= dict(_matching(root, *(glob.escape(name) for name in named if name not in found)))
    loaded = []
    for path, whole in found.items():
        content = _uncommented(whole) if how.get("strips_comments") else whole
        kept = content[: how.get("most_characters")] if path in rules else content
        kept = kept.encode("utf-8", "replace")[: how.get("most_bytes")].decode("utf-8", "ignore")
        loaded.append(Loaded(path, kept, content[len(kept) :], whole))
    return loaded


class Item(NamedTuple):
    source: str
    bytes: int
    dropped_bytes: int = 0
    dropped: str | None = None


def _size(*texts: str) -> int:
    return sum(len(each.encode("utf-8", "replace")) for each in texts)


def _files(root: str, host: Host) -> Iterator[Item]:
    loaded = loaded_files(root, loads_here(root, host))
    for path, kept, dropped, _ in loaded:
        lost = re.findall(r"(?m)^#+ +(.+)", dropped)
        line = kept.count("\n") + 1
        words = f"all from line {line}" + (f", with {some(lost, 3)}" if lost else "")
        yield Item(path, _size(kept), _size(dropped), words if dropped else None)
    shared = _read(root, instructions.FILE)
    if shared and all(each.whole != shared for each in loaded):
        first = host["loads"].get("first", ())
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
    read = tuple(f"{each}/" for each in (*folders, *host["loads"].get("skills", ())))
    skills = [
        each
        for each in skill_files.installed_skills(store)
        if any(path.startswith(read) for path in each["files"])
    ]
    if skills and not host["loads"].get("describes_skills", True):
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
    agents = [content for _, content in _matching(store.root, *places)]
    if agents:
        lines = (
            line for each in agents for line in re.findall(r"(?m)^(?:name|description) ?[:=] *(.*)", each)[:2]
        )
        yield Item(f"descriptions of {count(len(agents), 'agent')}", _size(*lines))


def _briefing(store: Store) -> Item:
    said = "\n".join([*briefing.where_it_stands(store), *briefing.rules(store, briefing.RULE_BYTES)[0]])
    own = book.hard_first(rule for rule in book.compiled(store)["rules"] if rule["origin"] != "starter")
    cut = [rule for rule in own if briefing.line(rule) not in said]
    words = f"{count(len(cut), 'rule')}: {some([rule['id'] for rule in cut], 3)}" if cut else None
    return Item("SIA's briefing", _size(said), _size(*map(briefing.line, cut)), words)


def _tools(entries: list[Json]) -> Item:
    return Item(f"SIA's {count(len(entries), 'MCP tool')}", len(compact(entries)))


def _items(question: Question, host: Host) -> list[Item]:
    store = question.store
    found = [*_files(store.root, host), *_descriptions(store, host)]
    if adapter.is_installed(store.root, host):
        found += [_briefing(store)] if "hook" in host["support"]["instructions"] else []
        found += [_tools(question.listed_tools())] if host["support"]["mcp"] == "yes" else []
    return found


def _unwritten_rules(store: Store) -> Iterator[tuple[str, int, int]]:
    for path, rules in instructions.placed(store, listing(store.root)).items():
        omitted = instructions.render(rules, instructions.budget(store))[1]
        if omitted and instructions.MARKERS.start in (_read(store.root, path) or ""):
            yield path, omitted, instructions.budget(store)


def _build(question: Question) -> Report:
    store, root = question.store, question.store.root
    used = (
        each
        for each in host_table.every()
        if host_table.is_used(each, root) or adapter.is_installed(root, each)
    )
    hosts = [host_table.find(question.host)] if question.host and question.host != "auto" else list(used)
    sections, totals = [], []
    for host in hosts:
        items = _items(question, host)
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


KIND = Kind(_build, ("host",), limit=20)
