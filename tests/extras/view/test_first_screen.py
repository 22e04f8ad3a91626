"""The first screen and the living requirements, in both browsers, served and saved."""

import contextlib
import json
import re

import living
import pytest
import shipping
from browsing import address, browser, expect, reaches, way  # noqa: F401
from support import UNITTEST, Scratch

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=window.hit=1>"
VIEWS = ("change", "requirements", "rules", "knowledge", "timeline", "files", "communities")


def failing(shop):
    """Two linked tests fail."""
    shipping.start(shop, f"- FR-001: Orders of 50 or more must make `fee(amount)` free, even `{MARKUP}`.\n")
    at_fifty = shipping.case("self.assertEqual(shop.fee(50), 0, 'fifty is charged')", "fifty")
    at_sixty = shipping.case(f"self.assertEqual(shop.fee(60), 0, 'sixty is charged {MARKUP}')", "sixty")
    shipping.work(shop, at_fifty + at_sixty, shipping.NEW.replace("50", "500"))
    shop.call("run")


def unlinked(shop):
    """Its requirement is proven, and another test fails."""
    shipping.start(shop)
    stray = shipping.case("self.assertEqual(shop.subtotal([]), 1, 'no sum')", "stray", note="")
    shipping.work(shop, shipping.case(shipping.BITES) + stray)
    shop.call("run")


def ruled(shop):
    """A quick change whose tests pass, and which breaks a rule."""
    shipping.start(shop, quick=True)
    shop.learn("Never print in the shop", "--forbid", r"print\(")
    shipping.work(shop, shipping.case(shipping.BITES, note=""), shipping.NEW + "\n\nprint('open')\n")
    shop.call("run")


def excused(shop):
    """It passes, with a waiver, a retired test, an old failure and a mutant that no test notices."""
    broken = {"tests/test_old.py": shipping.HEAD + shipping.case("self.fail('long broken')", "old", note="")}
    shipping.start(shop, shipping.FREE + "- FR-002: The sign on the door must say so.\n", files=broken)
    shipping.work(shop, shipping.case(shipping.BITES), old="")
    shop.sia("trace", "waive", "FR-002", "--reason", "Only on paper")
    shop.sia("trace", "retire", f"{shipping.TESTS}::Shop::test_subtotal", "--reason", "Sums are leaving")
    shop.call("run", "--deep")


def finished(shop):
    """A second change has superseded the first one's requirement. One plan was then edited, and one moved."""
    living.raise_limit(living.free_shipping(shop))
    shop.sia("trace", "supersede", "free/FR-001", "--by", "FR-001", "--reason", "Postage went up")
    living.finish(shop)
    shop.write("sdd/free/plan.md", "# Plan\n\n- [ ] T009 Something else altogether\n")
    shop.git("mv", "sdd/dearer/plan.md", "sdd/dearer/old.md")
    shop.commit()
    shop.sia("run")


def empty(shop):
    shop.sia("init", "--mode", "solo", "--check", UNITTEST)


class Shops:
    """Each state is built, served and saved once for all the tests."""

    def __init__(self, folder, stack):
        self._folder, self._stack, self._projects, self._urls = folder, stack, {}, {}

    def project(self, state):
        if state not in self._projects and state == "clone":
            self._projects[state] = self.project(finished).clone(self._folder / "clone")
        elif state not in self._projects:
            self._projects[state] = Scratch(self._folder / state.__name__)
            state(self._projects[state])
        return self._projects[state]

    def url(self, state, how):
        if (state, how) not in self._urls:
            self._urls[state, how] = self._stack.enter_context(address(self.project(state), how))
        return self._urls[state, how]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Shops(tmp_path_factory.mktemp("shops"), stack)


@pytest.fixture
def opened(shops, browser, way):  # noqa: F811
    return lambda state, place="", **options: browser.open(shops.url(state, way) + place, **options)


def agrees_with_check(page, project, tone):
    verdict = project.call("check").json
    found = sorted(verdict["findings"], key=lambda each: each["severity"] != "error")
    expect(page.locator(".merge")).to_have_attribute("data-ok", json.dumps(verdict["ok"]))
    expect(page.locator(".merge")).to_have_attribute("data-tone", tone)
    expect(page.locator(".reasons .where")).to_contain_text([each["code"] for each in found])
    # The page leaves out what is meant for an agent, and a saved one the path of a local log.
    fixes = [re.split(" If you cannot, stop| The full output is in", each["fix"])[0] for each in found]
    expect(page.locator(".reasons .fix")).to_contain_text([f"→ {each.replace('`', '')}" for each in fixes])
    expect(page.locator(".reasons .fix")).to_have_count(len(fixes))


def test_two_failing_tests_are_named_with_their_messages_and_code_is_set_as_code(opened, shops):
    with opened(failing) as page:
        agrees_with_check(page, shops.project(failing), "bad")
        expect(page.locator(".failures summary code")).to_contain_text(["test_fifty", "test_sixty"])
        expect(page.locator(".failures .message")).to_contain_text(["fifty is charged", MARKUP])
        expect(page.locator(".wording > code")).to_have_text(["FR-001", "fee(amount)", MARKUP])
        page.locator(".matrix .row > summary").click()
        page.locator(".matrix .test > summary").last.click()
        expect(page.locator(".matrix .output").last).to_contain_text("Traceback")
        reaches(page, "test_sixty")
        page.reload()
        expect(page.locator(".matrix .source")).to_be_visible()
        expect(page.locator(".matrix .source")).to_contain_text("shop.fee(60)")
        expect(page.locator(".matrix .output").last).not_to_contain_text("fifty")
        assert page.locator("img").count() == 0


def test_an_unlinked_failure_is_not_green(opened, shops):
    with opened(unlinked) as page:
        agrees_with_check(page, shops.project(unlinked), "bad")
        expect(page.locator(".failures .message")).to_contain_text("no sum")


def test_a_quick_change_says_what_it_is_and_a_broken_rule_is_not_green(opened, shops):
    with opened(ruled) as page:
        agrees_with_check(page, shops.project(ruled), "bad")
        expect(page.locator(".reasons .said")).to_contain_text(["Never print in the shop"])
        expect(page.locator(".quick")).to_contain_text("It has no spec or plan")
        expect(page.locator(".quick .bite")).to_contain_text("It bit on")


def test_what_was_excused_stands_beside_its_diff(opened, shops):
    with opened(excused) as page:
        agrees_with_check(page, shops.project(excused), "warn")
        expect(page.locator(".next .command").first).to_contain_text("sia advance")
        for path, *said in (
            ("shop.py", "unnoticed mutant", "+    return 0 if amount"),
            (shipping.TESTS, "Sums are leaving", "-    def test_subtotal"),
            ("tests/test_old.py", "failed before this change too"),
            ("docs/spec.md", "Only on paper"),
        ):
            file = page.locator(".file", has=page.get_by_text(path, exact=True))
            assert all(each in file.inner_text() for each in said)
        expect(page.locator(".numbered[data-kind=added] + .remark").first).to_contain_text("Line 2")


def test_a_finished_change_keeps_its_tasks_and_its_requirements_have_a_history(opened, shops):
    with opened(finished, "#change?open=FR-001") as page:
        agrees_with_check(page, shops.project(finished), "good")
        expect(page.locator(".matrix .line")).to_contain_text("T001 Work this into the shop's sums: dearer")
        expect(page.locator(".matrix .bite")).to_contain_text("It bit on")
        page.get_by_role("link", name="requirements", exact=True).click()
        expect(page.locator(".area h2")).to_contain_text(["shop"])
        expect(page.locator(".row > summary .badge")).to_contain_text(["proven", "superseded"])
        page.locator(".row > summary").first.click()
        reaches(page, "open=")
        history = page.locator(".row[open] .history")
        expect(history).to_contain_text("Written for change dearer")
        history.get_by_role("link", name="free/FR-001").click()
        expect(history).to_contain_text("Postage went up")
        page.locator(".row[open]").get_by_role("link", name="free", exact=True).click()
        page.locator(".matrix .row > summary").click()
        expect(page.locator(".matrix .line")).to_contain_text("doneT001 Work this into the shop's sums: free")
        expect(page.get_by_text("T009")).to_have_count(0)


@pytest.mark.parametrize(
    ("state", "said", "command"),
    [(empty, "No change has begun", "sia change start NAME"), ("clone", "fresh clone", "sia run")],
    ids=["empty", "clone"],
)
def test_a_new_project_or_clone_says_what_it_is_and_what_to_run(opened, shops, state, said, command):
    with opened(state) as page:
        agrees_with_check(page, shops.project(state), "plain")
        expect(page.locator(".answer")).to_contain_text(said)
        expect(page.locator(".next .command").first).to_have_text(command)
        assert not re.search(r"undefined|NaN|null|false", page.inner_text("main"))


# A row builds its body, and writes the address, when it hears that it was opened.
_OPEN_ALL = """() => Promise.all([...document.querySelectorAll("details:not([open])")].map((each) => new Promise((done) => {
  each.addEventListener("toggle", () => done(), { once: true });
  each.open = true;
})))"""
# Each line of text, cut to the boxes that clip it, must lie in the window and clear of the others.
_COLLISIONS = """() => {
  const boxes = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const parent = node.parentElement, range = new Range();
    if (!node.data.trim() || !parent.checkVisibility() || parent.closest(".unseen")) continue;
    range.selectNodeContents(node);
    for (let { left, right, top, bottom } of range.getClientRects()) {
      for (let above = parent; above; above = above.parentElement) {
        if (getComputedStyle(above).overflowX === "visible") continue;
        const clip = above.getBoundingClientRect();
        [left, right] = [Math.max(left, clip.left), Math.min(right, clip.right)];
        [top, bottom] = [Math.max(top, clip.top), Math.min(bottom, clip.bottom)];
      }
      if (left < right && top < bottom) boxes.push({ left, right, top, bottom, node });
    }
  }
  const meet = (a, b) => a.node !== b.node && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
  return [
    ...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
    ...boxes.flatMap((a, at) => boxes.slice(at).filter((b) => meet(a, b)).map((b) => `${a.node.data} | ${b.node.data}`)),
  ];
}"""


def test_nothing_overlaps_in_a_narrow_window(opened):
    for state, views in ((excused, VIEWS[:1]), (finished, VIEWS)):
        # From another view, so that the first key's view is not taken for the one that it replaces.
        with opened(state, "#requirements", width=380) as page:
            for view in views:
                page.keyboard.press(str(VIEWS.index(view) + 1))
                expect(page.locator(f"main[data-view={view}]")).to_be_attached()
                page.evaluate(_OPEN_ALL)
                assert page.locator("[role=alert]").count() == 0
                assert page.evaluate(_COLLISIONS) == [], view
