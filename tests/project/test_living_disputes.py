"""Ways in which a specification could come to say something untrue, or refuse honest work, over several rounds."""

import shutil

import pytest
from living import FREE, a_test, at_limit, begin, code, finish, free_shipping, raise_limit, statuses, told
from support import Scratch, codes

pytestmark = pytest.mark.slow
SIZE = "\n\ndef size(items):\n    return len(items)\n"


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    shop = free_shipping(Scratch(tmp_path_factory.mktemp("disputes") / "shop"))
    begin(shop, "size", "An order must be able to say how many items it has.")
    shop.write("shop.py", code(more=SIZE))
    shop.write("tests/test_size.py", "import shop\n" + a_test("size", "shop.size('ab') == 2"))
    finish(shop)
    shop.git("switch", "-qc", "work")
    return shop


@pytest.fixture
def shop(second, tmp_path):
    shutil.copytree(second.root, tmp_path / "shop")
    return Scratch(tmp_path / "shop", git=False)


def reword(shop, old, new):
    shop.sia("change", "reopen", "free")
    shop.replace("sdd/free/spec.md", old, new)
    shop.sia("amend")
    shop.sia("task", "done", "T001")


def test_a_round_that_changes_a_requirement_passes_ci_as_it_passed_its_gate(shop):
    reword(shop, "50 or more", "60 or more")
    shop.write("shop.py", code(60, SIZE))
    shop.write("tests/test_fee.py", at_limit(60))
    finish(shop)
    assert shop.sia("check", "--rerun", "--base", "main")["findings"] == []


def test_a_rewording_and_a_drop_on_another_branch_clash(shop):
    reword(shop, "free of charge", "at no charge")
    shop.sia("trace", "link", "FR-001", "--test", "test_free")
    finish(shop)
    assert statuses(shop)["free/FR-001"] == "proven"
    shop.git("switch", "-q", "main")
    shop.sia("trace", "drop", "free/FR-001", "--reason", "Too dear")
    shop.commit()
    shop.git("merge", "-q", "work", "-m", "Merge")
    (clash,) = told(shop.sia("check", code=2), "requirement-clash")
    assert shop.sia(*clash["commands"][1].split()[1:])["findings"] == []


def test_one_that_is_brought_back_is_unproven_if_its_test_moved_on(shop):
    raise_limit(shop)
    shop.write("shop.py", code(80, SIZE))
    shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage")
    finish(shop)
    shop.sia("trace", "supersede", "free/FR-001", "--undo")
    assert "brought back" in told(shop.sia("check", code=2), "living-broken")[0]["message"]


def test_an_agents_word_that_a_contradicted_requirement_holds_is_reported(shop, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    raise_limit(shop)
    shop.write("shop.py", code(80, SIZE))
    shop.sia("trace", "link", "free/FR-001", "--test", "test_free")
    assert told(shop.sia("advance", "--all"), "requirement-relinked")


def test_two_that_supersede_each_other_clash(shop):
    shop.sia("trace", "supersede", "free/FR-001", "--by", "size/FR-001", "--reason", "The same")
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.sia("trace", "supersede", "size/FR-001", "--by", "free/FR-001", "--reason", "The same")
    shop.commit()
    shop.git("merge", "-q", "work", "-m", "Merge")
    clash = told(shop.sia("check", code=2), "requirement-clash")[0]
    assert shop.sia(*clash["commands"][0].split()[1:])["findings"] == []
    assert list(statuses(shop)) == ["free/FR-001"]


def test_editing_a_finished_spec_is_pointed_out(shop):
    shop.replace("sdd/free/spec.md", FREE, FREE.replace("50", "5"))
    shop.commit()
    assert codes(shop.sia("check", "--base", "main")) == ["requirement-edited"]
