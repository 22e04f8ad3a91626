"""Finding the tests of a finished change again, though they may since have been moved or renamed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from sia.proof.catalog import Catalog, Test, named
from sia.store.records import HeldTest


def held(test: Test) -> HeldTest | None:
    """None for a test that SIA knows only by its result."""
    return {"fingerprint": test.fingerprint, "assertions": test.assertions} if test.fingerprint else None


class Finder:
    def __init__(self, known: Catalog) -> None:
        self._known = known
        self._by_id = {test.id: test for test in known.tests}
        self._named = cache(lambda name: named(known, name))

    @cached_property
    def _alike(self) -> dict[str, list[Test]]:
        """By their code, and by their name within a file."""
        found: dict[str, list[Test]] = defaultdict(list)
        for test in (each for each in self._known.tests if each.fingerprint):
            found[test.fingerprint].append(test)
            found["::" + test.id.partition("::")[2]].append(test)
        return found

    def _one(self, name: str, was: HeldTest | None) -> list[Test]:
        # An earlier run still knows a test that has since left its file.
        if name in self._by_id and (was is None or self._by_id[name].fingerprint):
            return [self._by_id[name]]
        if "::" not in name:
            return self._named(name)
        same_name = self._alike.get("::" + name.partition("::")[2], [])
        same_code = self._alike.get(was["fingerprint"], []) if was else []
        both = [each for each in same_code if each in same_name]
        # Many specs begin at FR-001, so a name alone counts only in a file that is called the same.
        file = name.partition("::")[0].rpartition("/")[2]
        moved = [each for each in same_name if (each.path or "").rpartition("/")[2] == file]
        return (both or same_code)[:1] or moved * (len(moved) == 1)

    def find(self, tests: Mapping[str, HeldTest | None]) -> Iterator[tuple[str, list[Test]]]:
        """Each name with what it stands for today, which is nothing when the test is gone."""
        return ((name, self._one(name, was)) for name, was in tests.items())
