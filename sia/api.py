"""`sia.Project`: the public Python API, over the same commands as the command line."""

import os
from collections.abc import Sequence
from typing import Any, cast

from sia.commands.common.registry import commands
from sia.context.packet_types import Advanced, Packet
from sia.project.caller import Context
from sia.project.check_runs import RunReport
from sia.project.ci_check import Verdict
from sia.project.status_types import Status
from sia.project.task_actions import TaskMark
from sia.project.traceability import Trace
from sia.rules.rule_types import Preflight
from sia.store.records import Mode

StrPath = str | os.PathLike[str]


class Project:
    """A project, found at or above `root`. Each method returns what its command prints as JSON.

    A refusal raises `sia.Refusal`, and a damaged store `sia.StoreFault`. Nothing is printed.
    """

    def __init__(self, root: StrPath = ".") -> None:
        self._root = os.path.abspath(root)

    def _call(self, name: str, /, **arguments: Any) -> Any:
        return commands(name.split()[0])[name].invoke(Context(self._root, self._root), **arguments)

    def init(self, *, mode: Mode | None = None, check: str | None = None, force: bool = False) -> Status:
        return cast(Status, self._call("init", mode=mode, check=check, force=force))

    def start_change(self, name: str, intent: str | None = None, *, quick: bool = False) -> Packet:
        return cast(Packet, self._call("change start", name=name, intent=intent, quick=quick))

    def status(self) -> Status:
        return cast(Status, self._call("status"))

    def next(self) -> Packet:
        return cast(Packet, self._call("next"))

    def advance(
        self, evidence: StrPath | Sequence[StrPath] | None = None, *, skip: str | None = None
    ) -> Packet:
        several = [evidence] if isinstance(evidence, str | os.PathLike) else evidence or ()
        return cast(Packet, self._call("advance", paths=[os.fspath(path) for path in several], skip=skip))

    def advance_all(self) -> Advanced:
        return cast(Advanced, self._call("advance", everything=True))

    def amend(self) -> Packet:
        return cast(Packet, self._call("amend"))

    def task_done(self, task: str) -> TaskMark:
        return cast(TaskMark, self._call("task done", task=task))

    def preflight(
        self,
        scope: Sequence[str] = (),
        *,
        command: str | None = None,
        acknowledge: Sequence[str] = (),
        read: Sequence[str] = (),
    ) -> Preflight:
        scopes, reads = ([each] if isinstance(each, str) else list(each) for each in (scope, read))
        return cast(
            Preflight,
            self._call("preflight", scope=scopes, command=command, acknowledge=list(acknowledge), read=reads),
        )

    def run(self, check: str | None = None, *, changed: bool = False, base: str | None = None) -> RunReport:
        return cast(RunReport, self._call("run", check=check, changed=changed, base=base))

    def trace(self) -> Trace:
        return cast(Trace, self._call("trace"))

    def check(self, *, rerun: bool = False, strict: bool = False, base: str | None = None) -> Verdict:
        return cast(Verdict, self._call("check", rerun=rerun, strict=strict, base=base))
