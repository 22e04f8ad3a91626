"""Against a real llama.cpp server. This proves the plumbing; a model so small shows nothing about quality."""

import shutil

import pytest
import small_model

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH"),
]
CODE = "def show(amount):\n    print(amount)\n"
TALK = "User: We decided to keep money in whole cents, because floats lost a penny.\n"


def test_distill_review_and_extraction(folder, tmp_path):
    folder.sia("init", "--mode", "advisory")
    folder.learn("Never print from library code")
    folder.git("add", folder.write("shop.py", CODE))
    folder.write("talk.txt", TALK)
    commands = (["distill", "shop.py", "--budget", "740"], ["review"], ["extract", "talk.txt"])
    log = folder.log_files()
    with small_model.serving(small_model.convert(tmp_path / "small.gguf")) as url:
        folder.configure(model={"default": {"url": url, "name": "smollm2", "timeout_seconds": 600}})
        distilled, reviewed, extracted = (folder.sia("model", *each) for each in commands)

    assert distilled["points"] and not (distilled["unread"] or reviewed["unread"] or extracted["unread"])
    for point in distilled["points"]:
        assert point.get("quote", "") in CODE.split("\n")[point["line"] - 1]
    assert distilled["trust"] == "inference" or distilled["dropped"]
    assert extracted["candidates"] or extracted["dropped"]
    assert reviewed["ok"] and reviewed["reviewed"] == ["shop.py"]
    assert [each["model"] for each in reviewed["models"]] == ["smollm2"]
    assert {each["line"] for each in reviewed["findings"]} <= {1, 2}
    assert len(folder.sia("note", "candidates")["candidates"]) == len(extracted["candidates"])
    assert folder.log_files() == log
    # The server has gone, so this can only be the cache.
    assert folder.sia("model", "review") == reviewed
    assert folder.sia("model", *commands[0]) == distilled
