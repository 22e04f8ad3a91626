"""Search by meaning: a vector for each passage of source and prose, once the user has asked for them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from sia.base import files
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.code import roles
from sia.store import json_files, layout

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from sia.search.embedding import Model
    from sia.search.index import Index, Progress
    from sia.search.vectors import Vectors

_SETTINGS = "embedding.json"
_BATCH = 128
# A query embeds what has changed, but only as much as takes about a second.
_MOST_FOR_A_QUERY = 96
_NEAREST = 200
_BEHIND = f"""
SELECT id, path FROM file WHERE role IN ('{roles.SOURCE}', '{roles.DOC}')
AND NOT EXISTS (SELECT 1 FROM embedded WHERE file = id) ORDER BY role DESC, path"""


def model_folder(cache: str | None) -> str | None:
    """None until `enable` has been called."""
    folder = (json_files.load_sealed(os.path.join(cache, _SETTINGS)) or {}).get("folder") if cache else None
    return folder if isinstance(folder, str) else None


def is_ready(cache: str | None) -> bool:
    """Without its model, or what runs it, a search goes on by words alone."""
    if not os.path.isdir(model_folder(cache) or ""):
        return False
    from sia.search.embedding import missing_packages

    return not missing_packages()


def enable(cache: str, folder: str | None) -> None:
    """Use the model in `folder`, or else the one in use, or else fetch it from the hub."""
    from sia.search import embedding

    in_use = model_folder(cache)
    found = embedding.fetch(folder or (in_use if in_use and os.path.isdir(in_use) else None))
    layout.make_ignored(cache)
    files.write(
        os.path.join(cache, _SETTINGS), json_files.dump_sealed({"folder": found}), cache, durable=False
    )


def opened(cache: str | None, name: str) -> tuple[Model, Vectors]:
    folder = model_folder(cache)
    if cache is None or folder is None:
        raise Refusal.of("not-embedded", "There are no embeddings here yet.", "sia index --embed")
    from sia.search.embedding import Model, require_packages

    require_packages()
    from sia.search.vectors import Vectors

    return Model(folder), Vectors(os.path.join(cache, f"{name}-vectors-1.sqlite"))


def keyed(texts: Iterable[str]) -> list[tuple[str, str]]:
    return [(digest(text, 24), text) for text in texts]


def store(model: Model, vectors: Vectors, texts: Mapping[str, str]) -> None:
    """Give a vector to each of the texts, by key, that has none."""
    if missing := vectors.missing(texts):
        matrix = model.embed([texts[key] for key in missing])
        if vectors.model != model.identity:
            vectors.reset(model.identity, matrix.shape[1])
        vectors.add(missing, matrix)


def _texts(index: Index, number: int, path: str) -> list[tuple[str, str]]:
    lines = (index.graph.read(path) or "").split("\n")
    bodies = ((each.title, " ".join(lines[each.line - 1 : each.end_line])) for each in index.passages(number))
    return keyed(f"{path} {title}: {' '.join(body.split())[:1_000]}" for title, body in bodies)


def _catch_up(index: Index, model: Model, vectors: Vectors, progress: Progress, most: int | None) -> None:
    db = index.db
    db.execute("COMMIT")
    if vectors.model != model.identity:
        db.execute("DELETE FROM embedded")
        vectors.remove(vectors.keys())
    behind, rows, texts = db.execute(_BEHIND).fetchall(), [], dict[str, str]()
    for done, (number, path) in enumerate(behind, 1):
        found = _texts(index, number, path)
        rows += [(number, position, key) for position, (key, _) in enumerate(found)]
        texts.update(found)
        is_last = done == len(behind) or (most is not None and len(texts) > most)
        if is_last or len(texts) >= _BATCH:
            store(model, vectors, texts)
            with index.writing():
                db.executemany("DELETE FROM embedded WHERE file = ?", {row[:1] for row in rows})
                db.executemany("INSERT INTO embedded VALUES (?, ?, ?)", rows)
            rows, texts = [], {}
            progress("Embedding", done, len(behind))
        if is_last:
            break
    db.execute("BEGIN")


def update(index: Index, progress: Progress) -> int:
    """Embed whatever has no vector, and say how many vectors there are. Stopping it loses one batch."""
    model, vectors = opened(index.cache, "code")
    with vectors:
        _catch_up(index, model, vectors, progress, None)
        wanted = {key for (key,) in index.db.execute("SELECT key FROM embedded")}
        vectors.remove(vectors.keys() - wanted)
        return len(wanted)


def nearest(index: Index, text: str) -> dict[int, tuple[float, int]]:
    """For the files nearest in meaning: how near the nearest passage is, and which it is."""
    model, vectors = opened(index.cache, "code")
    with vectors:
        _catch_up(index, model, vectors, lambda *_: None, _MOST_FOR_A_QUERY)
        near = vectors.nearest(model.embed([text], 256)[0], _NEAREST)
    query = "SELECT file, position FROM embedded WHERE key = ? ORDER BY position"
    found: dict[int, tuple[float, int]] = {}
    for key, similarity in near:
        for number, position in index.db.execute(query, (key,)):
            found.setdefault(number, (similarity, position))
    return found
