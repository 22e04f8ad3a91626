import shutil

import pytest

from sia.search.embedding import fetch


@pytest.fixture
def shop(folder):
    folder.sia("init", "--mode", "advisory")
    folder.write("a.py", "def reimburse(customer):\n    return customer.repay(purchase.price)\n")
    folder.write("b.py", "def resize(image):\n    return image.scale(width, height)\n")
    return folder


def nearest(project, query):
    return project.sia("search", query)["results"][0]["path"]


def test_a_folder_with_no_model_is_refused_and_nothing_changes(shop):
    assert "model" in shop.refused("index", "--model", "absent")
    assert shop.sia("index")["vectors"] is None


@pytest.mark.slow
def test_a_paraphrase_is_found_and_edits_are_embedded_again(shop):
    before = shop.sia("index", "--embed")["vectors"]
    assert shop.sia("search", "refund money buyer", "--no-vectors")["results"] == []
    assert (nearest(shop, "refund money buyer"), nearest(shop, "shrink photo")) == ("a.py", "b.py")
    shop.write("a.py", "def bark(dog):\n    return dog.wag(tail)\n")
    shop.write("c.py", "def forecast(weather):\n    return weather.rain\n")
    (shop / "b.py").unlink()
    assert (nearest(shop, "puppy"), nearest(shop, "storm clouds")) == ("a.py", "c.py")
    assert shop.sia("index")["vectors"] == before


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*vectors*.sqlite", "*.sqlite"])
def test_damaged_vectors_are_made_again(shop, pattern):
    shop.sia("index", "--embed")
    for path in (shop / ".sia/cache").glob(pattern):
        path.write_bytes(b"junk" * 2_000)
    assert nearest(shop, "shrink photo") == "b.py"


@pytest.mark.slow
def test_a_named_model_is_used_and_its_loss_stops_only_vectors(shop, tmp_path):
    shutil.copytree(fetch(None), tmp_path / "model")
    assert shop.sia("index", "--model", "../model")["vectors"] >= 2
    assert nearest(shop, "shrink photo") == "b.py"
    shutil.rmtree(tmp_path / "model")
    assert "--model" in shop.refused("search", "photo", "--vectors")
    assert shop.sia("search", "resize")["results"][0]["path"] == "b.py"
    result = shop.call("index")
    assert (result.code, result.json["vectors"]) == (0, None) and "model" in result.err
