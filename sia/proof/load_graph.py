"""Every way in which one file of the project may load another: the index's imports, and what they leave out."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypedDict

from sia.base import paths, spelling
from sia.code import roles
from sia.code.facts import Import
from sia.code.graph import File, Graph
from sia.code.imports import node_configs, python, rust
from sia.code.imports.file_tree import Tree, base_name, inside, parent, upwards
from sia.proof import load_signs
from sia.proof.load_signs import Name
from sia.proof.working_tree import is_source

_CODE = {
    "python": r"([^.]+)(?:\.py[xc]?|(?:\.[\w-]+)?\.(?:so|pyd))",
    "javascript": r"(.+)(?<!\.d)\.(?:[cm]?[jt]sx?|vue|svelte|node|wasm)",
    "go": r"([^._].*)\.go",
    "java": r"(.+)\.(?:java|kt|scala|groovy)",
    "rust": r"(.+)\.rs",
}


class Disk:
    """The code on disk where an import may lead. Files that git ignores come and go unseen by the index."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._root = paths.real(graph.root)
        self._entries = cache(self._list)
        self._code = cache(self._list_code)
        self._unindexed = cache(self._list_unindexed)
        self._found: dict[tuple[str, str, str, str], set[str]] = {}

    def _list(self, folder: str) -> set[str]:
        if (
            folder
            and not folder.startswith(("/", ".."))
            and base_name(folder) not in self._entries(parent(folder))
        ):
            return set()
        try:
            place = os.path.join(self._root, folder)
            return {spelling.composed(place, name) for name in os.listdir(place)}
        except (OSError, ValueError):
            return set()

    def _list_code(self, folder: str, family: str) -> dict[str, set[str]]:
        """The folder's code under each name that an import may call it."""
        found: dict[str, set[str]] = defaultdict(set)
        for entry in self._entries(folder):
            if named := re.fullmatch(_CODE[family], entry):
                found[named[1]].add(inside(folder, entry))
                found[entry].add(inside(folder, entry))
        return found

    def _list_unindexed(self, folder: str, family: str) -> set[str]:
        groups = self._code(folder, family).values()
        return {each for group in groups for each in group if each not in self._graph.files}

    def _at(self, place: str, family: str) -> set[str]:
        folder, _, name = place.rpartition("/")
        if name == "package.json" and name in self._entries(folder):
            # The resolver has followed one that the index holds.
            return set() if place in self._graph.files else {place}
        return self._code(folder, family).get(name, set())

    def unimported(self, path: str, family: str) -> set[str]:
        """What the index lacks of the code that is loaded or compiled with a file."""
        if family == "python":
            groups = [self._at(each, family) for each in python.loaded_before(path)]
        else:
            groups = [self._unindexed(parent(path), family)] if family in ("go", "java") else []
        return {each for group in groups for each in group if each not in self._graph.files}

    def imported(self, path: str, family: str, statement: Import) -> set[str]:
        """Every file that the import may load. One that the index lacks may itself load anything."""
        key = (parent(path), family, statement.module, "" if family == "javascript" else statement.name)
        if key not in self._found:
            places = self._graph.resolver.places(path, self._graph.files[path].language, statement)
            found = {each for place in places for each in self._at(place, family)}
            if statement.name == "*" and family != "javascript":
                found.update(*(self._unindexed(place, family) for place in places))
            links = self._links(parent(path), statement.module, places) if family == "javascript" else ()
            self._found[key] = found.union(links)
        return self._found[key]

    def _links(self, folder: str, specifier: str, places: set[str]) -> Iterator[str]:
        """An installed package that is a link back into the project, to where the resolver did not look."""
        name = node_configs.split_specifier(specifier)[0]
        for above in upwards(folder) if name and not name.startswith(".") else ():
            link = inside(above, f"node_modules/{name}")
            if base_name(link) in self._entries(parent(link)):
                real = paths.real(os.path.join(self._root, link))
                target = f"{real}{os.sep}".removeprefix(f"{self._root}{os.sep}")
                if not os.path.isabs(target) and "node_modules" not in target.split(os.sep):
                    target = target.replace(os.sep, "/")
                    is_followed = f"{target}package.json" in self._graph.files and any(
                        each.startswith(target) for each in places
                    )
                    yield from () if is_followed else (link,)
                return


# A file, or a group of files that are compiled together. A group's name starts with `/`.
Node = str

_STYLES = ("css", "scss", "less")
# What these name is not loaded by a test run, or the resolver follows it.
_INERT = (
    r"\.github/|.*\.egg-info/|(?:.*/)?(?:\.git\w+|\.\w+ignore|CODEOWNERS|MANIFEST\.in|PKG-INFO|\.(?:pre-commit-config|readthedocs)\.ya?ml"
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
    uses_framework = load_signs.uses_framework(family, text)
    return {
        "has_tests": any(each.kind == "test" for each in facts.symbols),
        "uses_framework": uses_framework,
        "loads_anything": uses_framework or load_signs.loads_anything(family, text),
        "has_session_hooks": load_signs.has_session_hooks(path, text),
        "imports": list(facts.imports),
        "in_code": list(load_signs.names_in_code(family, text)),
        "in_strings": list(
            load_signs.names_in_strings(path, family, text, {each.module for each in facts.imports})
        ),
    }


def _is_in_example(path: str) -> bool:
    return roles.role(inside(parent(path), "main.py"), True) == roles.EXAMPLE


def closure(starts: Iterable[Node], following: Mapping[Node, set[Node]]) -> set[Node]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = following.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


class LoadGraph:
    """It holds plain data, so it outlives the index that it was read from."""

    def __init__(self, graph: Graph, memo: Memo) -> None:
        self.files = graph.files
        self.family = {
            path: load_signs.FAMILIES[file.language]
            for path, file in self.files.items()
            if file.language in load_signs.FAMILIES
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
            for name in load_signs.names_of_file(path, family, self.files):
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
                # An example's own settings say how to run the example.
                for each in (
                    () if _is_in_example(path) and not self._has_tests_beside(path) else named - {path}
                ):
                    self.named_by.setdefault(each, path)
        by_convention = {test for test in self.tests if self.family.get(test) in self._frameworks}
        self.loading_unseen = self.tests & (closure(self._loaders, self.users) | by_convention)
        # The tests that any edit to source can reach.
        self.exposed = self.loading_unseen | blind

    def _has_tests_beside(self, path: str) -> bool:
        return any(test.startswith(f"{parent(path)}/") for test in self.tests)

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
            return self.named(load_signs.names_in_settings(path, graph.read(path) or ""))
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
