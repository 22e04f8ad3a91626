"""Narrowing Jest, Vitest, Node's own runner and Mocha."""

import os
import re
from collections.abc import Sequence

from sia.base import text
from sia.proof.narrowing.commands import CannotNarrow, Command
from sia.proof.narrowing.wanted import Narrowed, Wanted, as_paths, refuse, under

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


def jest(command: Command, wanted: Wanted) -> Narrowed:
    refuse(
        command, "--(?:testPathPatterns?|runTestsByPath|findRelatedTests|onlyChanged|changedSince|shard)|-o"
    )
    bare, named = command.without_paths(
        "-i|--(?:ci|runInBand|verbose|silent|coverage|forceExit|passWithNoTests)",
        "-[ctw]|--(?:config|maxWorkers|env|testNamePattern|testTimeout|reporters)",
    )
    if not all(re.fullmatch(r"[\w/.-]+", each) for each in named) or (command.has("--reporters") and named):
        raise CannotNarrow("it picks files by a pattern")
    files = _holding(named, wanted)
    patterns = [re.sub(r"[^\w/-]", ".", f"/{path}") + "$" for path in files]
    quiet = [] if command.has("--passWithNoTests") else ["--passWithNoTests"]
    bare = bare._replace(arguments=[word for word in bare.arguments if word != "--coverage"])
    return Narrowed(bare.spelled([*quiet, "--coverage=false", *patterns]), files)


def _holding(filters: Sequence[str], wanted: Wanted) -> list[str]:
    parts = [each.removeprefix("./") for each in filters] or [""]
    return [path for path in wanted.ending(*_SCRIPTS) if any(part in path for part in parts)]


def vitest(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "--(?:changed|shard|dir|root)|-r|related|bench|watch")
    bare, named = command.without_paths(
        "--(?:run|silent|coverage|globals|passWithNoTests)",
        "-[ct]|--(?:config|reporter|project|environment|outputFile|pool|exclude)",
    )
    files = _holding(named, wanted)
    quiet = [] if command.has("--passWithNoTests") else ["--passWithNoTests"]
    return Narrowed(bare.spelled(as_paths(files), quiet), files)


def node(command: Command, wanted: Wanted) -> Narrowed:
    if not command.has("--test"):
        raise CannotNarrow("SIA does not know its test runner")
    refuse(command, "--test-shard")
    bare, named = command.without_paths(
        "--(?:test|no-warnings|enable-source-maps|experimental-[\\w-]+)",
        "-r|--(?:import|require|loader|test-(?:reporter|reporter-destination|concurrency|timeout|name-pattern))",
    )
    files = under(named, wanted.ending(*_SCRIPTS))
    # Which files Node finds by itself, or in a folder, depends on its version.
    if named and not all(each.endswith(_SCRIPTS) for each in named):
        raise CannotNarrow("it names a folder")
    if not named:
        files = [
            each
            for each in files
            if re.search(r"(?:^|/)test/|(?:^|[/._-])test\.\w+$|(?:^|/)test-[^/]*$", each)
        ]
        if not all(path.endswith((".js", ".cjs", ".mjs")) for path in files):
            raise CannotNarrow("only some versions of Node find TypeScript tests")
    return Narrowed(bare.spelled(last=as_paths(files)), files)


def mocha(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "--(?:spec|extension|ignore|exclude|config|opts)")
    settings = wanted.read(r"\.mocharc\..*|mocha\.opts") + "".join(
        re.findall(r'"mocha"\s*:\s*\{[^}]*', wanted.read(r"package\.json"))
    )
    if re.search(r"\b(?:spec\W*[:=]|extension|ignore|exclude|recursive)", settings):
        raise CannotNarrow("Mocha's settings pick files too")
    bare, named = command.without_paths(
        "-b|--(?:recursive|exit|bail|check-leaks|parallel|forbid-only)",
        "-[Rrtgu]|--(?:reporter|require|timeout|grep|ui|file)",
    )
    depth = "**/" if command.has("--recursive") else ""
    patterns = [
        pattern
        for each in named or ["test"]
        for pattern in (
            [each] if each.endswith(_SCRIPTS) else [f"{each}/{depth}*.{end}" for end in ("js", "cjs", "mjs")]
        )
    ]
    loaded = under(patterns, [path for path in wanted.project if path.endswith(_SCRIPTS)])
    files = [path for path in loaded if path in wanted.files]
    # A file with no tests, or with a hook outside any `describe`, sets up the others.
    setups = [
        path
        for path in loaded
        if path not in wanted.spared
        or re.search(
            r"(?m)^(?:before|after)(?:Each)?\(", text.try_read(os.path.join(wanted.root, path)) or ""
        )
    ]
    return Narrowed(bare.spelled(as_paths(setups)), files)
