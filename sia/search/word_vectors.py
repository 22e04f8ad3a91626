"""A vector for any English word, from the static embedding in wordllama's wheel. It needs no network.

The package itself is never imported: its loader asks the model hub for files, and takes a second.
"""

from __future__ import annotations

import json
import os
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy

from sia.base.errors import Refusal

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from numpy.typing import NDArray

    Matrix = NDArray[numpy.float32]

DIMENSIONS = 256
_TOKENS = "tokenizers/l2_supercat_tokenizer_config.json"
_WEIGHTS = "weights/l2_supercat_256.safetensors"
_WORD_START = "\u2581"
_LONGEST_TOKEN = 16


@cache
def _model() -> tuple[Mapping[str, int], NDArray[numpy.float16]]:
    package = find_spec("wordllama")
    try:
        if package is None or package.origin is None:
            raise OSError("the wordllama package is not installed")
        folder = os.path.dirname(package.origin)
        with open(os.path.join(folder, _TOKENS), "rb") as file:
            # Most of the file is what follows the vocabulary, and is of no use here.
            vocabulary = file.read().partition(b'"vocab":')[2].partition(b'"merges":')[0]
        tokens = json.loads(vocabulary.rstrip(b", \r\n"))
        # A safetensors file is the length of its header, the header, and here one table.
        with open(os.path.join(folder, _WEIGHTS), "rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            return tokens, numpy.asarray(numpy.memmap(file, "<f2", "r", start, (len(tokens), DIMENSIONS)))
    except (OSError, ValueError) as problem:
        message = f"The word vectors that are installed with SIA cannot be read: {problem}."
        fix = "Install SIA again, with its dependencies. `sia search --no-vectors` needs none."
        raise Refusal.of("model-unavailable", message, fix) from problem


def _pieces(word: str, tokens: Mapping[str, int]) -> Iterator[int]:
    """The longest token first. That recalls as well as the model's own tokenizer, which is slow to load."""
    rest = _WORD_START + word
    while rest:
        size = next(
            (size for size in range(min(len(rest), _LONGEST_TOKEN), 1, -1) if rest[:size] in tokens), 1
        )
        yield tokens[rest[:size]]
        rest = rest[size:]


def of(words: Sequence[str]) -> Matrix:
    """A row for each word of the letters a to z. The more that a word says, the longer its vector is."""
    if not words:
        return numpy.zeros((0, DIMENSIONS), numpy.float32)
    tokens, table = _model()
    pieces = [list(_pieces(word, tokens)) for word in words]
    found = numpy.zeros((len(words), DIMENSIONS), numpy.float32)
    for place in range(max(map(len, pieces))):
        rows = [row for row, own in enumerate(pieces) if len(own) > place]
        found[rows] += table[[pieces[row][place] for row in rows]]
    return found


def lengths(rows: Matrix) -> Matrix:
    """As a column, and never 0, so that rows can be divided by it."""
    return numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows))[:, None] + numpy.float32(1e-9)  # type: ignore[no-any-return]


def units(rows: Matrix) -> Matrix:
    return rows / lengths(rows)
