"""Turns texts into vectors with all-MiniLM-L6-v2. Only `fetch` uses the network."""

from __future__ import annotations

import os
import zlib
from functools import cached_property, lru_cache

from sia.base import files
from sia.base.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from numpy import float32
    from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
QUANTISED = "model_quantized.onnx"
MOST_TOKENS = 512
# Real text spends far fewer characters on a token, so this cut saves time and loses nothing.
CHARACTERS_PER_TOKEN = 32
FIX = f"Put {TOKENIZER} and onnx/{QUANTISED} of {REPOSITORY} in a folder, and run `sia index --embed --model DIR`."


def missing_packages() -> list[str]:
    """Those that search by meaning needs, and nothing else does. None is imported."""
    from importlib.util import find_spec

    needed = ("onnxruntime", "tokenizers", "apsw", "sqlite-vec")
    return [name for name in needed if find_spec(name.replace("-", "_")) is None]


def require_packages() -> None:
    if missing := missing_packages():
        message = f"Search of code by meaning needs {' and '.join(missing)}, which this Python lacks."
        fix = "Install SIA again, with its dependencies. Search by words works as it is."
        if "onnxruntime" in missing:
            fix += " onnxruntime has builds up to Python 3.14, or 3.13 on Intel Macs and macOS 13: use such a Python."
        raise Refusal.of("model-unavailable", message, fix)


def fetch(folder: str | None) -> str:
    """A folder with a working model. Keep the answer: finding the hub's cache costs a slow import."""
    require_packages()
    found = _download() if folder is None else os.path.abspath(os.path.expanduser(folder))
    Model(found).embed(["a first try"])
    return found


def _download() -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    names = (TOKENIZER, f"onnx/{QUANTISED}")
    try:
        paths = [try_to_load_from_cache(REPOSITORY, name) for name in names]
        if not all(isinstance(path, str) for path in paths):
            paths = [hf_hub_download(REPOSITORY, name) for name in names]
    # The client raises the errors of whichever HTTP library its version uses.
    except Exception as problem:
        raise Refusal.of(
            "model-unavailable", f"{REPOSITORY} could not be downloaded: {_cause(problem)}.", FIX
        ) from problem
    return os.path.dirname(str(paths[0]))


def _cause(problem: BaseException) -> str:
    while True:
        if status := getattr(getattr(problem, "response", None), "status_code", None):
            return f"the model hub answered {status}"
        if problem.__cause__ is None:
            return _first_line(problem)
        problem = problem.__cause__


def _first_line(problem: BaseException) -> str:
    return str(problem).strip().partition("\n")[0][:300].rstrip(".") or type(problem).__name__


class Model:
    """The model in a folder. Nothing heavy is loaded before the first `embed`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._weights = _weights(folder)
        self._tokenizer = os.path.join(folder, TOKENIZER)
        if not os.path.isfile(self._tokenizer):
            raise Refusal.of("model-unavailable", f"There is no {TOKENIZER} in {folder}.", FIX)

    @cached_property
    def identity(self) -> str:
        """Follows the content, so that moving or copying the folder keeps the stored vectors."""
        try:
            return "-".join(
                _checksum(path, files.signature(path)) for path in (self._weights, self._tokenizer)
            )
        except OSError as problem:
            raise self._unusable(problem) from problem

    def embed(self, texts: Sequence[str], tokens: int = 128) -> NDArray[float32]:
        """One vector of length 1 for each text, made from its first `tokens` tokens."""
        import numpy

        tokens = max(3, min(tokens, MOST_TOKENS))
        identity = self.identity
        try:
            session, tokenizer = _load(self._weights, self._tokenizer, identity, tokens)
            rows = _rows(session, tokenizer, [_cut(text, tokens) for text in texts] or [""])
        except ImportError as problem:
            message = f"A library that runs the model does not load: {_first_line(problem)}."
            fix = "Install SIA again. On Windows, onnxruntime also needs the Visual C++ Redistributable."
            raise Refusal.of("model-unavailable", message, fix) from problem
        # Neither onnxruntime nor tokenizers has a base class for its errors.
        except Exception as problem:
            raise self._unusable(problem) from problem
        return numpy.array(rows, dtype=numpy.float32)[: len(texts)]

    def _unusable(self, problem: Exception) -> Refusal:
        return Refusal.of(
            "model-unusable",
            f"The model in {self._folder} cannot be used: {_first_line(problem)}.",
            f"If SIA downloaded it, run `hf download {REPOSITORY} {TOKENIZER} onnx/{QUANTISED} --force-download`. "
            "Or name a sound copy with `sia index --embed --model DIR`.",
        )


def _weights(folder: str) -> str:
    found = [
        os.path.join(place, name)
        for place in (os.path.join(folder, "onnx"), folder)
        if os.path.isdir(place) and os.access(place, os.R_OK)
        for name in os.listdir(place)
        if name.startswith("model") and name.endswith(".onnx") and os.path.isfile(os.path.join(place, name))
    ]
    if not found:
        raise Refusal.of("model-unavailable", f"There is no model*.onnx file in {folder}.", FIX)
    return min(found, key=lambda path: (os.path.basename(path) != QUANTISED, path))


@lru_cache(maxsize=4)
def _checksum(path: str, signature: str | None) -> str:
    """`signature` is only part of the cache's key, so that a replaced file is read again."""
    total = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 18):
            total = zlib.crc32(block, total)
        return f"{file.tell():x}.{total:08x}"


def _cut(text: str, tokens: int) -> str:
    return text.lstrip()[: tokens * CHARACTERS_PER_TOKEN].encode("utf-8", "ignore").decode()


@lru_cache(maxsize=4)
def _load(weights: str, vocabulary: str, identity: str, tokens: int) -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.enable_truncation(tokens)
    return _session(weights, identity), tokenizer


@lru_cache(maxsize=1)
def _session(weights: str, identity: str) -> Any:
    """`identity` is only part of the cache's key, so that a replaced file is loaded again."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        weights, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def _rows(session: Any, tokenizer: Any, texts: list[str]) -> list[NDArray[float32]]:
    """Each text runs alone: the model picks its quantisation per batch, so company would change a vector."""
    if len(texts) == 1:
        return [_row(session, tokenizer, texts[0])]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda text: _row(session, tokenizer, text), texts))


def _row(session: Any, tokenizer: Any, text: str) -> NDArray[float32]:
    import numpy

    ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": numpy.ones_like(ids),
        "token_type_ids": numpy.zeros_like(ids),
    }
    (states, *_) = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
    if states.ndim != 3:
        raise ValueError("it does not give a vector for each token")
    mean: NDArray[float32] = states[0].mean(axis=0)
    mean /= numpy.linalg.norm(mean) or 1
    return mean
