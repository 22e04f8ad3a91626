"""Which tests a change wrote, and which it found there."""

from functools import cached_property

from sia.changes.change import Change
from sia.changes.documents import ids
from sia.proof import catalog
from sia.proof.baseline import Baseline
from sia.proof.catalog import Test
from sia.proof.sources.shapes import SourceTest
from sia.proof.tree import Tree
from sia.proof.trials import base


class Ages:
    """An inherited test is as old as the place where it is written."""

    def __init__(self, tree: Tree, change: Change) -> None:
        self._tree, self._change = tree, change

    @cached_property
    def _files(self) -> dict[str, bytes | None] | None:
        found = base.of(self._tree, self._change)
        return None if isinstance(found, str) else found.files

    @cached_property
    def _before(self) -> dict[str, SourceTest]:
        """By id, the base's tests in the files that have changed since."""
        return {
            catalog.identity(path, test): test
            for path, old in (self._files or {}).items()
            if old and catalog.may_hold_tests(path)
            for test in catalog.read_old(self._tree, path, old)["tests"]
        }

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for test in self._before.values():
            found.setdefault(test["fingerprint"], []).append(test["label"])
        return found

    @property
    def is_known(self) -> bool:
        return self._files is not None

    def is_new(self, test: Test) -> bool:
        """Whether the base has it neither by id nor by fingerprint. False when that cannot be told."""
        path = test.written_in
        if self._files is None or path not in self._files:
            return False
        if not test.fingerprint:
            return self._files[path] is None
        return (test.origin or test.id) not in self._before and test.fingerprint not in self._labels

    def is_unchanged(self, test: Test) -> bool:
        """Whether the base has a test with the same code. False when that cannot be told."""
        if self._files is None or test.written_in is None:
            return False
        return test.written_in not in self._files or test.fingerprint in self._labels

    def was_there_at_the_start(self, test: Test) -> bool:
        """The base leaves out an abandoned change's work, and the start of this change does not."""
        baseline, path = Baseline.of(self._tree, self._change), test.written_in
        if baseline.touched is None or path is None:
            return False
        if path not in baseline.touched:
            return True
        then = baseline.text_at_start(path) or ""
        tests = catalog.read_old(self._tree, path, then.encode())["tests"]
        return any(each["fingerprint"] == test.fingerprint for each in tests)

    def named_it_before(self, test: Test, requirement: str) -> bool:
        """Whether the base's test has that id too, which is then an earlier change's."""
        old = self._before.get(test.origin or test.id)
        return old is not None and bool(ids.mentions(old["label"], [requirement]))

    def has_come_to_name(self, test: Test, requirement: str) -> bool:
        """For an unchanged test that names `requirement`, whether the change made it do so."""
        before = self._labels.get(test.fingerprint, []) if test.written_in in (self._files or {}) else []
        return bool(before) and not test.origin and not ids.mentions("\n".join(before), [requirement])
