"""Every way in which one file of the project may load another: the index's imports, and what they leave out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypedDict

from sia.code import roles
from sia.code.facts import Import
from sia.code.graph import File, Graph
from sia.code.imports import rust
from sia.code.imports.file_tree import Tree, inside, parent
from sia.proof.reach import names, signs
from sia.proof.reach.disk import Disk
from sia.proof.reach.names import Name
from sia.proof.tree import is_source

# A file, or a group of files that are compiled together. A group's name starts with `/`.
Node = str

_STYLES = ("css", "scss", "less")
# What these name is not loaded by a test run, or the resolver follows it.
_INERT = (
    r"\.github/|.*\.egg-info/|(?:.*/)?(?:\.git\w+|\.\w+ignore|CODEOWNERS|MANIFEST\.in|PKG-INFO|\.pre-commit-config\.yaml"
    r"|[jt]sconfig[\w.]*\.json|\.?(?:eslint|prettier)(?:rc|\.config)[\w.]*)$"
)


class _Shown(TypedDict):
    """What the text of one file of code shows. It is kept by content, as finding it is most of the work."""

    has_tests: bool
    uses_framework: bool
    loads_anything: bool
    has_session_hooks: bool
    imports: list[Import]
    in_code: list[Name]
    in_strings: list[Name]


Memo = Callable[[str, str, Callable[[], _Shown]], _Shown]


def _shown(graph: Graph, path: str, family: str) -> _Shown:
    text, facts = graph.read(path) or "", graph.facts(path)
    uses_framework = signs.uses_framework(family, text)
    return {
        "has_tests": any(each.kind == "test" for each in facts.symbols),
        "uses_framework": uses_framework,
        "loads_anything": uses_framework or signs.loads_anything(family, text),
        "has_session_hooks": signs.has_session_hooks(path, text),
        "imports": list(facts.imports),
        "in_code": list(names.in_code(family, text)),
        "in_strings": list(names.in_strings(path, family, text, {each.module for each in facts.imports})),
    }


def closure(starts: Iterable[Node], following: Mapping[Node, set[Node]]) -> set[Node]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = following.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


class Web:
    """It holds plain data, so it outlives the index that it was read from."""

    def __init__(self, graph: Graph, memo: Memo) -> None:
        self.files = graph.files
        self.family = {
            path: signs.FAMILIES[file.language]
            for path, file in self.files.items()
            if file.language in signs.FAMILIES
        }
        self.users: dict[Node, set[Node]] = defaultdict(set)
        self.tests = {path for path in self.files if roles.is_test_file(path)}
        # The test files that hold tests, and so are more than named like one.
        self.plain_tests: set[str] = set()
        # For a file that something other than a test's own code may load, what says so.
        self.named_by: dict[str, str] = {}
        self._uses: dict[Node, set[Node]] = defaultdict(set)
        self._loaders = set(graph.unclear())
        self._frameworks: set[str] = set()
        self._answering: dict[Name, list[str]] = defaultdict(list)
        self._disk = Disk(graph)
        self._tree = Tree(self.files.keys(), graph.read, dict)
        for path, family in self.family.items():
            for name in names.of_file(path, family, self.files):
                self._answering[name].append(path)
        for edge in graph.edges():
            self._join(edge.source, [edge.target])
        for path in self.family:
            self._join_unimported(graph, path)
        self.imported = closure(self.tests, self._uses)
        blind = {test for test in self.tests if not self.imports_source(test)}
        said = {path: self._read(graph, memo, file) for path, file in self.files.items()}
        for path, named in said.items():
            if path in self.imported and path in self.family:
                self._join(path, named)
            else:
                for each in named - {path}:
                    self.named_by.setdefault(each, path)
        by_convention = {test for test in self.tests if self.family.get(test) in self._frameworks}
        self.loading_unseen = self.tests & (closure(self._loaders, self.users) | by_convention)
        # The tests that any edit to source can reach.
        self.exposed = self.loading_unseen | blind

    def loaded_by(self, starts: Iterable[Node]) -> list[str]:
        found = list(dict.fromkeys(starts))
        seen = set(found)
        for node in found:
            new = sorted(self._uses[node] - seen)
            seen.update(new)
            found += new
        return [node for node in found if node in self.files]

    def named(self, said: Iterable[Name]) -> set[str]:
        return {path for first, second in said for path in self._answering.get((first, second), ())}

    def _join(self, user: Node, used: Iterable[Node]) -> None:
        for each in used:
            self.users[each].add(user)
            self._uses[user].add(each)

    def imports_source(self, test: str) -> bool:
        """A test that imports none of the project's code gets at it some other way."""
        seen, pending = {test}, [test]
        while pending:
            node = pending.pop()
            if node in self.files and self.files[node].role != roles.TEST and self.files[node].lines > 1:
                return True
            new = self._uses[node] - seen
            seen |= new
            pending += new
        return False

    def _join_unimported(self, graph: Graph, path: str) -> None:
        family, folder, is_test = self.family[path], parent(path), path in self.tests
        if family == "go":
            group = f"/go tests {folder}" if path.endswith("_test.go") else f"/go {folder}"
            self._join(group, [path])
            self._join(path, [group, f"/go {folder}"])
        elif family == "java":
            group = f"/java {graph.facts(path).package}"
            self._join(group, [] if is_test else [path])
            self._join(path, [group])
        elif family == "rust":
            # A trait's implementation or a macro acts on its whole crate with no `use`.
            package = parent(self._tree.nearest(folder, "Cargo.toml") or "")
            group = f"/rust {package}"
            if group not in self.users:
                self._join(
                    group, (f"/rust {each}" for each in rust.visible_crates(self._tree, package).values())
                )
            self._join(group, [] if is_test and folder == inside(package, "tests") else [path])
            self._join(path, [group])
            if re.search(r"#\[[\w:]*test", self._tree.text(path)):
                self.tests.add(path)

    def _read(self, graph: Graph, memo: Memo, file: File) -> set[str]:
        """Note what a file's text shows, and give the files that it names."""
        path, family = file.path, self.family.get(file.path)
        is_foreign = family is None and (is_source(path) or file.language not in ("", *_STYLES))
        if is_foreign or (family and file.fault) or (family and file.role == roles.GENERATED):
            self._loaders.add(path)
        is_aside = file.role in ("", roles.DOC, roles.EXAMPLE) or re.match(_INERT, path)
        if is_aside and path not in self.imported:
            # It is not read, so a test that may come to it by a name or a second home is exposed.
            self._loaders.add(path)
            return set()
        if family is None:
            return self.named(names.in_settings(path, graph.read(path) or ""))
        shown: _Shown = memo(f"loading {path}", file.hash, lambda: _shown(graph, path, family))
        if shown["has_tests"] and roles.is_test_file(path):
            self.plain_tests.add(path)
        if shown["uses_framework"]:
            self._frameworks.add(family)
        if shown["loads_anything"]:
            self._loaders.add(path)
        for test in self.tests if shown["has_session_hooks"] else ():
            self._join(test, [path] if self.family.get(test) == family else [])
        self._join(path, self.named(shown["in_code"]))
        self._join_possible(graph, file, [*map(Import._make, shown["imports"])])
        return self.named(shown["in_strings"])

    def _join_possible(self, graph: Graph, file: File, imports: list[Import]) -> None:
        """An edge is an import's likeliest home, and is exact if any one import of that file is."""
        path, family = file.path, self.family[file.path]
        found = self._disk.unimported(path, family)
        found.update(*(self._disk.imported(path, family, each) for each in imports))
        self._join(path, found & self.files.keys())
        targets = (one for each in imports for one in graph.resolver.resolve(path, file.language, each))
        if any(each not in self.files for each in found) or any(each.guessed for each in targets):
            self._loaders.add(path)
