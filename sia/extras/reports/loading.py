"""The instruction files of a project that each host reads when it starts in the project's root."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sia.base import paths, text

_LARGEST = 20_000_000


class Habit(NamedTuple):
    # Only the first of these that exists is read.
    first: tuple[str, ...] = ()
    # Globs, all of whose files are read.
    every: tuple[str, ...] = ()
    # Globs of rule files, and a pattern for the front matter of one that is always read.
    rules: tuple[str, ...] = ()
    always: str = ""
    # How many `@` imports deep it goes.
    hops: int = 0
    strips_comments: bool = False
    # Where it cuts each file.
    most_bytes: int | None = None
    most_characters: int | None = None
    # Folders of skills that it reads besides the one that SIA installs to.
    skills: tuple[str, ...] = ()
    describes_skills: bool = True


_AGENTS = ("AGENTS.md",)
_ALWAYS_ON = r"(?m)^trigger:\W*always_on"
_ZED = (
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".github/copilot-instructions.md",
    "AGENT.md",
)
HABITS = {
    "aider": Habit(every=(".agents/sia.md",)),
    "antigravity": Habit(
        every=(*_AGENTS, "GEMINI.md"),
        rules=(".agents/rules/*.md",),
        always=_ALWAYS_ON,
        most_characters=12_000,
    ),
    "claude": Habit(
        first=("CLAUDE.md", ".claude/CLAUDE.md", *_AGENTS),
        every=(".claude/CLAUDE.md", "CLAUDE.local.md"),
        rules=(".claude/rules/**/*.md",),
        always=r"(?sm)\A(?!.*^paths:)",
        hops=4,
        strips_comments=True,
    ),
    "cline": Habit(
        every=(*_AGENTS, ".clinerules"),
        rules=(".clinerules/*.md",),
        always=r"(?sm)\A(?!.*^paths:)",
        skills=(".cline/skills",),
    ),
    "codex": Habit(
        first=("AGENTS.override.md", *_AGENTS),
        most_bytes=32_768,
        skills=(".codex/skills",),
        describes_skills=False,
    ),
    "copilot": Habit(
        every=(*_AGENTS, ".github/copilot-instructions.md"),
        rules=(".github/instructions/**/*.instructions.md",),
        always=r"(?m)^applyTo:[ \"']*\*\*(?:/\*)?[ \"']*$",
        skills=(".github/skills", ".agents/skills", ".claude/skills"),
    ),
    "cursor": Habit(
        every=(*_AGENTS, ".cursorrules"),
        rules=(".cursor/rules/**/*.mdc",),
        always=r"(?m)^alwaysApply: *true",
        skills=(".cursor/skills", ".agents/skills", ".claude/skills"),
    ),
    "gemini": Habit(every=("GEMINI.md",), skills=(".agents/skills",), hops=5),
    "kiro": Habit(
        every=_AGENTS, rules=(".kiro/steering/*.md",), always=r"(?sm)\A(?!.*^inclusion:(?!\W*always))"
    ),
    "opencode": Habit(first=(*_AGENTS, "CLAUDE.md"), skills=(".opencode/skills", ".claude/skills")),
    "qwen": Habit(every=("QWEN.md", *_AGENTS), hops=5),
    "windsurf": Habit(
        every=(*_AGENTS, ".windsurfrules"),
        rules=(".windsurf/rules/*.md",),
        always=_ALWAYS_ON,
        most_characters=12_000,
    ),
    "zed": Habit(first=(*_ZED, *_AGENTS, "CLAUDE.md", "GEMINI.md")),
}


class Loaded(NamedTuple):
    path: str
    kept: str
    dropped: str
    # With the comments that the host takes out.
    whole: str


def read(root: str, path: str) -> str | None:
    """Nothing outside the project is read, through a link or an import."""
    return text.try_read(os.path.join(root, path), _LARGEST) if paths.resolve(root, path) else None


def matching(root: str, *patterns: str) -> Iterator[tuple[str, str]]:
    for pattern in patterns:
        for path in sorted(glob.glob(pattern, root_dir=root, recursive=True)):
            if (content := read(root, path)) is not None:
                yield path.replace(os.sep, "/"), content


def _front_matter(content: str) -> str:
    return content[4:].partition("\n---")[0] if content.startswith("---\n") else ""


def _imports(root: str, path: str, content: str) -> Iterator[str]:
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", content)
    for name in re.findall(r"(?<!\S)@([\w./-]*\w)", prose):
        if found := paths.resolve(root, os.path.join(os.path.dirname(path), name)):
            yield found


def _codex_cap(root: str) -> int | None:
    try:
        cap = tomllib.loads(read(root, ".codex/config.toml") or "").get("project_doc_max_bytes")
    except tomllib.TOMLDecodeError:
        return None
    return cap if isinstance(cap, int) and cap >= 0 else None


def _gemini_files(root: str) -> tuple[str, ...]:
    try:
        named = json.loads(read(root, ".gemini/settings.json") or "")["context"]["fileName"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ()
    listed = named if isinstance(named, list) else [named]
    return tuple(glob.escape(each) for each in listed if isinstance(each, str) and "\0" not in each)


def habit(root: str, host: str) -> Habit:
    if host == "gemini" and (files := _gemini_files(root)):
        return HABITS[host]._replace(every=files)
    found, cap = HABITS[host], _codex_cap(root) if host == "codex" else None
    return found if cap is None else found._replace(most_bytes=cap)


def _uncommented(content: str) -> str:
    """A comment within a line, or in a code block, stays."""
    return re.sub(r"(?sm)(^```.*?^```)|^ {0,3}<!--.*?-->", lambda found: found[1] or "", content)


def instructions(root: str, how: Habit) -> list[Loaded]:
    found = dict([*islice(matching(root, *how.first), 1), *matching(root, *how.every)])
    rules = {
        path: content
        for path, content in matching(root, *how.rules)
        if re.search(how.always, _front_matter(content))
    }
    found |= rules
    for _ in range(how.hops):
        named = [name for path, content in found.items() for name in _imports(root, path, content)]
        found |= dict(matching(root, *(glob.escape(name) for name in named if name not in found)))
    loaded = []
    for path, whole in found.items():
        content = _uncommented(whole) if how.strips_comments else whole
        kept = content[: how.most_characters] if path in rules else content
        kept = kept.encode("utf-8", "replace")[: how.most_bytes].decode("utf-8", "ignore")
        loaded.append(Loaded(path, kept, content[len(kept) :], whole))
    return loaded
