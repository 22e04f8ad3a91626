"""Asking each repository of a workspace. One that cannot answer becomes a warning, and the rest go on."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

from sia.base import paths
from sia.base.errors import Refusal, SiaError
from sia.base.findings import warning
from sia.base.shapes import Finding
from sia.extras.workspaces import contracts, dependencies, members, outlines
from sia.extras.workspaces.outlines import Outline
from sia.extras.workspaces.shapes import Link
from sia.project import indexed
from sia.project.context import Context
from sia.retrieval.index import Index
from sia.store import layout

T = TypeVar("T")


class Visit:
    """`home` is the repository that the question was asked in, if it is one of them. That worktree stands for it."""

    def __init__(self, context: Context, name: str) -> None:
        self._context = context
        self.workspace = members.load(name)
        self._root = layout.find_root(layout.require_folder(context.start))
        self.home = members.name_of(self.workspace, self._root) if self._root else None
        if self.home and self._root:
            self.workspace.roots[self.home] = self._root
        self.findings: list[Finding] = []
        self.errors: list[SiaError] = []
        self.present: list[str] = []
        for each in self.workspace.roots:
            if each != self.home and (absence := members.absence(self.workspace, each)):
                self.findings.append(absence)
            else:
                self.present.append(each)

    def require_home(self) -> str:
        if self.home is None:
            root, name = layout.require_root(self._context.start), self.workspace.name
            fix = f"sia workspace add {name} {paths.quoted(root)}"
            raise Refusal.of("not-in-workspace", f"{root} is not in the workspace {name}.", fix)
        return self.home

    def context_of(self, name: str) -> Context:
        root = self.workspace.roots[name]
        return Context(root, root, self._context.tell, self._context.meter)

    def ask(self, name: str, work: Callable[[Context], T]) -> T | None:
        if name not in self.present:
            return None
        root = self.workspace.roots[name]
        try:
            return work(self.context_of(name))
        except SiaError as cause:
            self.errors.append(cause)
            reason, fix = cause.findings[0]["message"], f"In {root}: {cause.findings[0]['fix']}"
        except OSError as cause:
            reason, fix = str(cause.strerror or cause), f"Check the permissions of {cause.filename or root}."
        self.present.remove(name)
        self.findings.append(members.left_out(name, reason, fix))
        return None

    def each(self, work: Callable[[str, Context], T]) -> dict[str, T]:
        answers = {name: self.ask(name, partial(work, name)) for name in [*self.present]}
        return {name: answer for name, answer in answers.items() if answer is not None}

    def with_index(self, name: str, work: Callable[[Index], T]) -> T | None:
        return self.ask(name, lambda context: indexed.ask(context, lambda _, index: work(index)))

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        found = self.each(lambda _, context: indexed.ask(context, lambda _, index: outlines.of(index)))
        self.findings += [
            warning(
                "contract-unreadable",
                f"{path} of {name} gives no edges: {reason}.",
                "Correct the file's YAML or JSON.",
            )
            for name, outline in found.items()
            for path, reason in outline.damaged.items()
        ]
        return found

    @cached_property
    def links(self) -> list[Link]:
        needs = [*dependencies.needs(self.outlines)]

        def imports(name: str) -> list[Link] | None:
            wanted = [each for each in needs if each.link.used.repository == name]
            return self.with_index(
                name, lambda index: [*dependencies.imports(index.graph, wanted, self.outlines)]
            )

        found = [each.link for each in needs]
        found += [link for name in {each.used.repository for each in found} for link in imports(name) or ()]
        return sorted({*found, *contracts.links(contracts.survey(self.outlines))})
