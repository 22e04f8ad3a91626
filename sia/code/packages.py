"""The project's packages as its manifests describe them, and which of them depend on one another."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sia.base import manifests
from sia.code.imports.file_tree import base_name, closest, parent


class Package(NamedTuple):
    # The folder's name when no manifest gives one, and `.` for the project's root.
    name: str
    folder: str
    manifest: str
    ecosystem: str
    dependencies: tuple[str, ...]


# From a manifest's file name and text to its package's name, if it gives one.
_Naming = Callable[[str, str], object]


def _keyed(*places: str) -> _Naming:
    def name(file_name: str, text: str) -> object:
        data = manifests.load(file_name, text)
        return next(filter(None, (manifests.field(data, *place.split(".")) for place in places)), None)

    return name


def _matched(pattern: str) -> _Naming:
    return lambda _, text: found[1] if (found := re.search(pattern, text)) else None


def _file_stem(file_name: str, text: str) -> str:
    return file_name.rpartition(".")[0]


def _unnamed(file_name: str, text: str) -> None:
    return None


def _setup_name(file_name: str, text: str) -> object:
    """A literal, or a constant that holds one."""
    given = re.search(r"""(?s)\A(?>.*?\b(?:setup|dict)\().*?\bname\s*=\s*(["']?)([\w.-]+)""", text)
    if not given or given[1]:
        return given and given[2]
    return _matched(rf"""(?m)^{re.escape(given[2])}\s*=\s*["']([\w.-]+)["']""")(file_name, text)


def _artifact(file_name: str, text: str) -> object:
    """The project's own artifactId, and not that of its parent, a dependency or a plugin."""
    others = r"(?s)<!--.*?(?:-->|\Z)|<(parent|dependencies|build|profiles|reporting)>.*?(?:</\1>|\Z)"
    return _matched(r"<artifactId>\s*([^<\s]+)")(file_name, re.sub(others, "", text))


# Of a folder's manifests for one ecosystem, the first here that gives a name speaks for the package.
_MANIFESTS: tuple[tuple[str, str, _Naming], ...] = (
    (r"pyproject\.toml", "python", _keyed("project.name", "tool.poetry.name")),
    (r"setup\.cfg", "python", _matched(r"(?m)^\[metadata\]\n(?:(?!\[).*\n)*?name[ \t]*=[ \t]*([\w.-]+)")),
    (r"setup\.py", "python", _setup_name),
    (r"(?:[\w.-]*[-_.])?requirements[\w.-]*\.(?:txt|in)|Pipfile", "python", _unnamed),
    (r"package\.json", "npm", _keyed("name")),
    (r"go\.mod", "go", _matched(r'(?m)^[ \t]*module[ \t]+"?([^\s"]+)')),
    (r"Cargo\.toml", "cargo", _keyed("package.name")),
    (r"pom\.xml", "maven", _artifact),
    (r"build\.gradle(?:\.kts)?", "gradle", _unnamed),
    (r"build\.sbt", "sbt", _matched(r'\bname\s*:=\s*"([^"]+)')),
    (r"composer\.json", "composer", _keyed("name")),
    (r".+\.gemspec", "ruby", _file_stem),
    (r"Gemfile", "ruby", _unnamed),
    (r"mix\.exs", "hex", _matched(r"\bapp:\s*:(\w+)")),
    (r"pubspec\.yaml", "pub", _matched(r"""(?m)^name:[ \t"']*(\w+)""")),
    (r".+\.(?:cs|fs)proj", "nuget", _file_stem),
    (r"Package\.swift", "swift", _matched(r'\bPackage\(\s*name:\s*"([^"]+)')),
)
# How a manifest names another package of the same project, where that is not as it names any other.
_OWN_PACKAGES = {
    "gradle": r"""\bproject\(\s*(?:path\s*[:=]\s*)?["'][\w:.-]*:([\w.-]+)["']""",
    "nuget": r'<ProjectReference\s+Include="(?:[^"]*[\\/])?([^"\\/]+)\.\w+proj"',
    "swift": r'\.package\([^()]*?path:\s*"(?:[^"]*/)?([^"/]+)/?"',
    "hex": r"\{:(\w+),\s*in_umbrella",
}


def _is_damaged(file_name: str, text: str) -> bool:
    return file_name.endswith((".json", ".toml")) and not manifests.load(file_name, text)


def _read(path: str, text: str, ecosystem: str, naming: _Naming) -> Package:
    file_name = base_name(path)
    name = naming(file_name, text)
    own = re.findall(_OWN_PACKAGES[ecosystem], text) if ecosystem in _OWN_PACKAGES else ()
    dependencies = (*manifests.declared(file_name, text), *own)
    return Package(name if isinstance(name, str) else "", parent(path), path, ecosystem, dependencies)


def _merged(parts: list[Package]) -> Package:
    first = next((each for each in parts if each.name), parts[0])
    dependencies = sorted({name for each in parts for name in each.dependencies})
    return first._replace(name=first.name or base_name(first.folder) or ".", dependencies=tuple(dependencies))


def packages(paths: Collection[str], read: Callable[[str], str | None]) -> list[Package]:
    """One for each folder and ecosystem, in the order of their folders."""
    kinds = re.compile("|".join(f"({pattern})" for pattern, _, _ in _MANIFESTS))
    rows = (
        (found.lastindex - 1, path)
        for path in paths
        if (found := kinds.fullmatch(base_name(path)))
        and found.lastindex
        # Inside a Python package, setup.py is an ordinary module.
        and not (path.endswith("/setup.py") and f"{parent(path)}/__init__.py" in paths)
    )
    groups: dict[tuple[str, str, str], list[Package]] = {}
    for row, path in sorted(rows):
        _, ecosystem, naming = _MANIFESTS[row]
        if (text := read(path)) is not None and not _is_damaged(path, text):
            # .NET alone lets several packages share a folder.
            key = (parent(path), ecosystem, path if ecosystem == "nuget" else "")
            groups.setdefault(key, []).append(_read(path, text, ecosystem, naming))
    return [_merged(groups[key]) for key in sorted(groups)]


def _key(ecosystem: str, name: str) -> tuple[str, str]:
    return ecosystem, manifests.python_name(name) if ecosystem in ("python", "cargo") else name


def internal(packages: Sequence[Package]) -> list[tuple[Package, Package]]:
    """Each pair of a package and another of the project's that it depends on."""
    named: dict[tuple[str, str], dict[str, Package]] = {}
    for each in packages:
        for name in (each.name, base_name(each.folder)) if each.ecosystem == "swift" else (each.name,):
            named.setdefault(_key(each.ecosystem, name), {})[each.manifest] = each
    pairs = []
    for each in packages:
        for name in each.dependencies:
            candidates = named.get(_key(each.ecosystem, name), {})
            pairs += [(each, candidates[manifest]) for manifest in closest(each.manifest, candidates)[:1]]
    return [(user, used) for user, used in dict.fromkeys(pairs) if user != used]
