"""What a project's Python imports as it starts in a copy. It leads every import of the real tree to the copy.

It runs in any Python from 3.7, so it imports nothing of SIA. An error is swallowed, since the tests must still run.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _lead_imports(real: str, copy: str) -> None:
    from importlib import machinery

    def is_within(folder: str, path: str) -> bool:
        return (path + os.sep).startswith(folder + os.sep)

    homes = [os.path.realpath(home) for home in (sys.prefix, sys.base_prefix)]
    spared = [copy, *(home for home in homes if home != real and is_within(real, home))]

    def led(path: str) -> str:
        if not isinstance(path, str) or not os.path.isabs(path) or is_within(copy, path):
            return path
        found = os.path.realpath(path)
        is_installed = "site-packages" in found[len(real) :] or any(is_within(each, found) for each in spared)
        return copy + found[len(real) :] if is_within(real, found) and not is_installed else path

    def folder_finder(path: str) -> machinery.FileFinder:
        """For a folder that joins the path later. Python also asks this of the script that it starts."""
        if led(path) == path or not (os.path.isdir(path) or os.path.isdir(led(path))):
            raise ImportError
        return machinery.FileFinder(
            led(path),
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        )

    def follow(finder: Any) -> None:
        """An editable install's import hook."""
        ask = finder.find_spec

        def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
            spec = ask(name, path, target)
            origin = led(spec.origin) if spec and spec.has_location else ""
            if not is_within(copy, origin):
                return spec
            if not os.path.exists(origin):
                return None
            from importlib.util import spec_from_file_location

            return spec if origin == spec.origin else spec_from_file_location(name, origin)

        finder.find_spec = staticmethod(find_spec) if isinstance(finder, type) else find_spec

    sys.path[:] = map(led, sys.path)
    sys.path_hooks.insert(0, folder_finder)
    for path in [path for path in sys.path_importer_cache if led(path) != path]:
        del sys.path_importer_cache[path]
    standard = (machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder)
    for finder in sys.meta_path:
        if finder not in standard and hasattr(finder, "find_spec"):
            follow(finder)


def _give_way() -> None:
    """To the `sitecustomize` that this one hides. With none, `site` expects the ImportError."""
    here = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != here]
    del sys.modules["sitecustomize"]
    __import__("sitecustomize")


try:  # noqa: SIM105 - importing contextlib would slow every start
    _lead_imports(os.environ["SIA_REAL_TREE"], os.environ["SIA_COPIED_TREE"])
except Exception:
    pass
_give_way()
