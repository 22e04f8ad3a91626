"""Reading manifests: the packages that they depend on, and those that a command would add to them."""

from __future__ import annotations

import os
import re

from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any


_LISTS = lazy_pattern(r"(?i)(.*[-_a-z])?dependencies|dependency-groups|require(s|-dev)?|(dev-)?packages")


def python_name(requirement: str) -> str:
    found = re.match(r"[\w.-]+(?![\w.+:-]*://)", requirement.strip())
    return re.sub(r"[-_.]+", "-", found[0]).lower() if found else requirement.strip()


def _listed(value: Any, grouped: bool) -> Iterator[str]:
    if isinstance(value, list):
        yield from (python_name(item) for item in value if isinstance(item, str))
    elif isinstance(value, dict):
        for name, held in value.items():
            yield from _listed(held, False) if grouped and isinstance(held, list) else [str(name)]


def _tables(value: Any, depth: int = 6) -> Iterator[str]:
    """Manifests in JSON, TOML and YAML all keep their dependencies under a key that says so."""
    for key, held in value.items() if isinstance(value, dict) and depth else ():
        if _LISTS.fullmatch(str(key)) and (key != "packages" or (isinstance(held, dict) and depth == 6)):
            yield from _listed(held, key in ("optional-dependencies", "dependency-groups"))
        elif key not in ("scripts", "overrides"):
            yield from _tables(held, depth - 1)


def _json(text: str) -> Any:
    import json

    try:
        return json.loads(text)
    except ValueError:
        from sia.base import jsonc

        return jsonc.parse(text).value


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _from_yaml(text: str) -> Iterable[str]:
    blocks = re.findall(r"(?m)^\w*dependencies:[^\n]*\n((?:[ \t]+[^\n]*\n?|\n)*)", text)
    return (name for block in blocks for name in re.findall(r"(?m)^  (?:- )?([\w.-]+)", block))


def _from_requirements(text: str) -> Iterable[str]:
    lines = (line.strip().removeprefix("-e ") for line in text.split("\n"))
    return (python_name(line) for line in lines if line and line[0] not in "#-.")


def _from_setup(text: str) -> Iterable[str]:
    lists = re.findall(r"(?:install_requires|tests_require)\s*=\s*\[((?:[^\[\]]|\[[^\[\]]*\])*+)\]", text)
    blocks = re.findall(r"(?m)^install_requires\s*=[ \t]*\n((?:[ \t]+[^\n]*\n?)*)", text)
    quoted = (name for held in lists for name in re.findall(r"""(?:^|,)\s*["']([^"']+)""", held))
    return [*map(python_name, quoted), *(name for block in blocks for name in _from_requirements(block))]


def _matching(pattern: str) -> Callable[[str], Iterable[str]]:
    return lambda text: re.findall(pattern, text)


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    r"(package|composer)\.json": lambda text: _tables(_json(text)),
    r"(pyproject|Cargo)\.toml|Pipfile": lambda text: _tables(_toml(text)),
    r"pubspec\.yaml|environment\.ya?ml": _from_yaml,
    r".*requirements.*\.(txt|in)": _from_requirements,
    r"setup\.(py|cfg)": _from_setup,
    r"go\.mod": _matching(r"(?m)^(?:require[ \t]+|[ \t]+)([\w.-]+\.\w+/\S+)[ \t]+v\S+[ \t]*$"),
    r"Gemfile|.*\.gemspec": _matching(r"""(?m)^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)"""),
    r"pom\.xml": _matching(r"<dependency>(?:\s*<groupId>[^<]*</groupId>)?\s*<artifactId>([^<]+)"),
    r"build\.gradle(\.kts)?": _matching(r"""(?m)^[ \t]*\w+[ (]+["']([\w.-]+:[\w.-]+)"""),
    r".*\.(cs|fs)proj|Directory\.Packages\.props": _matching(
        r'<Package(?:Reference|Version)\s+Include="([^"]+)'
    ),
    r"build\.sbt": _matching(r'"[\w.-]+"\s*%{1,3}\s*"([\w.-]+)"\s*%'),
    r"mix\.exs": _matching(r'\{:(\w+),\s*(?:"[~>=\d]|git|path)'),
    r"Package\.swift": _matching(r'\.package\([^)]*?url:\s*"([^"]+)'),
}


def declared(file_name: str, text: str) -> set[str]:
    """Empty for a file that is no manifest, or is too broken to install from."""
    reader = next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, file_name)), None)
    try:
        return set(reader(text)) - {"python", "php"} if reader else set()
    except (ValueError, RecursionError):
        return set()


def load(file_name: str, text: str) -> dict[str, Any]:
    """A manifest in TOML, or in JSON with or without comments. Empty when it is damaged."""
    try:
        value = (_toml if file_name.endswith(".toml") else _json)(text) if text else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def field(value: Any, *keys: str) -> Any:
    """What lies under `keys`, or None where the manifest has some other shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    found = field(value, *keys)
    return found if isinstance(found, dict) else {}


# Commands that write a package into the manifest.
_ADDING = {
    **dict.fromkeys(("npm", "pnpm", "bun"), ("add", "install", "i")),
    **dict.fromkeys(("yarn", "uv", "poetry", "pdm", "cargo", "bundle"), ("add",)),
    "composer": ("require",),
    "go": ("get",),
    "pipenv": ("install",),
}
_TAKES_A_VALUE = lazy_pattern(
    r"-[wGFpC]|--(?:prefix|filter|workspace|group|features|package|registry|omit|include|optional|loglevel|cache|tag"
    r"|cwd|dir|reporter|python|extra|index|source|config|userconfig|install-strategy|network-timeout|cache-folder)"
)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "composer.json", "Pipfile")


def added_by(argv: Sequence[str], folder: str) -> list[str]:
    """A new version of a package that the folder already depends on is no new dependency."""
    verbs = _ADDING.get(argv[0].rpartition("/")[2], ()) if argv else ()
    if not verbs or "-g" in argv or "--global" in argv:
        return []
    pairs = zip(argv, argv[1:], strict=False)  # noqa: RUF007 - itertools is not on the hot path
    words = [
        word
        for before, word in pairs
        if not word.startswith(("-", ".")) and not _TAKES_A_VALUE.fullmatch(before)
    ]
    words = words[2:] if words[:1] == ["workspace"] else words
    if len(words) < 2 or words[0] not in verbs:
        return []
    known = {
        name for file in _MANIFESTS for name in declared(file, try_read(os.path.join(folder, file)) or "")
    }
    bare = (re.split(r"(?<=.)[@=<>~!:\[]", word)[0] for word in words[1:])
    return [name for name in bare if name not in known and python_name(name) not in known]
