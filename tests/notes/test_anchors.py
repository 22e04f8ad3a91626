import shutil
import time

import pytest
from noting import add, own_home, show, titles  # noqa: F401
from support import Scratch

TOTAL = """\
def total(items):
    prices = [item.price * item.count for item in items]
    subtotal = sum(prices)
    shipping = 0 if subtotal > 50 else 5
    return round(subtotal + shipping, 2)
"""
REFUND = """\
def refund(order):
    order.state = "refunded"
    ledger.credit(order.customer, order.amount)
    return order
"""
SHOP = f"{TOTAL}\n\n{REFUND}"
LICENCE = "".join(f"# Licence, clause {n}: no warranty of kind {n}.\n" for n in range(20)) + "import os\n"


def where(solo, note):
    (subject,) = show(solo, note)["about"]
    return "::".join(filter(None, (subject["path"], subject["symbol"]))), subject["freshness"]


@pytest.fixture
def shop(solo):
    solo.write("src/shop.py", SHOP)
    solo.commit()
    return solo


def about(solo, subject):
    return add(solo, "Shipping is free on large baskets", "--about", subject)


def test_a_symbols_note_minds_only_that_symbol(shop):
    note, whole = about(shop, "src/shop.py::total"), add(shop, "No I/O here", "--about", "src/shop.py")
    shop.write("src/shop.py", SHOP.replace("\n", "\r\n").encode())
    assert [show(shop, each)["freshness"] for each in (note, whole)] == ["fresh", "fresh"]
    shop.write("src/shop.py", "import ledger\n\n" + SHOP.replace("refunded", "returned"))
    assert [show(shop, each)["freshness"] for each in (note, whole)] == ["fresh", "stale"]
    shop.replace("src/shop.py", "> 50", "> 60")
    assert where(shop, note) == ("src/shop.py::total", "stale")
    assert shop.sia("note", "confirm", note["id"])["freshness"] == "fresh"
    shop.replace("src/shop.py", "def total", "@cache\ndef total")
    assert where(shop, note)[1] == "stale"
    shop.write("src/shop.py", REFUND)
    assert titles(shop, "--freshness", "rotten") == [note["title"]]
    assert "is gone" in shop.refused("note", "confirm", note["id"])
    assert shop.sia("note", "confirm", note["id"], "--about", "src/shop.py::refund")["freshness"] == "fresh"


@pytest.mark.parametrize("symbol", ["", "::total"])
def test_a_note_follows_move_after_move_and_into_a_fresh_clone(shop, tmp_path, symbol):
    note = about(shop, f"src/shop.py{symbol}")
    shop.commit()
    (shop / "src/shop.py").rename(shop / "src/cart.py")
    assert where(shop, note) == (f"src/cart.py{symbol}", "fresh")
    assert titles(shop, "--about", "src/cart.py") == [note["title"]]
    shop.commit()
    shop.git("mv", "src/cart.py", "basket.py")
    assert show(shop, note)["about"][0]["was"] == f"src/shop.py{symbol}"
    shop.replace("basket.py", "> 50", "> 60")
    shop.commit()
    assert where(shop, note) == where(shop.clone(tmp_path / "clone"), note) == (f"basket.py{symbol}", "stale")
    shop.git("checkout", "-q", "HEAD~2")
    assert where(shop, note) == (f"src/shop.py{symbol}", "fresh")


def test_a_file_rewritten_since_its_note_is_still_followed(shop):
    note = about(shop, "src/shop.py")
    shop.write("src/shop.py", "class Cart:\n    items = ()\n    owner = None\n")
    shop.commit()
    shop.git("mv", "src/shop.py", "src/cart.py")
    assert where(shop, note) == ("src/cart.py", "stale")


def test_a_symbol_is_followed_to_another_name_class_and_file(shop):
    note = about(shop, "src/shop.py::total")
    shop.replace("src/shop.py", "def total", "def amount_due")
    assert where(shop, note) == ("src/shop.py::amount_due", "fresh")
    shop.git("mv", "src/shop.py", "src/cart.py")
    assert where(shop, note) == ("src/cart.py::amount_due", "fresh")
    (shop / "src/cart.py").unlink()
    method = "".join(f"    {line}\n" for line in TOTAL.replace("(items)", "(self, items)").splitlines())
    shop.write("src/shop.py", f"class Cart:\n{method}\n\n{REFUND}")
    assert where(shop, note) == ("src/shop.py::Cart.total", "stale")
    shop.write("src/shop.py", REFUND)
    shop.write("src/pricing.py", TOTAL)
    assert where(shop, note) == ("src/pricing.py::total", "fresh")
    shop.replace("src/pricing.py", "> 50", "> 60")
    assert where(shop, note) == ("src/pricing.py::total", "stale")


def test_notes_follow_a_renamed_folder(shop, tmp_path):
    shop.write("src/tax.py", "RATE = 0.2\n")
    shop.commit()
    folder, file = about(shop, "src"), add(shop, "One rate", "--about", "src/tax.py")
    shop.git("mv", "src", "store")
    shop.commit()
    for each in (shop, shop.clone(tmp_path / "clone")):
        assert (where(each, folder), where(each, file)) == (("store", "fresh"), ("store/tax.py", "fresh"))
    shutil.rmtree(shop / "store")
    assert where(shop, folder)[1] == "rotten"


@pytest.mark.parametrize(
    ("name", "symbol", "own", "other"),
    [
        (
            "a.ts",
            "Cart.total",
            "export class Cart {\n  total(): number {\n    return 50;\n  }\n}\n",
            "let x;\n",
        ),
        ("a.js", "total", "export const total = (items) => {\n  return items.length * 50;\n};\n", "f();\n"),
        ("a.go", "total", "package a\n\nfunc (c *Cart) total() int {\n\treturn 50\n}\n", "func b() {}\n"),
        (
            "a.md",
            "Free shipping",
            "# Shop\n\nHi.\n\n## Free shipping\n\nOver 50 euros.\n",
            "## Tax\n\nNone.\n",
        ),
    ],
)
def test_other_languages_and_headings(solo, name, symbol, own, other):
    note = about(solo, f"{solo.write(name, own)}::{symbol}")
    (solo / name).unlink()
    moved = solo.write(f"lib/b{name}", f"{own}\n{other}")
    assert where(solo, note) == (f"{moved}::{note['about'][0]['symbol']}", "fresh")
    solo.replace(moved, "50", "60")
    assert where(solo, note)[1] == "stale"


@pytest.mark.parametrize("symbol", ["", "::total"])
def test_what_is_deleted_is_not_taken_for_a_copy_that_was_there_all_along(shop, tmp_path, symbol):
    shop.write("legacy/shop.py", SHOP)
    note = about(shop, f"src/shop.py{symbol}")
    shop.commit()
    (shop / "src/shop.py").unlink()
    assert where(shop, note) == (f"src/shop.py{symbol}", "rotten")
    shop.commit()
    assert where(shop.clone(tmp_path / "clone"), note)[1] == "rotten"
    shop.write("src/cart.py", SHOP)
    assert where(shop, note) == (f"src/cart.py{symbol}", "fresh")


def test_nor_for_a_twin_or_a_copy_where_there_is_no_git(tmp_path):
    plain = Scratch(tmp_path / "plain", git=False)
    plain.sia("init", "--mode", "solo", "--check", "true")
    twin = TOTAL.replace("def total", "def quote")
    plain.write("shop.py", f"{TOTAL}\n{twin}")
    plain.write("copy.py", f"{TOTAL}\n{twin}")
    time.sleep(0.05)
    symbol, file = about(plain, "shop.py::total"), add(plain, "No I/O here", "--about", "shop.py")
    plain.write("shop.py", twin)
    assert where(plain, symbol)[1] == "rotten"
    (plain / "shop.py").unlink()
    assert where(plain, file)[1] == "rotten"


def test_nor_for_a_new_file_with_the_same_boilerplate(solo):
    frame = "class Migration(Base):\n    atomic = True\n    initial = False\n    def run(self):\n        begin()\n"
    for number in range(3):
        solo.write(f"m{number}.py", f"{frame}        add_column({number})\n")
    solo.write("shop.py", LICENCE + TOTAL)
    solo.write("empty.py", "")
    solo.commit()
    notes = [about(solo, each) for each in ("shop.py", "m0.py", "empty.py")]
    solo.git("rm", "-q", "shop.py", "m0.py", "empty.py")
    solo.write("refunds.py", LICENCE + REFUND)
    solo.write("m9.py", f"{frame}        drop_table()\n")
    solo.write("blank.py", "")
    assert [where(solo, each)[1] for each in notes] == ["rotten"] * 3


def test_an_anchor_that_names_nothing_is_refused(shop):
    start = ("note", "add", "--kind", "bug", "--title", "It fails", "--about")
    assert "not a file" in shop.refused(*start, "src/nothing.py")
    assert "total" in shop.refused(*start, "src/shop.py::totl")
    shop.refused(*start, "../elsewhere.py")
    assert shop.sia(*start, "shop.py::total()", cwd="src")["about"][0]["path"] == "src/shop.py"
