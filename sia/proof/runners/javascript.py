"""Jest, Vitest, `node --test` and Mocha. Each gives its results with no set-up.

`NODE_OPTIONS` has Node load `injected/node_preload.cjs`, so package scripts and workspaces need not be understood.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read
from sia.proof.runners import failure_causes
from sia.proof.runners.narrowing import (
    CannotNarrow,
    Command,
    Narrowed,
    Narrowing,
    Wanted,
    as_paths,
    refuse,
    under,
)
from sia.proof.runners.reported import Files, TestResult, not_passed, plain, result, worst
from sia.proof.runners.runner import (
    PASSED_FAILED,
    Asked,
    Runner,
    adding,
    closing,
)

_PRELOAD = Path(__file__).parents[1] / "injected" / "node_preload.cjs"
_PROGRAMS = {"node", "npx", "jest", "vitest", "mocha", "tsx"}
_FRAME = lazy_pattern(r"\s+at ")


def offer(home: str, files: Files, asked: Asked, *, junit: bool) -> str:
    """Put the script in `home`, and return the option that loads it. Empty where Node has no part."""
    if _PROGRAMS.isdisjoint(word.rpartition("/")[2] for word in files.words) and not files.named(
        "package.json"
    ):
        return ""
    Path(home).mkdir()
    script = Path(home, "preload.cjs")
    option = "--require " + json.dumps(str(script), ensure_ascii=False)
    script.write_bytes(_PRELOAD.read_bytes())
    wishes = {"option": option, "trial": asked.trial, "junit": junit, "only": _only(asked)}
    Path(home, "asked.json").write_bytes(json.dumps({**wishes, "record": asked.record}).encode())
    if asked.record:
        Path(home, "recorder.cjs").write_bytes(_PRELOAD.with_name("node_recorder.cjs").read_bytes())
        Path(home, "vitest_worker.cjs").write_bytes(b'require("./recorder.cjs").inVitest();\n')
    # Vite would take an `import` of the script for a module of the project.
    load = f"createRequire({json.dumps(str(script))})('./preload.cjs')"
    reporter = f"import {{ createRequire }} from 'node:module';\nexport default {load};\n"
    Path(home, "reporter.mjs").write_bytes(reporter.encode())
    return option


def _only(asked: Asked) -> list[list[str]]:
    """The names of each wanted test, outermost first. Empty when all have to run."""
    tests = [each for each in asked.only if _SCRIPT.search(each["file"] or ".js")]
    names = [[*each["suite"], each["name"]] for each in tests]
    is_named = all(each["file"] and each["id"] != each["file"] for each in tests)
    return names if is_named and len(json.dumps(names)) < 8_000 else []


def read(home: str, files: Files) -> list[TestResult]:
    tests = [test for path in sorted(Path(home).glob("*.jsonl")) for test in _recorded(path, files)]
    homes: dict[str, set[str | None]] = {}
    for test in tests:
        homes.setdefault(test["id"], set()).add(test["file"])
    # Node's ids have no file in them, so one id can stand for tests in two.
    return [test if len(homes[test["id"]]) == 1 else {**test, "file": None} for test in worst(tests)]


def _recorded(path: Path, files: Files) -> Iterator[TestResult]:
    for line in path.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        yield _result(record, files)


def _result(record: dict[str, Any], files: Files) -> TestResult:
    file = files.find(record["file"]) if record["file"] else None
    place = file or record["file"]
    *suite, name = names = [str(each) for each in record["names"]] or [place]
    id = " > ".join(names)
    if place and record["names"] and not record.get("bare"):
        id = f"{place}::{id}"
    if record["outcome"] != "failed":
        return result(id, name, suite, file, record["outcome"], flaky=bool(record.get("flaky")))
    text = plain(str(record.get("message") or ""))[:200_000]
    cause = "missing" if record.get("unloaded") else failure_causes.javascript_cause(text, files, file)
    said = [line for line in text.split("\n") if not _FRAME.match(line)]
    places = [f"at {own}:{line}" for own, line in failure_causes.javascript_frames(text, files)[:1]]
    return result(id, name, suite, file, "failed", "\n".join([*said, *places]), cause)


def besides(recorded: list[TestResult], others: list[TestResult]) -> list[TestResult]:
    """`others` without what the same runners said again through a reporter of the user's."""
    titles = {test["name"].strip() for test in recorded} | {test["file"] for test in recorded}
    titles |= {" ".join([*test["suite"], test["name"]]).strip() for test in recorded}
    # Mocha's TAP drops `#`.
    titles |= {title.replace("#", "") for title in titles if title}
    ran = {test["file"] for test in recorded}
    return [
        test for test in others if (test["file"] not in ran if test["file"] else test["name"] not in titles)
    ]


_SCRIPT = lazy_pattern(r"\.[cm]?[jt]sx?$")
_TITLE = r"""\(\s*+(["'`])((?:\\.|(?!\1).){1,500})\1"""
_TABLE = r"\.(?:each|for)(?:`[^`]*+`|\((?:[^()]|\([^()]*+\))*+\))"
_MARKED = lazy_pattern(rf"\b(?:test|it)(?:\.\w+)*?\.(?:todo|fails|failing)(?:\.\w+)*?(?:{_TABLE})?{_TITLE}")
_WITH_OPTION = lazy_pattern(rf"\b(?:test|it){_TITLE}\s*+,\s*+\{{[^{{}}]*\b(?:fails|todo): *true")
_PLAIN = lazy_pattern(rf"\b(?:test|it){_TITLE}")
_PLACEHOLDER = lazy_pattern(r"%[a-z#$]|\$\{[^}]*\}|\$[\w.]+")


def unmarked(tests: list[TestResult], files: Files) -> list[TestResult]:
    """Their reports do not show the mark, so it is looked up in the source."""
    titles = {file: _titles(file, files) for file in {test["file"] for test in tests}}
    return [
        not_passed(test, "It is marked as a todo or an expected failure.")
        if _is_marked(test, *titles[test["file"]])
        else test
        for test in tests
    ]


def _titles(file: str | None, files: Files) -> tuple[list[str], list[str]]:
    """Patterns for the marked titles, and the plain titles, in one file or else in all."""
    paths = (
        [file] if file else (path for path in files.every() if _SCRIPT.search(path) and files.is_test(path))
    )
    marked: list[str] = []
    plain: list[str] = []
    for text in (files.text(path) for path in paths if _SCRIPT.search(path)):
        text = re.sub(r"(?m)^[ \t]*//.*", "", text)
        found = [_text(title) for _, title in [*_MARKED.findall(text), *_WITH_OPTION.findall(text)]]
        marked += [".*".join(map(re.escape, _PLACEHOLDER.split(title, maxsplit=3))) for title in found]
        plain += [title for _, raw in _PLAIN.findall(text) if (title := _text(raw)) not in found]
    return marked, plain


def _text(literal: str) -> str:
    return re.sub(r"\\(.)", r"\1", literal)


def _is_marked(test: TestResult, marked: list[str], plain: list[str]) -> bool:
    # Jest's JUnit puts the titles of the `describe` blocks first, so the longest title that fits is the test's.
    name = test["name"]
    fitting = [title for title in marked if re.search(f"(?:^| ){title}$", name)]
    if not fitting:
        return False
    longest = max(len(title.replace("\\", "").replace(".*", "")) for title in fitting)
    return not any(len(title) > longest and f" {name}".endswith(f" {title}") for title in plain)


_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


def _narrow_jest(command: Command, wanted: Wanted) -> Narrowed:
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


def _narrow_vitest(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "--(?:changed|shard|dir|root)|-r|related|bench|watch")
    bare, named = command.without_paths(
        "--(?:run|silent|coverage|globals|passWithNoTests|typecheck)",
        "-[ct]|--(?:config|reporter|project|environment|outputFile|pool|exclude)",
    )
    files = _holding(named, wanted)
    quiet = [] if command.has("--passWithNoTests") else ["--passWithNoTests"]
    return Narrowed(bare.spelled(as_paths(files), quiet), files)


def _narrow_node(command: Command, wanted: Wanted) -> Narrowed:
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


def _narrow_mocha(command: Command, wanted: Wanted) -> Narrowed:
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
        or re.search(r"(?m)^(?:before|after)(?:Each)?\(", try_read(os.path.join(wanted.root, path)) or "")
    ]
    return Narrowed(bare.spelled(as_paths(setups)), files)


RUNNERS = [
    Runner(
        "jest",
        totals=[closing(r"Tests: +(?:\d+ \w+, )*\d+ total$")],
        broken=r"Test Suites: [1-9]\d* failed",
        narrowing=Narrowing("jest", _narrow_jest, in_scripts=True),
    ),
    Runner(
        "vitest",
        totals=[closing(r" +Tests  (?:\d+ [\w ]+\| )*\d+ [\w ]+\(\d+\)$")],
        broken=r" Test Files  [1-9]\d* failed",
        narrowing=Narrowing("vitest", _narrow_vitest, "run", in_scripts=True),
    ),
    Runner(
        "node",
        totals=[
            closing(
                r"[ℹ#] pass \d+\n[ℹ#] fail \d+",
                lambda lines: PASSED_FAILED(re.sub(r"(pass|fail) (\d+)", r"\2 \1ed", lines)),
            )
        ],
        broken=r"[ℹ#] cancelled [1-9]",
        narrowing=Narrowing("node", _narrow_node, in_scripts=True),
    ),
    Runner(
        "mocha",
        totals=[
            closing(
                r"  \d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*", adding(("passing",), ("failing",))
            )
        ],
        narrowing=Narrowing("mocha", _narrow_mocha, in_scripts=True),
    ),
]
