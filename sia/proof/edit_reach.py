"""The one decision that both expiry and `sia run --changed` rest on: which tests some edits can reach.

Today's imports are enough. On any chain of imports that led from a test to an edited file, the files before the
first edited one are as they were, so the chain still leads that far. What could bend an unedited file's imports,
such as a manifest or a file that came or went, is unclear.

A proof expires by the imports alone. What a run recorded lets `--changed` leave out more test files, but state that
they share can only be guessed at, so it leaves out none that holds a requirement whose proof the edits expire.

Reach can be wrong, so the gate always runs the whole check.
"""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sia.base import text
from sia.base.findings import some
from sia.code import roles
from sia.proof import load_signs
from sia.proof.working_tree import is_source

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

    from sia.proof.body_edits import BodyEdits
    from sia.proof.load_graph import LoadGraph
    from sia.proof.run_records import Receipt
    from sia.proof.working_tree import Tree

_UNFOLLOWED = "is not code whose imports SIA can follow"


class Reach(NamedTuple):
    changed: Sequence[str]
    # Each edit that may reach any test, with why.
    unclear: Mapping[str, str]
    # Every test file, with the edits that can reach it. Empty when an edit is unclear.
    tests: Mapping[str, Sequence[str]]
    # Why each test file that is reached is.
    reasons: Mapping[str, str] = {}

    def of(self, path: str | None) -> Sequence[str]:
        """The edits that can reach the tests in a file. For one that is not known as a test file, all can."""
        return list(self.unclear) or self.tests.get(path or "", self.changed)


class Edits:
    """Opens the index once, and only for edits that their names alone do not settle."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _web(self) -> LoadGraph:
        from sia.proof.load_graph import LoadGraph
        from sia.search.index import Index

        store = self._tree.store
        return Index.of(store).use(lambda index: LoadGraph(index.graph, store.log.memo))

    def loaded_by(self, tests: Iterable[str]) -> list[str]:
        """The files that these tests import, directly or not, the nearest first."""
        return self._web.loaded_by(tests)

    def may_run_source(self, test: str) -> bool:
        """False when a test file imports none of the project's source and has no other way to it."""
        web = self._web
        if test not in web.family or web.imports_source(test) or test in web.loading_unseen:
            return True
        texts = (text.try_read(os.path.join(self._tree.store.root, path)) for path in web.loaded_by([test]))
        return any(load_signs.reaches_out(each or "") for each in texts)

    def may_leave_the_process(self, test: str) -> bool:
        """Whether the file's own text starts a program, talks to a server or reads a file."""
        own, family = (
            text.try_read(os.path.join(self._tree.store.root, test)) or "",
            self._web.family.get(test),
        )
        return family is None or load_signs.loads_anything(family, own) or load_signs.reaches_out(own)

    @property
    def tests(self) -> set[str]:
        return self._web.tests

    @cached_property
    def _holding(self) -> set[str]:
        """The test files that hold a living requirement, or one of an open change."""
        from sia.changes import living, lookup
        from sia.changes.plan import Plan
        from sia.proof import catalog, links, living_proof, runs
        from sia.proof.baseline import Baseline

        tree, store = self._tree, self._tree.store
        loaded = (lookup.load(store, each["id"]) for each in lookup.still_open(store))
        changes = [each for each in loaded if each and each.requirements]
        if not changes and not living.standing(store):
            return set()
        standings = runs.standings(tree, every=True)
        known = catalog.build(tree, [run for each in standings for run in (*each.parts, each)])
        held = {name for each in living_proof.judged(tree, standings) for name in each.row["tests"]}
        tests = [test for test in known.tests if test.id in held]
        for change in changes:
            linked = links.find(Baseline.of(tree, change), change, Plan(store, change), known)
            tests += [link.test for own in linked.values() for link in own]
        return {test.path or "" for test in tests} | {name.partition("::")[0] for name in held}

    def reach(
        self, changed: Sequence[str], added: Collection[str], command: str, run: Receipt | None = None
    ) -> Reach:
        """With `run`, the one that the edits came after, it is for choosing what to run, and not for expiry."""
        content = self._tree.content
        unclear = {
            path: _UNFOLLOWED if path in content else "was deleted or renamed"
            for path in changed
            if path not in content or not is_source(path)
        }
        if unclear or not changed:
            return Reach(changed, unclear, {})
        from sia.proof.body_edits import BodyEdits
        from sia.proof.load_graph import closure

        web = self._web
        in_command = web.named(load_signs.names_in_settings("", command)) - web.tests
        record = BodyEdits(self._tree, run, command)
        tests: dict[str, list[str]] = {test: [] for test in web.tests | record.tests}
        importing: set[str] = set()
        reasons: dict[str, str] = {}
        for path in changed:
            users = closure([path], web.users) & web.files.keys()
            doubts = (
                *_of_file(web, path, content[path], path in added),
                *_of_users(web, path, users, in_command),
            )
            reached = set(tests) if doubts else _reached(web, path, users) | (record.tests - web.tests)
            recorded = None if path in web.tests else _by_record(web, record, path, users, in_command)
            if recorded is not None:
                expired = (reached & record.known).difference(recorded)
                expired = expired and expired & self._holding
                reached = {*recorded, *expired, *(reached - record.known)}
                why = f"it holds a requirement whose proof {path} expires"
                reasons = dict.fromkeys(expired, why) | recorded | reasons
            elif doubts:
                return Reach(changed, {path: doubts[0]}, {})
            for test in reached:
                tests[test].append(path)
            importing |= users & web.tests
        for test, causes in tests.items():
            if causes and test not in reasons:
                how = "{} can reach it" if test in importing else "it may load {} with no import"
                reasons[test] = how.format(some(causes, 3))
        return Reach(changed, {}, tests, reasons)


def _by_record(
    web: LoadGraph, record: BodyEdits, path: str, users: set[str], in_command: set[str]
) -> dict[str, str] | None:
    """The test files that an edit inside function bodies reaches, each with why. None when the record cannot say."""
    from sia.proof.load_graph import closure

    def reaching(keeper: str) -> set[str]:
        if keeper not in web.family:
            return web.tests | record.tests
        its_users = closure([keeper], web.users) & web.files.keys()
        is_unclear = keeper not in web.imported or any(_of_users(web, keeper, its_users, in_command))
        return (web.tests if is_unclear else _reached(web, keeper, its_users)) | (record.tests - web.tests)

    found = record.reached(path, users & web.tests, reaching)
    if found is None or any(_of_users(web, path, record.unwatched(path, users), in_command)):
        return None
    # A test file that imports another shares what that one worked out as it was loaded.
    sharing = closure(found.keys() & web.tests, web.users) & web.tests
    return dict.fromkeys(sharing, f"it loads a test file that {path} can reach") | found


def _reached(web: LoadGraph, path: str, users: set[str]) -> set[str]:
    if path in web.plain_tests:
        return web.tests & users
    # Bindings and builds join one language to another with no import that SIA can follow.
    foreign = {test for test in web.tests if web.family.get(test) != web.family[path]}
    return (web.tests & users) | web.exposed | foreign


def _may_shadow(web: LoadGraph, path: str) -> bool:
    folder, slash, name = path.rpartition("/")
    stem = name.partition(".")[0]
    is_top_level = web.family[path] == "python" and f"{folder}{slash}__init__.py" not in web.files
    if path in web.plain_tests:
        # Outside a package, two test files of one name are one module.
        return is_top_level and any(f"/{each}".endswith(f"/{name}") and each != path for each in web.tests)
    twins = (f"{folder}{slash}{stem}.", f"{folder}{slash}{stem}/")
    return (
        is_top_level
        or stem in ("__init__", "conftest", "index", "mod", "lib", "main", "build")
        or any(each.startswith(twins) and each != path and each not in web.tests for each in web.files)
    )


def _of_file(web: LoadGraph, path: str, content: str, is_new: bool) -> Iterator[str]:
    file = web.files.get(path)
    if file is None or path not in web.family:
        yield _UNFOLLOWED
    elif file.fault:
        yield "has syntax errors" if file.fault == "syntax-errors" else "could not be parsed"
    elif file.hash != content:
        yield "changed while it was being read"
    elif path not in web.imported:
        yield "is imported by no test, so something unknown may load it"
    elif is_new and _may_shadow(web, path):
        yield "is new, and may be loaded in place of something else"


def _of_users(web: LoadGraph, path: str, users: set[str], in_command: set[str]) -> Iterator[str]:
    for user in sorted(users, key=lambda user: (user != path, user)):
        subject = "is" if user == path else f"is used by {user}, which is"
        if load_signs.is_loaded_by_name(user):
            yield f"{subject} loaded by a tool"
        elif user in web.named_by:
            yield f"{subject} named in {web.named_by[user]}"
        elif user in in_command:
            yield f"{subject} named in the check's command"
        elif user not in web.imported and web.files[user].role == roles.TEST:
            yield f"{subject} among the tests and imported by none"
