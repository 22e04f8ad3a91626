"""Tells `python_recorder` whose code is running: a test file's, a shared fixture's, or the whole session's."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

_SESSION = ""
_PLAIN_VALUES = (list, tuple, range, set, frozenset, dict, str)
_Wrapper = Generator[None, Any, None]
_outermost = pytest.hookimpl(hookwrapper=True, tryfirst=True)


class Crediting:
    def __init__(self, config: Any, recorder: Any, wishes: dict[str, str]) -> None:
        self.config, self.follows_hooks, self.is_starting = config, False, True
        self.recorder = recorder(wishes["root"], wishes["folder"], self._follow_hooks)
        # Each test file with the fixtures that it used, and each shared fixture with those that it asked for.
        self.tests: dict[str, set[str]] = {}
        self.needs: dict[str, set[str]] = {}
        self.gap = "was not run to its end"
        self.recorder.wake()
        config.add_cleanup(self._finish)

    def _follow_hooks(self) -> None:
        """Wakes the recorder for each hook that the project takes part in."""
        if self.follows_hooks or not self.recorder.profile:
            return
        self.follows_hooks = True

        def is_own(name: str, implementations: Any) -> bool:
            # The witness sees to the test's call, and needs the profile function free as it begins.
            if name in (
                "pytest_runtest_call",
                "pytest_runtest_protocol",
                "pytest_runtestloop",
                "pytest_cmdline_main",
            ):
                return False
            codes = (getattr(each.function, "__code__", None) for each in implementations)
            return any(code and self.recorder.place(code.co_filename) for code in codes)

        self.config.pluginmanager.add_hookcall_monitoring(
            lambda name, those, _: is_own(name, those) and self.recorder.wake(),
            lambda _, name, those, __: is_own(name, those) and self.recorder.sleep(),
        )

    def _switch(self, node: Any) -> str:
        path = str(getattr(node, "path", None) or node.fspath)
        place: str = self.recorder.place(path)
        self.recorder.switch(place)
        return place

    def _awake(self, is_needed: bool = True) -> _Wrapper:
        if is_needed:
            self.recorder.wake()
        yield
        if is_needed:
            self.recorder.sleep()

    @_outermost
    def pytest_collection(self) -> _Wrapper:
        if self.is_starting:
            self.is_starting = False
            self.recorder.sleep()
        yield
        self.recorder.switch(_SESSION)

    @_outermost
    def pytest_make_collect_report(self, collector: Any) -> _Wrapper:
        if os.path.isfile(getattr(collector, "path", None) or collector.fspath):
            self.tests.setdefault(self._switch(collector), set())
        else:
            self.recorder.switch(_SESSION)
        # Another kind of collector may be the project's own.
        yield from self._awake(not type(collector).__module__.startswith("_pytest."))

    @_outermost
    def pytest_generate_tests(self, metafunc: Any) -> _Wrapper:
        marks = list(metafunc.definition.iter_markers("parametrize"))
        given = [each for mark in marks for each in (*mark.args, *mark.kwargs.values())]
        is_plain = all(each is None or isinstance(each, (*_PLAIN_VALUES, bool)) for each in given)
        has_own = any(hasattr(each, "pytest_generate_tests") for each in (metafunc.module, metafunc.cls))
        yield from self._awake(has_own or not is_plain)

    @_outermost
    def pytest_collection_modifyitems(self) -> _Wrapper:
        self.recorder.switch(_SESSION)
        yield

    @_outermost
    def pytest_runtest_protocol(self, item: Any) -> _Wrapper:
        self.tests.setdefault(self._switch(item), set()).update(getattr(item, "fixturenames", ()))
        yield

    @_outermost
    def pytest_runtest_setup(self, item: Any) -> _Wrapper:
        # Besides fixtures, a plain test's set-up runs only the conditions of its marks that are given as text.
        marks = (mark for mark in item.iter_markers() if mark.name in ("skipif", "xfail"))
        given = (each for mark in marks for each in (*mark.args, mark.kwargs.get("condition")))
        yield from self._awake(
            type(item) is not pytest.Function or any(isinstance(each, str) for each in given)
        )

    @_outermost
    def pytest_runtest_teardown(self, item: Any) -> _Wrapper:
        # These include what `getfixturevalue` gave.
        asked = getattr(getattr(item, "_request", None), "_fixture_defs", ())
        self.tests.setdefault(self.recorder.entered.get("file", _SESSION), set()).update(asked)
        yield from self._awake()

    @_outermost
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> _Wrapper:
        if fixturedef.scope not in ("session", "package"):
            yield from self._awake(
                getattr(fixturedef.func, "__name__", "") != "get_direct_param_fixture_func"
            )
            return
        name, recorder = fixturedef.argname, self.recorder
        # Finalizers run last to first, so these two enclose its teardown.
        fixturedef.addfinalizer(lambda: recorder.leave(fixturedef))
        recorder.enter(fixturedef, name)
        yield
        recorder.leave(fixturedef)
        fixturedef.addfinalizer(lambda: recorder.enter(fixturedef, name))
        self.needs.setdefault(name, set()).update(getattr(request, "_fixture_defs", ()))

    @_outermost
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> _Wrapper:
        self.recorder.switch(_SESSION)
        if exitstatus in (0, 1, 5) and not session.shouldstop and not session.shouldfail:
            self.gap = ""
        yield

    def _finish(self) -> None:
        self.tests.pop(_SESSION, None)
        for used in self.tests.values():
            while more := {each for name in used for each in self.needs.get(name, ())} - used:
                used |= more
        self.recorder.finish(self.tests, self.gap)
