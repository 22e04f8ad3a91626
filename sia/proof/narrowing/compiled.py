"""Narrowing Go, Cargo, Maven and Gradle."""

import os
import posixpath
import re

from sia.base import manifests, text
from sia.code.imports.file_tree import parent, stem
from sia.proof.narrowing.commands import CannotNarrow, Command
from sia.proof.narrowing.wanted import Narrowed, Wanted, is_under, refuse, under


def go(command: Command, wanted: Wanted) -> Narrowed:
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


def cargo(command: Command, wanted: Wanted) -> Narrowed:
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


def _classes(command: Command, wanted: Wanted, tasks: str) -> list[str]:
    refuse(
        command,
        rf"(?!(?:{tasks}|-[Bqo]|-ntp|--(?:batch-mode|offline|no-build-cache|no-daemon|console=\w+))$).*",
    )
    files = [path for path in wanted.files if "/src/test/" in f"/{path}"]
    if "test" not in command.values or not all(path.endswith(".java") for path in files):
        raise CannotNarrow("it runs more than Java's unit tests")
    return files


def maven(command: Command, wanted: Wanted) -> Narrowed:
    # `-Dtest` takes the place of Surefire's own choice of classes.
    if re.search(r"<(?:includes|excludes|test|suiteXmlFiles)(?:File)?>", wanted.read(r"pom\.xml")):
        raise CannotNarrow("pom.xml may pick the tests")
    found = _classes(command, wanted, "clean|test")
    files = [path for path in found if re.fullmatch(r"Test.*|.*(?:Tests?|TestCase)", stem(path))]
    last = ["-Dtest=" + ",".join(map(stem, files)), "-Dsurefire.failIfNoSpecifiedTests=false"]
    return Narrowed(command.spelled(last=last), files)


def gradle(command: Command, wanted: Wanted) -> Narrowed:
    if re.search(r"\b(?:in|ex)clude", wanted.read(r"(?:settings|build)\.gradle(?:\.kts)?")):
        raise CannotNarrow("Gradle fails a project in which no test matches")
    files = _classes(command, wanted, "clean|cleanTest|test")
    cut = command.values.index("test") + 1
    split = command._replace(
        head=[*command.head, *command.arguments[:cut]], arguments=command.arguments[cut:]
    )
    return Narrowed(split.spelled([word for path in files for word in ("--tests", f"{stem(path)}*")]), files)
