"""`sia view`: what it serves and to whom, what it saves, and the page itself in a browser."""

import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from browsing import address, browser, expect, reaches, way  # noqa: F401
from support import PYTHON, SIA, SPEC, UNITTEST, Scratch, codes, unittest_file

HOSTILE = "</script><img src=x onerror=window.hit=1><!--"
VIEWS = ("change", "requirements", "rules", "knowledge", "timeline", "files", "communities")


def note(project, kind, title, *flags):
    return project.sia("note", "add", "--kind", kind, "--title", title, *flags)["id"]


def saved(project, *flags):
    project.sia("view", "--output", "../page.html", *flags)
    found = re.findall(r'data-part="(\w+)">(.*?)</script>', project.read("../page.html"))
    return {bytes.fromhex(name).decode(): json.loads(body) for name, body in found}


def ask(url, path, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def test_a_saved_page_agrees_with_trace_keeps_to_its_scope_and_runs_nothing(built):
    built.configure(checks={"tests": {"command": f"{PYTHON} -c \"open('ran', 'w')\""}})
    note(built, "decision", "Totals are summed in order", "--about", "shop.py")
    note(built, "concept", "Fixtures are tiny", "--about", "tests/")
    built.learn("Keep the shop small", "--scope", "shop.py")
    built.learn("Name each test well", "--scope", "tests/")
    log = built.log_files()
    parts = saved(built, "--scope", "tests/test_total.py")
    rows = parts[f"change/{parts['project']['current']}"]["requirements"]
    assert {row["id"]: row["status"] for row in rows} == built.proof()
    assert [row["within"] for row in rows] == [True, False]
    assert [row[0] for row in parts["files"]["files"]] == ["tests/test_total.py"]
    assert [row[1] for row in parts["knowledge"]["notes"]] == ["concept"]
    assert [rule["text"] for rule in parts["rules"]["rules"]] == ["Name each test well"]
    assert built.log_files() == log and not (built / "ran").exists()


def test_a_task_for_an_agent_is_shown_with_the_requirement_that_its_brief_cites(folder):
    folder.sia("init", "--mode", "orchestrator")
    folder.to_execution()
    brief = folder.write("sdd/sum.md", "# Brief\n\nImplement FR-001: write the function and a test for it.\n")
    folder.sia("task", "prepare", "--task", "sum", "--brief", brief, "--files", "shop.py")
    parts = saved(folder)
    rows = parts[f"change/{parts['project']['current']}"]["requirements"]
    assert ["sum" in row["tasks"] for row in rows] == [True, False]


def test_nothing_private_is_saved(solo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "own"))
    shared = note(solo, "decision", "Prices are kept in cents")
    private = note(solo, "lesson", "The zebra supplier pays late", "--private")
    note(solo, "preference", "Call me zebra in reviews", "--personal")
    solo.sia("note", "link", private, "pertains_to", shared)
    solo.learn("Never say zebra", "--personal")
    parts = saved(solo)
    assert [row[0] for row in parts["knowledge"]["notes"]] == [shared]
    assert not any(each in json.dumps(parts) for each in ("zebra", private, str(solo.root)))


def test_bad_input_is_refused_and_loses_nothing(solo, monkeypatch):
    solo.write("mine.html", "<p>Mine</p>")
    assert "is there already" in solo.refused("view", "--output", "mine.html")
    assert solo.read("mine.html") == "<p>Mine</p>"
    assert "own files" in solo.refused("view", "--output", ".sia/page.html")
    assert "no file or folder" in solo.refused("view", "--scope", "nowhere")
    assert "outside the project" in solo.refused("view", "--scope", "..")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in solo.refused("view", "--port", str(taken.getsockname()[1]))
    monkeypatch.setenv("SIA_AIR_GAPPED", "1")
    assert "--output" in solo.refused("view")
    assert codes(solo.sia("view", "--output", "page.html")) == ["view-in-project"]
    solo.write(".gitignore", "page.html\n")
    assert codes(solo.sia("view", "--output", "page.html")) == []


def test_the_verdict_on_a_branch_is_that_of_check_with_the_same_base(solo):
    solo.learn("Never print", "--forbid", r"print\(")
    solo.commit()
    solo.git("switch", "-qc", "work")
    solo.write("shop.py", "print('open')\n")
    solo.commit()
    assert saved(solo)["verdict"]["ok"] and solo.sia("check")["ok"]
    verdict = saved(solo, "--base", "main")["verdict"]
    assert (verdict["ok"], verdict["command"]) == (False, "sia check --base main")
    assert [each["code"] for each in verdict["reasons"]] == codes(solo.sia("check", "--base", "main", code=2))
    assert "nowhere" in solo.refused("view", "--base", "nowhere")


def test_it_answers_only_its_own_address(solo):
    with address(solo, "served") as url:
        home = urlsplit(url).path
        assert urlsplit(url).hostname == "127.0.0.1"
        assert "default-src 'none'" in ask(url, home)[1]
        assert json.loads(ask(url, home + "project")[1])["name"] == "my project"
        assert "unknown-change" in ask(url, home + "change/none")[1]
        assert ask(url, home, Host="example.invalid")[0] == 403
        assert {ask(url, path)[0] for path in ("/", "/project", "/guess/project", home + "../x")} == {404}
        assert ask(url, home, "POST")[0] == 501


@pytest.mark.slow
def test_ctrl_c_ends_it_cleanly(solo):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": hear_ctrl_c}
    with subprocess.Popen([*SIA, "view", "--no-open"], cwd=solo.root, **pipes) as server:
        server.stderr.readline()
        server.send_signal(signal.SIGINT)
        assert json.loads(server.communicate(timeout=30)[0]) == {"output": None, "findings": []}
        assert server.returncode == 0


def show(page, view):
    page.keyboard.press(str(VIEWS.index(view) + 1))
    page.wait_for_selector(f"main[data-view={view}]")
    assert page.locator("[role=alert], img").count() == 0 and page.evaluate("window.hit") is None
    assert not re.search(r"undefined|NaN|null|false", page.inner_text("main"))


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    solo = Scratch(tmp_path_factory.mktemp("busy"))
    solo.sia("init", "--mode", "solo", "--check", UNITTEST)
    solo.to_execution(SPEC + f"- FR-003: A receipt must show `{HOSTILE}` as it is.\n")
    solo.build()
    solo.write("tests/test_discount.py", unittest_file("discount", "shop.discount(200) == 1"))
    for number in range(90):
        solo.write(f"part{number // 45}/m{number}.py", f"import part{number // 45}.m{number // 5 * 5}\n")
    solo.write("<img src=x onerror=window.hit=1>.py", "import shop\n")
    solo.learn(f"Never print {HOSTILE}")
    bug = note(solo, "bug", f"Receipts show {HOSTILE}", "--text", f"Seen: {HOSTILE}", "--about", "shop.py")
    solo.sia(
        "note", "link", note(solo, "decision", "Escape names", "--valid-from", "2020-01-01"), "solves", bug
    )
    note(solo, "lesson", "The zebra supplier pays late", "--private")
    solo.call("run")
    return solo


def _drive_change(page):
    show(page, "change")
    rows = page.locator(".matrix .row")
    expect(page.locator(".score")).to_have_text("1 of 3 requirements proven")
    expect(page.locator(".matrix .row > summary .badge")).to_contain_text(["failing", "unproven", "proven"])
    expect(rows.nth(1)).to_contain_text(HOSTILE)
    page.locator(".failures summary").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(rows.get_by_text("docs/spec.md:8")).to_be_visible()
    page.keyboard.type("/add up")
    reaches(page, r"q=add\+up")
    expect(rows).to_have_count(1)
    page.keyboard.press("Escape")
    expect(rows).to_have_count(3)
    page.get_by_role("button", name="failing 1").click()
    expect(rows).to_have_count(1)


def _drive_memory(page, private):
    show(page, "rules")
    expect(page.locator(".rules summary").first).to_contain_text(HOSTILE)
    expect(page.locator(".chart")).to_be_visible()
    show(page, "knowledge")
    expect(page.locator(".item", has_text="zebra")).to_have_count(private)
    page.locator(".item", has_text="Receipts").click()
    expect(page.locator("aside .prose")).to_have_text(f"Seen: {HOSTILE}")
    expect(page.locator("aside section", has_text="solved by")).to_contain_text("Escape names")
    show(page, "timeline")
    held = page.locator(".columns h2 b")
    expect(held).to_have_text(["1", "1", str(2 + private)])
    page.get_by_role("slider").press("Home")
    expect(held).to_have_text(["0", "0", "1"])


def _drive_code(page):
    show(page, "files")
    expect(page.locator(".item", has_text="<img src=x")).to_have_count(1)
    page.locator(".item", has_text="part1/").press("Enter")
    expect(page.locator(".item")).to_have_count(45)
    page.keyboard.press("Escape")
    page.keyboard.type("/m45.py")
    reaches(page, "q=m45.py")
    expect(page.locator(".item")).to_have_count(1)
    # A lone node is in the middle, above its label.
    box = page.locator(".canvas").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 12)
    expect(page.locator("aside section", has_text="imported by").locator(".item")).to_have_count(4)
    page.locator("aside").focus()
    show(page, "communities")
    page.locator(".item").first.click()
    expect(page.locator(".crumbs button")).to_have_count(2)


@pytest.mark.slow
def test_every_view_is_driven_by_keys_and_shows_markup_as_text(busy, browser, way):  # noqa: F811
    # From another view, so that the first key's view is not taken for the one that it replaces.
    with address(busy, way) as url, browser.open(url + "#requirements") as page:
        _drive_change(page)
        show(page, "requirements")
        _drive_memory(page, int(way == "served"))
        _drive_code(page)
        page.keyboard.press("t")
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")
