"""Which of pytest's fixtures a parameter asks for."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.code.bindings import NOT_OURS, Bound
from sia.code.imports.python import loaded_before
from sia.code.inference.members import Member
from sia.code.inference.syntax import Place, decorator_names, decorators, kinds
from sia.code.inference.variables import Variable

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference

_PYTESTS_OWN = kinds(
    """cache capfd capfdbinary caplog capsys capsysbinary monkeypatch pytestconfig pytester recwarn request testdir
    tmp_path tmp_path_factory tmpdir tmpdir_factory"""
)


def is_fixture(function: Place) -> bool:
    return "fixture" in decorator_names(function)


def _is_asked(parameter: Variable) -> bool:
    function, name = parameter.function, parameter.name.text
    called = function.field("name") if function and function.source.is_python else None
    if not function or not called or parameter.holder.field("value") or parameter.steps:
        return False
    marks = decorators(function) + decorators(function.parent.parent)
    if any(
        re.search(rf"parametrize\(\s*(?:[\[(][^\])]*|[\"'][\w, ]*)\b{name}\b", each.text) for each in marks
    ):
        return False
    return called.text.startswith("test") or is_fixture(function)


def _renamed(inference: Inference, path: str, name: str) -> list[Bound]:
    """By `@pytest.fixture(name=...)`."""
    pattern = rf"""(?s)fixture\([^()]*\bname=["']{name}["'].*?\bdef (\w+)"""
    found = re.search(pattern, inference.bindings.text(path))
    return inference.bindings.exported(path, found[1]) if found else []


def fixture_for(inference: Inference, parameter: Variable) -> Member | None:
    """The nearest: in its class, its file, a conftest.py above it, or else a plugin of the project's."""
    if not _is_asked(parameter):
        return None
    bindings, members = inference.bindings, inference.members
    name, path = parameter.name.text, parameter.name.source.path

    def fixtures(found: list[Member]) -> list[Member]:
        return [
            member
            for member in found
            if any(each.holder != parameter.function and is_fixture(each.holder) for each in member.variables)
        ]

    if found := fixtures(
        [one for each in members.enclosing(parameter.name) for one in members.of(each, name)]
    ):
        return found[0]
    for home in (path, *(each for each in loaded_before(path) if each.endswith("conftest.py"))):
        bounds = _renamed(inference, home, name) or bindings.exported(home, name)
        if found := fixtures([*map(members.of_bound, bounds)]):
            return found[0]
    if name in _PYTESTS_OWN:
        return Member(NOT_OURS)
    anywhere = (
        Bound(*each, True) for each in bindings.graph.definitions(name) if each.symbol.kind == "function"
    )
    found = fixtures([members.of_bound(each) for each in anywhere if not each.path.endswith("conftest.py")])
    return found[0] if len(found) == 1 else None
