"""Go's runner, which is made to print the events of `go test -json`."""

from __future__ import annotations

import json
import os
import posixpath
import re
from typing import Any

from sia.base import system, text
from sia.base.lazy_pattern import lazy_pattern
from sia.code.imports.file_tree import parent
from sia.proof.runners import failure_causes
from sia.proof.runners.narrowing import CannotNarrow, Command, Narrowed, Narrowing, Wanted, is_under, refuse
from sia.proof.runners.reported import (
    UNFINISHED,
    Cause,
    Files,
    Outcome,
    Reading,
    TestResult,
    result,
    strongest,
    worst,
)
from sia.proof.runners.runner import (
    Asked,
    Count,
    Runner,
    without_words,
)

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "bench": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = lazy_pattern(r"\s*(?:=== [A-Z]+|--- [A-Z]+:|FAIL\b|PASS$|ok\s|exit status \d)")
# Before Go 1.24, a package that does not build is reported in plain text.
_NOT_BUILT = lazy_pattern(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
_FUNCTION = lazy_pattern(r"^func (\w+)\(", re.MULTILINE)

_GO_TEST = lazy_pattern(r"\n--- (PASS|FAIL|SKIP): ")
_GO_PACKAGE = lazy_pattern(r"\n(ok  |FAIL)\t\S+\t(?:[\d.]+s|\(cached\))(?!.*no tests to run)")
_Key = tuple[str, str]


def read(lines: list[str], files: Files) -> Reading:
    verdicts: list[tuple[_Key, Outcome]] = []
    output: dict[_Key, list[str]] = {}
    running: dict[_Key, None] = {}
    rest = []
    for line in lines:
        event = _event(line)
        if event is None:
            rest.append(line)
            continue
        key = (str(event.get("Package") or event.get("ImportPath") or ""), str(event.get("Test") or ""))
        action = event["Action"]
        if action in ("output", "build-output"):
            output.setdefault(key, []).append(str(event.get("Output", "")))
        elif action == "run":
            running[key] = None
        elif (
            action == "pass" and key[1] and "".join(output.get(key, [])[-1:]).startswith(f"ok  \t{key[0]}\t")
        ):
            # The process ended with exit code 0, and Go gives the package's verdict to the test that was running.
            output[key].pop()
        elif action in _OUTCOMES:
            running.pop(key, None)
            verdicts.append((key, _OUTCOMES[action]))
            output.setdefault(key, []).extend(output.get((str(event.get("FailedBuild")), ""), []))
    if len(rest) < len(lines):
        for found in filter(None, map(_NOT_BUILT.match, rest)):
            verdicts.append(((found[1], ""), "failed"))
            output.setdefault((found[1], ""), []).append(found[0])
    passed = {key[0] for key, outcome in verdicts if not key[1] and outcome == "passed"}
    # Benchmarks get no verdict of their own.
    for key in (key for key in running if key[0] not in passed):
        verdicts.append((key, "failed"))
        output.setdefault(key, []).insert(0, UNFINISHED + "\n")
    return Reading(worst(_results(verdicts, output, files)), rest)


def _event(line: str) -> dict[str, Any] | None:
    if not line.startswith("{") or '"Action"' not in line:
        return None
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event.get("Action"), str) and {"Package", "ImportPath"} & set(event) else None


def _results(
    verdicts: list[tuple[_Key, Outcome]], output: dict[_Key, list[str]], files: Files
) -> list[TestResult]:
    explained = {package for (package, test), outcome in verdicts if test and outcome == "failed"}
    places = {package: _place(package, files) for package in {key[0] for key, _ in verdicts}}
    causes = _causes([key for key, outcome in verdicts if outcome == "failed"], output, files)
    tests = []
    for (package, test), outcome in verdicts:
        folder, functions = places[package]
        message = "" if outcome == "passed" else _message(output.get((package, test), []))
        cause = causes.get((package, test), "error")
        if test:
            *suite, name = test.split("/")
            file = functions.get(test.partition("/")[0])
            tests.append(result(f"{folder}::{test}", name, suite, file, outcome, message, cause))
        elif outcome == "failed" and package not in explained:
            tests.append(result(folder, package, [], None, outcome, message or "The package failed.", cause))
    return tests


def _causes(failed: list[_Key], output: dict[_Key, list[str]], files: Files) -> dict[_Key, Cause]:
    """A test fails with its subtests, and Go prints a subtest's panic under the outermost test."""
    texts = {key: "".join(output.get(key, [])) for key in failed}
    causes: dict[_Key, Cause] = {}
    inner: dict[_Key, list[Cause]] = {}
    for key in sorted(texts, reverse=True):
        (package, test), text = key, texts[key]
        is_silent = not _message([text]).strip()
        outermost = texts.get((package, test.partition("/")[0]), "")
        causes[key] = failure_causes.go_cause(outermost if is_silent else text, files)
        if not test and re.search(r"\[(?:build|setup) failed\]", text):
            causes[key] = "missing"
        elif causes[key] == "assertion" and (not test or text.startswith(UNFINISHED)):
            causes[key] = "error"
        elif is_silent and key in inner:
            causes[key] = strongest(inner[key])
        inner.setdefault((package, test.rpartition("/")[0]), []).append(causes[key])
    return causes


def _message(output: list[str]) -> str:
    text = re.split(r"\ngoroutine \d+ \[", "".join(output), maxsplit=1)[0]
    return "\n".join(line for line in text.split("\n") if not _FRAMING.match(line))


def _place(package: str, files: Files) -> tuple[str, dict[str, str]]:
    """The package's folder and the file of each of its test functions."""
    modules = []
    for path in files.named("go.mod"):
        found = re.search(r'^module\s+"?([^\s"]+)', files.text(path), re.MULTILINE)
        if found and f"{package}/".startswith(f"{found[1]}/"):
            modules.append((found[1], path.removesuffix("go.mod")))
    if not modules:
        return package, {}
    module, base = max(modules, key=lambda pair: len(pair[0]))
    folder = (base + package[len(module) + 1 :]).strip("/")
    try:
        names = sorted(
            name for name in os.listdir(os.path.join(files.root, folder)) if name.endswith("_test.go")
        )
    except (OSError, ValueError):
        return package, {}
    paths = [f"{folder}/{name}".lstrip("/") for name in names]
    return folder or ".", {name: path for path in paths for name in _FUNCTION.findall(files.text(path))}


def _narrow(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "-C|-args")
    bare, named = command.without_paths(
        "-(?:json|v|race|short|cover|failfast)",
        "-(?:run|skip|count|timeout|tags|p|parallel|coverprofile|coverpkg)",
    )
    if not all(re.fullmatch(r"\.|\./[\w./-]*", each) for each in named):
        raise CannotNarrow("it names packages by their import path")

    def is_named(folder: str) -> bool:
        is_hidden = re.search(r"(?:^|/)(?:[._]|(?:vendor|testdata)(?:/|$))", folder)
        return any(
            not is_hidden and is_under(each.removesuffix("..."), folder)
            if each.endswith("/...")
            else posixpath.normpath(each) == (folder or ".")
            for each in named or ["."]
        )

    files = [path for path in wanted.ending("_test.go") if is_named(parent(path))]
    if any(wanted.home(path, "go.mod") for path in files):
        raise CannotNarrow("the tests are in another Go module")
    # With `/...` a package whose files a build tag leaves out is passed over, where naming it is an error.
    if any("//go:build" in (text.try_read(os.path.join(wanted.root, path)) or "") for path in files):
        raise CannotNarrow("the tests have build tags")
    return Narrowed(bare.spelled(sorted({f"./{parent(path)}" for path in files})), files)


def _adapt(words: list[str], asked: Asked) -> list[str]:
    added = [] if "-json" in words else ["-json"]
    if asked.trial:
        added, words = [*added, "-failfast=false"], without_words(words, "--?failfast(?:=.*)?")
    if (names := asked.names("_test.go")) and words == without_words(words, "--?run(?:=.*)?"):
        added.append(system.quote(f"-run=^({'|'.join(names)})$"))
    # `-C` has to come first.
    cut = 2 if words[:1] == ["-C"] else int("".join(words[:1]).startswith("-C="))
    return [*words[:cut], *added, *words[cut:]]


def _count(text: str) -> list[Count]:
    """Without `-v`, Go names only packages, so each counts as the one test it must at least have run."""
    packages, tests = _GO_PACKAGE.findall(text), _GO_TEST.findall(text)
    if not packages:
        return []
    ran = len(tests) - tests.count("SKIP")
    return [(ran if "=== RUN" in text else max(ran, len(packages)), packages.count("FAIL"))]


RUNNERS = [
    Runner(
        "go",
        launch=(r"(?:\S*/)?go +test", _adapt),
        read=read,
        rank=10,
        totals=[_count],
        none_ran=r"\?\s+\S+\s+\[no test files\]|ok\s.{1,500}\[no tests to run\]",
        broken=r"FAIL\t\S+ \[(?:build|setup) failed\]",
        narrowing=Narrowing("go", _narrow, "test", needs_subcommand=True),
    )
]
