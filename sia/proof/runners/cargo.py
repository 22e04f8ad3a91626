"""`cargo test` and nextest. Cargo prints a block for each test binary, and each is held against its own closing count."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from sia.base import manifests, system, text
from sia.base.lazy_pattern import lazy_pattern
from sia.code.imports.file_tree import parent, stem
from sia.proof.runners import failure_causes, report_paths
from sia.proof.runners.narrowing import CannotNarrow, Command, Narrowed, Narrowing, Wanted, refuse, under
from sia.proof.runners.reported import UNFINISHED, Files, Outcome, Reading, TestResult, held_to, result, worst
from sia.proof.runners.runner import (
    Asked,
    Runner,
    closing,
    without_words,
)

_TARGET = lazy_pattern(
    r" +(?:Running (?:unittests )?(.+\.rs) \((?:.*[/\\])?(\w+)-\w+(?:\.exe)?\)|Doc-tests (\S+))$"
)
_OPENING = lazy_pattern(r"running (\d{1,9}) tests?$")
_CLOSING = lazy_pattern(
    r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) m"
)
_TEST = lazy_pattern(
    r"test ([\w:#]+|.+? - .*?\(line \d+\))(?: - (?:should panic|compile(?: fail)?))? \.\.\. ?(.*)"
)
_DOC = lazy_pattern(r"(.+?) - (.*?) ?\(line \d+\)$")
_SECTION = lazy_pattern(r"---- (.+) stdout ----$")
_NOISE = lazy_pattern(r"note: run with|note: Some details|stack backtrace:|\s+\d+: |\s+at ")


class _Target(NamedTuple):
    """`path` is the crate's root file within its package. It is empty for doc tests."""

    path: str
    crate: str
    # Cargo runs a package's unit tests first, so this is the crate that last had some.
    after: str


def _untangled(lines: list[str]) -> Iterator[str]:
    """Behind a pipe, Cargo's own line can land in the middle of one that a test binary is writing."""
    begun = ""
    for line in lines:
        at = max(line.rfind("     Running "), line.rfind("   Doc-tests "))
        if at >= 0 and _TARGET.match(line[at:]):
            begun += line[:at]
            yield line[at:]
        else:
            yield begun + line
            begun = ""
    yield from filter(None, [begun])


def read(lines: list[str], files: Files) -> Reading:
    tests: list[TestResult] = []
    rest: list[str] = []
    # Behind a pipe, Cargo's line for the next binary can overtake this one's results.
    targets: list[_Target] = []
    block: list[str] = []
    planned, after = 0, ""
    for line in _untangled(lines):
        if target := _TARGET.match(line):
            path, crate = (target[1] or "").replace("\\", "/"), target[2] or target[3]
            after = crate if path.startswith("src/") else after
            targets.append(_Target(path, crate, after))
        elif (opening := _OPENING.match(line)) and not _is_quoted(block):
            tests += _binary(block, None, targets, files)
            block, planned = [line], int(opening[1])
        elif block and (closing := _CLOSING.match(line)) and sum(map(int, closing.groups())) == planned:
            tests += _binary(block, closing, targets, files)
            block = []
        elif block:
            block.append(line)
        else:
            rest.append(line)
    last = _binary(block, None, targets, files)
    return Reading(worst([*tests, *last]), rest if last else [*rest, *block])


def _is_quoted(block: list[str]) -> bool:
    """What follows the verdicts is the tests' own output."""
    return "failures:" in block or "successes:" in block


def _binary(
    block: list[str], closing: re.Match[str] | None, targets: list[_Target], files: Files
) -> list[TestResult]:
    verdicts = _verdicts(block, closing)
    if not closing and not (block and (verdicts or targets)):
        return []
    target = _take(targets, next(iter(verdicts), ""), files)
    sections = _sections(block)
    tests = [
        _result(title, outcome, _said(title, sections, block) if outcome == "failed" else [], target, files)
        for title, outcome in verdicts.items()
    ]
    failed = sum(test["outcome"] == "failed" for test in tests)
    if (int(closing[2]) > failed) if closing else not failed:
        name = target.crate if target else "cargo test"
        said = [closing.string] if closing else ["The test binary did not finish.", *block[-12:]]
        tests.append(
            result(
                name,
                name,
                [],
                None,
                "failed",
                "\n".join(said),
                failure_causes.rust_cause("\n".join(said), files),
            )
        )
    return held_to(tests, int(closing[1])) if closing else tests


def _verdicts(block: list[str], closing: re.Match[str] | None) -> dict[str, Outcome]:
    end = next((at for at, line in enumerate(block) if line in ("failures:", "successes:")), len(block))
    lists = [at for at, line in enumerate(block) if line == "failures:"]
    listed = {re.sub(r"\) - [a-z ]+$", ")", line.strip()) for line in block[lists[-1] :]} if lists else set()
    verdicts: dict[str, Outcome] = {}
    for found in filter(None, map(_TEST.match, block[:end])):
        title, word = found.groups()
        if title in listed or word == "FAILED" or (not closing and not word.startswith(("ok", "ignored"))):
            verdicts[title] = "failed"
        else:
            # With `--nocapture` a test's output comes before its verdict, so the list of failures decides.
            verdicts.setdefault(title, "skipped" if re.match("ignored(?:,|$)|bench:", word) else "passed")
    return verdicts


def _sections(block: list[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in block:
        if found := _SECTION.match(line):
            current = sections[re.sub(r"\) - [a-z ]+$", ")", found[1])] = []
        elif line == "failures:":
            current = []
        else:
            current.append(line)
    return sections


def _said(title: str, sections: dict[str, list[str]], block: list[str]) -> list[str]:
    if title in sections:
        return sections[title]
    start = next((at for at, line in enumerate(block) if f"thread '{title}'" in line), len(block))
    return block[start : start + 4]


def _take(targets: list[_Target], title: str, files: Files) -> _Target | None:
    """The first waiting target that has this test. One with its own harness prints no block."""
    fitting = (at for at, each in enumerate(targets) if not title or _has(each, title, files))
    at = next(fitting, 0)
    taken = targets[at] if targets else None
    del targets[: at + 1]
    return taken


def _has(target: _Target, title: str, files: Files) -> bool:
    if _DOC.match(title) or not target.path:
        return bool(_DOC.match(title)) and not target.path
    file = _file(title, target, files)
    return file is not None and _names(file, title, files)


def _names(file: str, title: str, files: Files) -> bool:
    return re.search(rf"\bfn {re.escape(title.rpartition('::')[2])}\b", files.text(file)) is not None


def _packages(crate: str, files: Files) -> list[str]:
    """The folder of each package, and only that of the one with this name if there is one."""
    manifests = files.named("Cargo.toml")
    name = re.compile(rf"""(?m)^\[(?:package|lib|\[bin\])\][^\[]*?^name *= *["']{re.escape(crate)}["']""")
    named = [path for path in manifests if name.search(files.text(path).replace("-", "_"))]
    return [posixpath.dirname(path) for path in named or manifests]


def _file(title: str, target: _Target | None, files: Files) -> str | None:
    *modules, _ = title.split("::")
    if target is None:
        found = [path for path in files.every() if path.endswith(".rs") and _names(path, title, files)]
    else:
        packages = _packages(target.crate if target.path.startswith("src/") else "", files)
        roots = (posixpath.join(package, target.path) for package in packages)
        found = [_module(root, modules, files) for root in roots if files.text(root)]
        found = [path for path in found if len(found) == 1 or _names(path, title, files)]
        if len(found) > 1:
            near = [
                posixpath.join(each, posixpath.dirname(target.path), "")
                for each in _packages(target.after, files)
            ]
            found = [path for path in found if path.startswith(tuple(near))]
    return found[0] if len(found) == 1 else None


def _module(root: str, modules: list[str], files: Files) -> str:
    for cut in range(len(modules), 0, -1):
        stem = posixpath.join(posixpath.dirname(root), *modules[:cut])
        for path in (f"{stem}.rs", f"{stem}/mod.rs"):
            if files.text(path):
                return path
    return root


def _result(
    title: str, outcome: Outcome, said: list[str], target: _Target | None, files: Files
) -> TestResult:
    if doc := _DOC.match(title):
        # The line is left out of the id, since any edit above the example moves it.
        inside = (posixpath.join(each, doc[1]) for each in _packages(target.crate if target else "", files))
        file = next((path for path in (doc[1], *inside) if files.text(path)), None)
        suite, name = [], f"{doc[2]} (doc)".strip()
        id = f"{file or doc[1]}::{name}"
    else:
        file = _file(title, target, files)
        *suite, name = title.split("::")
        id = "::".join(filter(None, [file or (target and target.crate), title]))
    if outcome != "failed":
        return result(id, name, suite, file, outcome)
    message = "\n".join(
        re.sub(r"^thread '.*' (?:\(\d+\) )?", "", line) for line in said if not _NOISE.match(line)
    )
    return result(
        id,
        name,
        suite,
        file,
        outcome,
        message or UNFINISHED,
        failure_causes.rust_cause("\n".join(said), files),
    )


def _narrow(command: Command, wanted: Wanted) -> Narrowed:
    simple = r"-q|--(?:workspace|all|quiet|locked|offline|frozen|release|all-features|no-fail-fast)"
    refuse(command, f"(?!(?:{simple})$).*")

    def manifest(folder: str) -> object:
        return manifests.load(
            "Cargo.toml", text.try_read(os.path.join(wanted.root, folder, "Cargo.toml")) or ""
        )

    files, top = wanted.ending(".rs"), manifest("")
    if manifests.field(top, "package") and not command.has("--workspace|--all"):
        files = [path for path in files if not wanted.home(path, "Cargo.toml")]
        is_plain = not manifests.field(top, "test") and manifests.field(top, "package", "autotests") is None
        if manifests.field(top, "workspace", "default-members") or not is_plain:
            raise CannotNarrow("Cargo.toml picks the tests")
        if any(parent(path) != "tests" for path in files):
            raise CannotNarrow("the tests of one crate are built as one")
        return Narrowed(command.spelled([word for path in files for word in ("--test", stem(path))]), files)
    members = manifests.field(top, "workspace", "members")
    homes = sorted({wanted.home(path, "Cargo.toml") for path in files})
    is_picked = any(manifests.field(top, "workspace", key) for key in ("default-members", "exclude"))
    listed = [str(each) for each in members] if isinstance(members, list) else []
    if (
        is_picked
        or not listed
        or any(home and (not under(listed, [home]) or wanted.home(home, "Cargo.toml")) for home in homes)
    ):
        raise CannotNarrow("SIA cannot tell which crates it tests")
    bare = command._replace(
        arguments=[word for word in command.arguments if word not in ("--workspace", "--all")]
    )
    crates = (str(manifests.field(manifest(home), "package", "name")) for home in homes)
    return Narrowed(bare.spelled([word for name in crates for word in ("-p", name)]), files)


def _adapt(words: list[str], asked: Asked) -> list[str]:
    added = ["--no-fail-fast"] if asked.trial and "--no-fail-fast" not in words else []
    names = [] if "--" in words else _wanted(asked)
    chosen = ["--", "--exact", *names] if names else []
    return [*added, *without_words(words, "-q|--quiet|--format=terse"), *chosen]


def _wanted(asked: Asked) -> list[str]:
    """Empty when all have to run, as for a doc test, whose name holds its line."""
    tests = (each for each in asked.only if (each["file"] or ".rs").endswith(".rs"))
    names = sorted({"::".join([*each["suite"], each["name"]]) for each in tests})
    return names if len(names) < 50 and all(re.fullmatch(r"[\w:]+", name) for name in names) else []


def _adapt_nextest(words: list[str], asked: Asked) -> list[str]:
    added = ["--tool-config-file", f"sia:{report_paths.REPORT}@nextest.toml"]
    if asked.trial and words == without_words(words, "--max-fail(?:=.*)?"):
        added, words = [*added, "--no-fail-fast"], without_words(words, "--(?:no-)?fail-fast|--n?ff")
    # Filters add to each other, so one more would not narrow.
    if words == without_words(words, "-E.*|--filter(?:set|-expr)(?:=.*)?"):
        added += [word for name in _wanted(asked) for word in ("-E", system.quote(f"test(={name})"))]
    return [*added, *words]


RUNNERS = [
    Runner(
        "cargo",
        launch=(r"(?:\S*/)?cargo(?: +\+\S+)?(?: +(?:-q|--quiet|--offline|--locked))* +test", _adapt),
        read=read,
        rank=20,
        totals=[closing(r"test result: \w+\. \d+ passed; \d+ failed;")],
        broken=r"error: (?:could not compile `|(?:doc)?test failed, to rerun)",
        narrowing=Narrowing("cargo", _narrow, "test", needs_subcommand=True),
    ),
    Runner(
        "nextest",
        launch=(report_paths.start(r"cargo(?: +\+\S+)? +nextest +r(?:un)?"), _adapt_nextest),
        totals=[closing(r" +Summary \[.{1,20}\] [\d/]+ tests? run: .*")],
    ),
]
