"""Notes, graphs, rules and the timeline in the page, in both browsers, served and saved."""
# ruff: noqa: F811 - the fixtures are imported

import contextlib
import random

import pytest
from browsing import address, browser, expect, reaches, way  # noqa: F401
from support import Scratch

from sia.base import clock
from sia.search import terms

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=window.hit=1>"
NOTES = {
    "Prices are kept in `cents`": ("--text", "Floats drift when invoices are rounded.", "--tag", "ledger"),
    "Invoices are numbered by year": ("--text", "The invoice number starts again in January."),
    "Charging is idempotent": ("--about", "core/hub.py::charge_card", "--text", "A retry sends no invoice."),
    "Refunds wait a day": ("--about", "core/refund.py", "--text", f"An invoice shows `{MARKUP}`."),
    "注文の合計": ("--text", "請求書の金額は税込みで計算する"),
    "Округление": ("--text", "Счета округляются до копеек, café"),
}
QUERIES = ("drifting", "ledger", "chargeCard", "invoices", "請求書", "КОПЕЕК", "cafe", "invoice number")


@contextlib.contextmanager
def on(stamp):
    """SIA's clock and git's stand at this time."""
    real = clock.stamp
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "stamp", lambda seconds=None: stamp if seconds is None else real(seconds))
        patch.setenv("GIT_COMMITTER_DATE", stamp)
        yield


def write_code(shop):
    """`core/hub.py` imports 4 files, and 80 in 45 folders import it."""
    shop.write(
        "core/hub.py", "".join(f"import base.b{each}\n" for each in range(4)) + "def charge_card(): ...\n"
    )
    shop.write("core/refund.py", "DAYS = 1\n")
    for number in range(4):
        shop.write(f"base/b{number}.py", "")
    for number in range(80):
        shop.write(f"apps/app{number % 45}/user{number}.py", "import core.hub\n")


def write_rules(shop):
    """In Los Angeles these are the evening of 2 March, the morning of the 3rd, and the evenings of the 4th and 5th."""
    with on("2025-03-03T05:00:00+00:00"):
        shop.learn("Never call `print` in library code")
    with on("2025-03-03T17:00:00+00:00"):
        shop.sia(
            "rule", "learn", "--text", "Never call `print` in library code", "--user-quote", "Again a print!"
        )
    with on("2025-03-05T04:00:00+00:00"):
        shop.write(".sia/policy.yml", "never_touch:\n  - base/\n  - old/\n")
        shop.commit()
    with on("2025-03-06T04:00:00+00:00"):
        shop.write(".sia/policy.yml", "never_touch:\n  - base/\n")
        shop.commit()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Scratch(tmp_path_factory.mktemp("exploring") / "shop")
    shop.sia("init")
    write_code(shop)
    write_rules(shop)
    for title, flags in NOTES.items():
        shop.sia("note", "add", "--kind", "decision", "--title", title, *flags)
    shop.sia("note", "add", "--kind", "lesson", "--title", "Zebra pays late", "--private")
    shop.write("core/refund.py", "def wait(order):\n    return order.age > 30\n")
    return shop


@pytest.fixture(scope="module")
def url_of(shop, tmp_path_factory):
    """Each page is served or saved once."""
    empty, known = Scratch(tmp_path_factory.mktemp("empty")), {}
    empty.sia("init")
    pages = {"whole": (shop,), "scoped": (shop, "--scope", "core"), "empty": (empty,)}
    with contextlib.ExitStack() as stack:

        def url_of(way, name="whole"):
            if (way, name) not in known:
                known[way, name] = stack.enter_context(address(pages[name][0], way, *pages[name][1:]))
            return known[way, name]

        yield url_of


def titles(shop, way, query):
    flags = ["--no-vectors"] if way == "saved" else []
    return [each["title"] for each in shop.sia("search", query, "--kind", "note", *flags)["results"]]


def visit(page, fragment):
    # Until the page has heard of the new address, it still shows the last view, which may have the same name.
    page.evaluate(
        """(fragment) => new Promise((done) => {
            if (location.hash === `#${fragment}`) return done();
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = fragment;
        })""",
        fragment,
    )
    expect(page.locator(f"main[data-view={fragment.partition('?')[0]}]")).to_be_attached()


def step(page, way_to_go):
    page.evaluate(f"history.{way_to_go}()")


def assert_fits(page):
    """Nothing reaches out of the window, and no label of a chart lies on another."""
    faults = page.evaluate("""() => {
        const boxes = (selector) => [...document.querySelectorAll(selector)]
            .map((each) => [each, each.getBoundingClientRect()]).filter(([, box]) => box.width);
        const labels = boxes("main svg text");
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return [
            ...boxes("main *").filter(([, box]) => box.left < 0 || box.right > innerWidth),
            ...labels.filter(([a, box]) => box.height < 9 || labels.some(([b, other]) => a !== b && meet(box, other))),
        ].map(([each]) => each.outerHTML.slice(0, 80));
    }""")
    assert faults == []


def test_notes_are_found_as_sia_search_finds_them(shop, url_of, browser, way):
    with browser.open(url_of(way) + "#knowledge", width=380) as page:
        ranked, items = page.locator("aside section:first-of-type .item"), page.locator("aside .item")
        for query in QUERIES:
            expected = [each.replace("`", "") for each in titles(shop, way, query) if "Zebra" not in each]
            page.fill("#search", query)
            page.wait_for_function(
                "query => address.get('q') === query && !document.querySelector('[aria-busy]')", arg=query
            )
            shown = [each.split("\n")[0] for each in ranked.all_inner_texts()]
            assert expected and [each for each in shown if "Zebra" not in each] == expected, query
        expect(page.locator("aside")).to_contain_text("by words alone" if way == "saved" else "Ranked as by")
        page.fill("#search", "zebra")
        reaches(page, "q=zebra")
        expect(page.locator("aside")).to_contain_text("Nothing matches" if way == "saved" else "Zebra pays")
        page.fill("#search", "invoices")
        reaches(page, "q=invoices")
        expect(items.filter(has_text="Prices").locator("code")).to_have_text("cents")
        page.get_by_role("button", name="stale").click()
        expect(items).to_contain_text(["Refunds wait a day"])
        expect(items).to_have_count(1)
        items.click()
        reaches(page, "item=note-")
        page.reload()
        expect(page.locator("aside .prose code")).to_have_text(MARKUP)
        expect(page.locator("#search")).to_have_value("invoices")
        assert_fits(page)
        step(page, "back")
        expect(page.locator("aside h2")).to_have_text("Matches")
        expect(items).to_have_count(1)
        expect(page.locator("img")).to_have_count(0)


def assert_84_links(page):
    expect(page.locator("aside .links")).to_have_text("84 links: imports 4, imported by 80")
    expect(page.locator("aside section", has_text="imports (4)").locator(".item")).to_have_count(4)
    expect(page.locator("aside section", has_text="imported by (80)").locator(".item")).to_have_count(80)
    expect(page.locator(".stage")).to_contain_text("of 84 are drawn. The list has them all.")


def test_files_are_grouped_by_folder_with_all_their_links_and_the_place_is_kept(url_of, browser, way):
    with browser.open(url_of(way) + "#files", width=380) as page:
        items, crumbs = page.locator("aside .item"), page.locator(".crumbs button")
        expect(items).to_contain_text(["apps/", "base/", "core/"])
        items.first.click()
        expect(items.filter(has_text="apps/app")).to_have_count(45)
        items.filter(has_text="apps/app7/").click()
        items.filter(has_text="user52.py").click()
        items.filter(has_text="hub.py").click()
        assert_84_links(page)
        assert_fits(page)
        reaches(page, "item=core/hub.py")
        page.reload()
        expect(crumbs).to_have_text(["Everything", "apps/", "app7/", "hub.py"])
        step(page, "back")
        expect(crumbs.last).to_have_text("user52.py")
        visit(page, "communities?item=core/hub.py")
        assert_84_links(page)
        visit(page, "files?in=nowhere&item=gone.py")
        expect(page.locator("aside")).to_contain_text("gone.py is not in this page")
    with browser.open(url_of(way, "scoped") + "#files?item=core/hub.py") as page:
        items, crumbs = page.locator("aside .item"), page.locator(".crumbs button")
        assert_84_links(page)
        expect(items.first).to_contain_text("outside the scope")
        crumbs.first.click()
        expect(items).to_have_count(2)


def test_rules_and_their_recurrences_fall_on_the_readers_own_days(url_of, browser, way):
    local = {"timezone_id": "America/Los_Angeles", "locale": "en-US"}
    with browser.open(url_of(way) + "#rules", width=380, **local) as page:
        assert page.locator(".chart title").all_text_contents() == [
            "Mar 2: 1 of 1 deviated; 1 new rule",
            "Mar 3: 1 of 1 deviated; 0 new rules",
            "Mar 4: 0 of 0 deviated; 2 new rules",
        ]
        expect(page.locator(".rules summary .badge:visible")).to_contain_text(
            ["came back", "policy", "retired"]
        )
        page.locator("summary", has=page.locator("code", has_text="print")).click()
        reaches(page, "open=")
        page.reload()
        recurrence = page.locator(".recurrences li")
        expect(recurrence).to_be_visible()
        expect(recurrence).to_contain_text("Mar 3, 2025, 9:00")
        expect(recurrence.locator("q")).to_have_text("Again a print!")
        assert_fits(page)

        visit(page, "timeline?q=policy")
        expect(page.locator("main h3")).to_have_text(["Wednesday, March 5, 2025", "Tuesday, March 4, 2025"])
        visit(page, "timeline?at=2025-03-05T12:00Z")
        in_force = page.locator(".card", has_text="Rules in force")
        expect(in_force.locator(".tag")).to_have_text(["policy", "policy"])
        expect(in_force.locator("li")).to_contain_text("Again a print!")
        assert_fits(page)
        page.get_by_role("slider").press("Home")
        reaches(page, "at=2025-03-03")
        page.reload()
        expect(page.locator("output")).to_contain_text("Mar 2, 2025")
        expect(in_force.locator(".line")).to_have_text("Never call print in library code")


def test_an_empty_view_says_what_it_is_and_the_next_command(url_of, browser, way):
    with browser.open(url_of(way, "empty") + "#rules", width=380) as page:
        for view in ("rules", "knowledge", "timeline", "files", "communities"):
            visit(page, view)
            expect(page.locator(".empty code").last).to_contain_text("sia ")
            assert_fits(page)


def test_a_saved_page_reads_any_text_into_the_terms_that_sia_does(url_of, browser):
    words = """parseURLs parse_urls HTTPServer2 stopped flies agreed being boxes C++ c# F#m is a Straße İstanbul Łódź
        ΟΔΟΣ οδός Счета счётФактура שָׁלוֹם مُحَمَّد हिन्दी ｆｕｌｌ ½ x² ｶﾀｶﾅ 請求書を計算する 我们的订单 𠮷野家 결제를
        저장했습니다 돈 การชำระเงิน ລາວ ქართული naïve — “ ” 😀 ٣ 12 _ - . ﬁle""".split()  # noqa: SIM905
    chance = random.Random(7)
    texts = words + [chance.choice(["", " ", "_"]).join(chance.sample(words, 3)) for _ in range(1500)]
    with browser.open(url_of("saved") + "#rules") as page:
        read = page.evaluate("async (texts) => texts.map(termReader((await part('words')).language))", texts)
    assert [(text, own) for text, own in zip(texts, read, strict=True) if own != terms.of(text)] == []
