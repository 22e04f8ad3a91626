import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import pytest

from sia.base.errors import Refusal
from sia.search.embedding import Model, fetch

FETCH = """
from sia.base.errors import Refusal
from sia.search.embedding import fetch
try:
    print(fetch(None))
except Refusal as refusal:
    print(refusal.findings)
"""


def python(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True, timeout=60).strip()


@pytest.fixture
def broken(tmp_path):
    folder = tmp_path / "broken"
    folder.mkdir()
    (folder / "model.onnx").write_text("half a download")
    (folder / "tokenizer.json").write_text("{}")
    return folder


@pytest.fixture(scope="module")
def downloaded():
    return fetch(None)


@pytest.mark.parametrize(("gone", "named"), [("model.onnx", "model*.onnx"), ("tokenizer.json",) * 2])
def test_a_folder_that_lacks_a_file_is_refused(broken, gone, named):
    (broken / gone).unlink()
    with pytest.raises(Refusal) as refused:
        fetch(str(broken))
    (finding,) = refused.value.findings
    assert named in finding["message"]
    assert "sia index --embed --model DIR" in finding["fix"]


def test_a_missing_folder_and_a_corrupt_model_are_refused(broken):
    with pytest.raises(Refusal, match="There is no model"):
        fetch(str(broken / "typo"))
    with pytest.raises(Refusal, match="cannot be used"):
        fetch(str(broken))


def test_identity_follows_the_content_and_not_the_place(broken, tmp_path):
    before = Model(str(broken)).identity
    assert Model(str(shutil.copytree(broken, tmp_path / "copy"))).identity == before
    (broken / "model.onnx").write_text("HALF A DOWNLOAD")
    assert Model(str(broken)).identity != before


def test_asking_for_the_identity_imports_nothing_heavy(broken):
    script = f"import sys, sia.search.embedding as e; e.Model({str(broken)!r}).identity; print(*sys.modules)"
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(python(script).split())


def test_offline_with_an_empty_cache_is_refused(tmp_path):
    said = python(FETCH, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert "model-unavailable" in said
    assert "offline" in said.lower()


def test_a_hub_without_the_model_is_refused(tmp_path):
    class Empty(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Empty) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        said = python(
            FETCH,
            HF_HUB_CACHE=str(tmp_path),
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HUB_OFFLINE="0",
            no_proxy="127.0.0.1",
        )
        hub.shutdown()
    assert "the model hub answered 404" in said


@pytest.mark.slow
def test_a_second_fetch_connects_to_nothing(downloaded):
    watch = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(1))
"""
    assert python(watch + FETCH) == downloaded


@pytest.mark.slow
def test_texts_of_like_meaning_are_close(downloaded):
    query, near, far = Model(downloaded).embed(["sign in", "check the user's password", "draw a pie chart"])
    assert query @ near > query @ far + 0.15


@pytest.mark.slow
def test_any_text_gives_the_same_vector_in_any_company(downloaded):
    model = Model(downloaded)
    texts = ["", "parse a date", "\udc80 \0", "word " * 200_000, "x" * 1_000_000, "日本語"]
    together = model.embed(texts)
    assert (together.shape, together.dtype) == ((6, 384), numpy.float32)
    assert numpy.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert numpy.array_equal(together, [model.embed([text])[0] for text in texts])
    assert model.embed([]).shape == (0, 384)
    assert model.embed(texts[3:4], tokens=10_000).shape == (1, 384)


@pytest.mark.slow
def test_a_flat_folder_works_until_its_model_is_cut_short(downloaded, tmp_path):
    shutil.copy(f"{downloaded}/tokenizer.json", tmp_path)
    weights = shutil.copy(f"{downloaded}/onnx/model_quantized.onnx", tmp_path / "model.onnx")
    assert Model(fetch(str(tmp_path))).identity == Model(downloaded).identity
    os.truncate(weights, 1_000_000)
    with pytest.raises(Refusal, match="cannot be used"):
        fetch(str(tmp_path))


def test_a_python_without_onnxruntime_is_told_so(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Refusal, match="needs onnxruntime"):
        fetch(str(tmp_path))
