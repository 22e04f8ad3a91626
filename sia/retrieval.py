"""The public `Index`: the search over any folder."""

import os
from collections.abc import Sequence

from sia.api import StrPath
from sia.base.errors import Refusal
from sia.commands.common.registry import commands
from sia.context import indexing, project_search
from sia.library_arguments import Several, checked_folder, checked_path, listed
from sia.project.caller import Context
from sia.search import index
from sia.search import search as searches
from sia.search.search_results import Found, Indexed
from sia.store import config, layout

__all__ = ["Index"]


class Index:
    """The search over one folder's code, docs and commits. It writes only to `cache`, by default `.sia/cache`.

    Each method returns what its command prints as JSON, raises `sia.Refusal`, and prints nothing.
    """

    def __init__(self, folder: StrPath = ".", *, cache: StrPath | None = None) -> None:
        self._root = checked_folder(folder)
        self._cache = None if cache is None else checked_path(cache)
        if self._cache and os.path.lexists(self._cache) and not os.path.isdir(self._cache):
            raise Refusal.of("bad-input", f"{self._cache} is not a folder.", "Give a folder for the cache.")

    def _opened(self) -> index.Index:
        if self._cache is None:
            layout.refuse_obstacles(self._root)
        path = os.path.join(self._root, layout.CONFIG_PATH)
        languages = config.validate(config.read(path)[1]).get("languages") if os.path.isfile(path) else None
        return index.Index(
            self._root, self._cache or os.path.join(self._root, layout.FOLDER, "cache"), languages
        )

    def update(self) -> Indexed:
        """Catch up with the folder. Every search does so too."""
        return self._opened().use(lambda opened: indexing.summary(opened, None))

    def search(
        self,
        query: str,
        *,
        limit: int = searches.LIMIT,
        files: bool = False,
        paths: Several = None,
        kinds: str | Sequence[str] | None = None,
    ) -> Found:
        within, wanted = listed(paths), listed(kinds)
        commands("search")["search"].check(query=query, limit=limit, files=files, path=within, kind=wanted)
        if "note" in (wanted or ()):
            raise Refusal.of("bad-input", "An Index holds no notes.", "Search them with sia.memory.Memory.")
        request = searches.Request(query, limit, within or (), (), wanted or (), files)
        context = Context(self._root, self._root)
        results = self._opened().use(
            lambda opened: searches.find(opened, project_search.fitted(context, opened, request))
        )
        return {"results": results}
