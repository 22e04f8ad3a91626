import json
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import SIA, Scratch

from sia.cli import hot

TWIN = "def handle(item):\n    return item\n"
FILES = {
    "shop/cart.py": "from shop.ledger import Ledger\n\n\nclass Cart(Ledger):\n    pass\n",
    "shop/ledger.py": "class Ledger:\n    def post(self):\n        return 1\n",
    "shop/bystander.py": "def idle():\n    return 1\n",
    "shop/refund.py": 'def issue_refund(order):\n    """Give the money back."""\n    return order.paid\n',
    "shop/desk.py": "def serve(order):\n    issue_refund(order)\n    issue_refund(order)\n",
    "shop/errors.py": "def stop():\n    raise ValueError('coupon expired before checkout began')\n",
    "shop/muddle.py": "def stop():\n    raise ValueError('began checkout, before expired coupon')\n",
    "shop/japan.py": "# 注文の合計を計算する\n",
    "src/slug.js": "export function slugify(title) {\n  return title.toLowerCase()\n}\n",
    "dist/slug.js": "export function slugify(title) {\n  return title.toLowerCase()\n}\n",
    "tests/test_refund.py": "def test_refund_in_a_leap_year():\n    assert order\n",
    "docs/guide.md": "# Guide\n\nHello.\n\n## Warranty\n\nA refund takes a week.\n",
    "settings.toml": "refund_days = 7\n",
    **{f"{side}/route.py": TWIN for side in ("east", "west")},
    **{f"{side}/view.js": "function draw() {}\n" for side in ("east", "west")},
    **{
        f"java/com/{side}/Till.java": f"package com.{side};\nclass Till {{ void open() {{}} }}\n"
        for side in ("east", "west")
    },
    **{f"copies/mail{n}.py": "def send(parcel):\n    return parcel.courier.parcel\n" for n in range(3)},
    "shop/depot.py": "def send(parcel):\n    return parcel.weight + shelf.height + courier.van\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("shop"))
    project.sia("init", "--mode", "advisory")
    for path, text in FILES.items():
        project.write(path, text)
    project.commit("Start")
    project.write("shop/bystander.py", FILES["shop/bystander.py"] + "\n")
    project.commit("Survive the solstice\n\nNo refund was affected.")
    return project


def results(project, *arguments, **options):
    return project.sia("search", *arguments, **options)["results"]


def paths(project, *arguments, **options):
    return [each["path"] for each in results(project, "--files", *arguments, **options)]


@pytest.mark.parametrize(
    ("query", "path", "signal"),
    [
        (
            'Crash\n  File "/srv/east/route.py", line 2, in handle\n  File "/srv/west/route.py", line 2, in handle',
            "west/route.py",
            "traceback",
        ),
        (
            "Crash\n    at draw (/srv/west/view.js:1:9)\n    at draw (/srv/east/view.js:1:9)",
            "west/view.js",
            "traceback",
        ),
        (
            "Crash\n\tat com.west.Till.open(Till.java:2)\n\tat com.east.Till.open(Till.java:2)",
            "java/com/west/Till.java",
            "traceback",
        ),
        ("Not the east one but west/route.py", "west/route.py", "mention"),
        ("A coupon expired before checkout, in shop/bystander.py", "shop/bystander.py", "lookup"),
        ("issue_refund", "shop/refund.py", "lookup"),
        ("`issue_refund` is off", "shop/refund.py", "definition"),
        ("coupon expired before checkout began", "shop/errors.py", "phrase"),
        ("leap year", "tests/test_refund.py", "text"),
        ("warranty", "docs/guide.md", "names"),
        ("合計", "shop/japan.py", "text"),
    ],
)
def test_each_signal_can_decide(shop, query, path, signal):
    first, *others = results(shop, query, "--files", "--explain")
    assert first["path"] == path and signal in [each["signal"] for each in first["explain"]]
    assert all(each["score"] < first["score"] for each in others)


def reasons(project, query, path):
    found = {each["path"]: each for each in results(project, query, "--files", "--explain")}
    return {each["signal"]: each["why"] for each in found[path]["explain"]}


def test_the_best_file_lifts_the_file_that_it_imports(shop):
    assert reasons(shop, "cart ledger", "shop/ledger.py")["neighbour"] == "shop/cart.py imports it"


def test_a_commit_with_the_same_words_lifts_the_file_that_it_changed(solo):
    for side in ("east", "west"):
        solo.write(f"{side}/route.py", TWIN)
    solo.commit("Start")
    assert paths(solo, "handle an item") == ["east/route.py", "west/route.py"]
    solo.write("west/route.py", TWIN + "\n")
    solo.commit("Handle an item twice")
    assert paths(solo, "handle an item") == ["west/route.py", "east/route.py"]
    assert solo.git("rev-parse", "HEAD")[:8] in reasons(solo, "handle an item", "west/route.py")["history"]


def test_a_built_copy_ranks_below_its_source(shop):
    assert paths(shop, "slugify") == ["src/slug.js", "dist/slug.js"]


def test_a_passage_comes_with_its_place_and_best_line(shop):
    first = results(shop, "week")[0]
    assert (first["line"], first["title"], first["snippet"]) == (5, "Warranty", "A refund takes a week.")


def test_commits_are_searched_but_are_not_files(shop):
    (commit,) = results(shop, "solstice")
    assert (commit["title"], commit["files"]) == ("Survive the solstice", ["shop/bystander.py"])
    assert commit["commit"] == shop.git("rev-parse", "HEAD").strip()
    assert paths(shop, "solstice") == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--kind test --kind config", {"tests/test_refund.py", "settings.toml"}),
        ("--kind commit", {None}),
        ("--kind doc", {"docs/guide.md"}),
        ("--path shop", {"shop/refund.py", "shop/desk.py", None}),
        ("--path ./shop/desk.py --path docs/", {"shop/desk.py", "docs/guide.md", None}),
        ("--path **/*.md", {"docs/guide.md", None}),
        ("--path . --kind doc", {"docs/guide.md"}),
        ("--language Python --kind code", {"shop/refund.py", "shop/desk.py"}),
        ("--language go", set()),
        ("--limit 1", {"shop/refund.py"}),
    ],
)
def test_filters(shop, flags, expected):
    assert {each["path"] for each in results(shop, "refund", *flags.split())} == expected


def test_a_path_filter_starts_at_the_working_directory(shop):
    assert paths(shop, "handle", "--path", ".", cwd="west") == ["west/route.py"]


def test_every_language_that_a_result_names_is_a_filter(shop):
    for each in results(shop, "refund", "--files"):
        assert each["path"] in paths(shop, "refund", "--language", each["language"])


@pytest.mark.parametrize("query", ["refund order", "def return post", "guide hello warranty refund"])
def test_the_parts_of_a_score_add_up(shop, query):
    for each in results(shop, query, "--explain"):
        assert sum(part["score"] for part in each["explain"]) == pytest.approx(each["score"], abs=0.01)


def test_diverse_results_are_not_copies(shop):
    asked = ("send parcel courier", "--limit", "2")
    assert paths(shop, *asked) == ["copies/mail0.py", "copies/mail1.py"]
    assert paths(shop, *asked, "--diverse") == ["copies/mail0.py", "shop/depot.py"]
    assert results(shop, "zzzz", "--diverse") == []


@pytest.mark.parametrize(
    "text",
    [
        b"\0\xff issue_refund",
        b"issue_refund " * 8_000,
        b'  File "/a/shop/refund.py", line 1, in issue_refund\n' * 2_000,
    ],
    ids=["bytes", "one line", "traceback"],
)
def test_a_query_may_come_on_stdin(shop, text):
    done = subprocess.run([*SIA, "search", "-", "--files"], cwd=shop.root, input=text, capture_output=True)
    assert json.loads(done.stdout)["results"][0]["path"] == "shop/refund.py"


WORDS = [
    "refund",
    '"',
    "*",
    "NEAR(",
    "AND",
    "NOT",
    "^",
    ":",
    "\0",
    "合計",
    "\n",
    "`",
    "/",
    ".",
    "\udce9",
    "Cart",
    " ",
]


@given(
    (st.text(st.characters()) | st.lists(st.sampled_from(WORDS)).map("".join))
    .filter(str.strip)
    .filter("-".__ne__)
)
@example("<!-- refund -->")
@example("a/\0 ../.. shop/.")
@settings(max_examples=30)
def test_any_text_is_a_query(shop, text):
    assert isinstance(results(shop, "--explain", "--diverse", *["--"] * text.startswith("-"), text), list)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--limit", "0"], "--limit"),
        (["--limit", "9" * 5_000], "--limit"),
        (["--kind", "poem"], "--kind"),
        (["--language", "klingon"], "python"),
        (["--path", "../elsewhere"], "outside"),
        (["--vectors"], "sia index --embed"),
    ],
)
def test_a_bad_flag_is_refused_in_words(shop, flags, words):
    result = shop.call("search", "refund", *flags)
    assert (result.code, result.json["ok"]) == (2, False) and words in result.err


@pytest.mark.parametrize(
    "form",
    [
        "index",
        "search refund --explain --diverse",
        "--json search --files refund --limit 2 --limit 3",
        "--root docs search refund --path shop --language python --kind code",
        "search refund --language klingon",
        "brief refund --budget 400 --explain",
        "brief refund --budget 3",
    ],
)
@pytest.mark.parametrize("is_terminal", [False, True])
def test_both_routes_print_the_same(shop, form, is_terminal, monkeypatch):
    shop.sia("index")
    monkeypatch.setattr("sia.cli.output.is_terminal", lambda: is_terminal)
    quick = shop.call(*form.split())
    monkeypatch.setattr(hot, "attempt", lambda arguments: None)
    assert shop.call(*form.split()) == quick


def test_the_quick_route_imports_nothing_heavy(shop):
    script = (
        "import sys; from sia.cli.entry import main;"
        "main(['index']), main(['search', 'refund', '--diverse']), main(['brief', 'refund']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], cwd=shop.root, capture_output=True, text=True)
    assert {"typer", "pydantic", "numpy", "rich", "sia.context.brief"} & {*loaded.stderr.split()} == {
        "sia.context.brief"
    }


def test_a_compiled_twin_with_no_mark_ranks_below_its_source(solo):
    for path in ("lib/text/slug.js", "src/text/slug.ts"):
        solo.write(path, "export function slugify(title) {\n  return title.toLowerCase()\n}\n")
    source, twin = solo.sia("search", "--files", "--explain", "slugify")["results"]
    assert (source["path"], twin["explain"][-1]["why"]) == ("src/text/slug.ts", "generated")
