import errno
import json
import os
import random
import time

import pytest
from hooking import HOSTS, Conversation
from support import UNITTEST

from sia.changes import lookup
from sia.code.languages import Languages
from sia.dispatch.undo import steps, symbol_diffs
from sia.store.store import Store

SHOP = """\
def total(prices):
    return sum(prices)


class Cart:
    def add(self, item):
        self.items.append(item)

    def clear(self):
        self.items = []


def label(name):
    return name
"""


@pytest.fixture
def shop(solo):
    solo.write("shop.py", SHOP)
    return solo


@pytest.fixture
def planned(folder):
    folder.sia("init", "--check", UNITTEST)
    folder.write("shop.py", SHOP)
    folder.to_execution()
    return folder


def talk(project, path, content, session="one", host="claude"):
    agent = Conversation(project, host)
    assert not agent.write(path, session_id=session).refusal
    (project / path).parent.mkdir(exist_ok=True)
    (project / path).write_bytes(content.encode() if isinstance(content, str) else content)
    agent.send("PostToolUse", **agent.writing(path), tool_response={}, session_id=session)


def prepare(project, task, *flags):
    brief = (
        f"# Brief\n\nImplement FR-001 as {task}: write the function and a test for it. Touch nothing else.\n"
    )
    project.sia("task", "prepare", "--task", task, "--brief", project.write(f"sdd/{task}.md", brief), *flags)


def finish(project, task):
    ids = ("--agent-id", f"worker-{task}", "--native-run-id", f"run-{task}")
    project.sia("task", "dispatch", "--task", task, "--host", "claude", *ids)
    report = f"# Report\n\nDid {task} in `shop.py` with one test, and ran the suite: it passed.\n"
    review = f"# Review\n\nRead `shop.py` for {task} and tried an empty order by hand.\n\nVerdict: approved\n"
    project.sia(
        *("task", "finish", "--task", task, "--reviewer-agent-id", "reviewer"),
        *("--review-native-run-id", f"review-{task}", "--report", project.write(f"sdd/{task}-1.md", report)),
        *("--review", project.write(f"sdd/{task}-2.md", review)),
    )


def changed(project):
    return {
        step["id"]: {
            file["path"]: [f"{each['status']} {each['name']}" for each in file["symbols"]]
            for file in step["files"]
        }
        for step in project.sia("change", "diff")["steps"]
    }


def test_one_task_is_undone_and_sent_back_while_the_next_stays(planned):
    prepare(planned, "sum", "--files", "shop.py", "--files", "lib")
    prepare(planned, "name", "--files", "shop.py", "--after", "sum")
    planned.replace("shop.py", "sum(prices)", "sum(prices, 0)")
    planned.write("lib/tax.py", "def tax():\n    return 1\n")
    finish(planned, "sum")
    planned.replace("shop.py", "return name", "return name.title()")
    both = {
        "sum": {"lib/tax.py": ["added tax"], "shop.py": ["changed total"]},
        "name": {"shop.py": ["changed label"]},
    }
    assert changed(planned) == both
    planned.commit()
    planned.git("add", planned.write("staged.txt", "mine\n"))
    work, index, refs = (
        planned.read("shop.py"),
        (planned / ".git/index").read_bytes(),
        planned.git("show-ref"),
    )

    preview = planned.sia("undo", "sum")
    assert (preview["undo"], preview["reopens_task"], planned.read("shop.py")) == (None, True, work)
    assert planned.sia("undo", "sum", "--apply")["undo"] == "undo-1"
    assert planned.read("shop.py") == SHOP.replace("return name", "return name.title()")
    assert not (planned / "lib").exists()
    assert json.loads(planned.read(".sia/state.json"))["tasks"]["sum"]["status"] == "prepared"
    assert changed(planned).keys() == {"name", "undo-1"}
    assert changed(planned)["name"] == both["name"]
    assert "undone already" in planned.refused("undo", "sum")

    planned.sia("undo", "undo-1", "--apply")
    assert planned.read("shop.py") == work
    assert changed(planned)["sum"] == both["sum"]
    assert ((planned / ".git/index").read_bytes(), planned.git("show-ref")) == (index, refs)


def test_modes_links_binaries_and_deleted_files_come_back(planned):
    planned.write("kit/run.sh", "echo\n")
    planned.write("kit/was-file", "text\n")
    (planned / "kit/logo.png").write_bytes(b"\0old")
    (planned / "kit/latest").symlink_to("run.sh")
    prepare(planned, "kit", "--files", "kit")
    (planned / "kit/run.sh").chmod(0o755)
    (planned / "kit/logo.png").write_bytes(b"\0new")
    (planned / "kit/latest").unlink()
    (planned / "kit/was-file").unlink()
    planned.write("kit/was-file/inner", "x\n")
    planned.sia("task", "cancel", "kit")
    planned.write("kit/run.sh", "echo later\n")
    planned.sia("undo", "kit", "--apply")
    assert (planned.read("kit/run.sh"), os.access(planned / "kit/run.sh", os.X_OK)) == ("echo later\n", False)
    assert ((planned / "kit/logo.png").read_bytes(), os.readlink(planned / "kit/latest")) == (
        b"\0old",
        "run.sh",
    )
    assert planned.read("kit/was-file") == "text\n"
    planned.sia("undo", "--apply")
    assert planned.read("kit/was-file/inner") == "x\n"


def test_a_ticked_task_of_a_solo_plan_is_a_step(solo):
    solo.to_execution()
    with Store(str(solo.root)) as store:
        store.refresh()
        steps.follow_plan(store, lookup.current(store).id)
    solo.write("shop.py", SHOP)
    solo.write("tests/test_total.py", "x = 1\n")
    talk(solo, "docs/plan.md", solo.read("docs/plan.md").replace("[ ] T001", "[x] T001"))
    solo.write("tests/test_discount.py", "y = 1\n")
    assert list(changed(solo)["T002"]) == ["tests/test_discount.py"]
    assert solo.sia("undo", "T001", "--file", "shop.py", "--apply")["reopens_task"]
    assert not (solo / "shop.py").exists()
    assert list(changed(solo)["T001"]) == ["tests/test_total.py"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_conversation_is_undone_around_the_users_own_edit(shop, host):
    talk(shop, "shop.py", SHOP.replace("sum(prices)", "0"), host=host)
    shop.replace("shop.py", "= []", "= list()")
    talk(shop, "shop.py", shop.read("shop.py").replace("return name", "return 1"), host=host)
    assert sorted(changed(shop)["one"]["shop.py"]) == ["changed label", "changed total"]
    shop.sia("undo", "on", "--apply")
    assert shop.read("shop.py") == SHOP.replace("= []", "= list()")


def test_what_a_shell_command_removed_comes_back(shop):
    agent = Conversation(shop)
    agent.shell("mv shop.py store.py")
    (shop / "shop.py").rename(shop / "store.py")
    agent.ran("mv shop.py store.py")
    shop.sia("undo", "--apply")
    assert (shop.read("shop.py"), (shop / "store.py").exists()) == (SHOP, False)


def test_one_symbol_at_a_time_with_windows_line_ends(shop):
    old = SHOP.replace("\n", "\r\n").encode()
    (shop / "shop.py").write_bytes(old)
    new = old.replace(b"\r\n    def clear(self):\r\n        self.items = []\r\n", b"")
    talk(shop, "shop.py", new.replace(b"sum(prices)", b"0") + b"\r\n\r\ndef add():\r\n    pass\r\n")
    assert sorted(changed(shop)["one"]["shop.py"]) == ["added add", "changed total", "removed Cart.clear"]
    shop.sia("undo", "one", "--symbol", "clear", "--apply")
    shop.sia("undo", "one", "--symbol", "add", "--apply")
    assert (shop / "shop.py").read_bytes() == old.replace(b"sum(prices)", b"0")
    assert changed(shop)["one"] == {"shop.py": ["changed total"]}
    (shop / "shop.py").write_bytes(SHOP.replace("sum(prices)", "0").encode())
    shop.sia("undo", "one", "--apply")
    assert (shop / "shop.py").read_bytes() == SHOP.encode()


def test_a_conflict_and_bad_input_change_nothing(shop):
    talk(shop, "shop.py", SHOP.replace("sum(prices)", "0"))
    talk(shop, "more.py", "def total():\n    pass\n")
    talk(shop, "shop.py", SHOP.replace("sum(prices)", "1"), session="other")
    for arguments, said in (
        (["one"], "same lines"),
        (["one", "--symbol", "total"], "may mean"),
        (["o"], "may mean"),
        (["nobody"], "no edits on record"),
        (["--symbol", "label"], "No edit to label"),
        (["--file", "../out.py"], "outside"),
    ):
        assert said in shop.refused("undo", *arguments, "--apply")
    assert (shop / "more.py").exists()
    shop.sia("undo", "other", "--apply")
    shop.sia("undo", "one", "--apply")
    assert shop.read("shop.py") == SHOP


def test_nothing_is_written_through_a_link_that_came_later(shop, tmp_path):
    talk(shop, "lib/a.py", "x = 1\n")
    (shop / "lib").rename(tmp_path / "moved")
    (shop / "lib").symlink_to(tmp_path / "moved")
    assert "behind a link" in shop.refused("undo", "--apply")
    assert (tmp_path / "moved/a.py").exists()


def test_a_patch_masks_secrets_and_old_steps_are_collected(shop):
    token = "ghp_" + "a1B2" * 9
    talk(shop, "settings.py", f"TOKEN = '{token}'\n")
    patch = shop.sia("change", "diff", "one")["steps"][0]["files"][0]["patch"]
    assert "+TOKEN" in patch
    assert token not in patch
    for place in list(shop.root.glob(".git/sia/projects/**/*")):
        os.utime(place, (time.time() - 31 * 86_400,) * 2)
    talk(shop, "new.py", "x = 1\n", session="two")
    assert list(changed(shop)) == ["two"]
    assert len(list(shop.root.glob(".git/sia/projects/*/images/*"))) == 1


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("a.py", "def {0}():\n    return {1}\n"),
        ("a.ts", "export function {0}() {{\n  return {1};\n}}\n"),
        ("a.rs", "fn {0}() -> u8 {{\n    {1}\n}}\n"),
    ],
)
def test_putting_back_one_symbol_leaves_every_other(path, shape):
    chance, languages = random.Random(7), Languages("")

    def version():
        parts = [shape.format(name, chance.randrange(2)) for name in "abcde" if chance.random() < 0.7]
        return symbol_diffs.Version(languages, path, "\n".join(parts).encode()[: chance.choice([None, -1])])

    for _ in range(40):
        before, after = version(), version()
        found = symbol_diffs.differences(before, after)
        for name in found:
            made = symbol_diffs.Version(languages, path, symbol_diffs.put_back(before, after, name))
            assert symbol_diffs.differences(before, made).keys() == found.keys() - {name}


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_undo_that_is_cut_off_after_the_files_reopens_the_task_when_run_again(planned, monkeypatch):
    prepare(planned, "sum", "--files", "shop.py")
    planned.replace("shop.py", "sum(prices)", "round(sum(prices), 2)")
    finish(planned, "sum")
    with monkeypatch.context() as patch:
        patch.setattr("sia.dispatch.tasks.commit", full_disk)
        assert "No space" in planned.refused("undo", "sum", "--apply")
    assert planned.read("shop.py") == SHOP
    assert planned.sia("undo", "sum", "--apply")["reopens_task"]
    assert [task["status"] for task in planned.sia("task", "list")["tasks"]] == ["prepared"]
    assert "nothing-to-undo" in planned.refused("undo", "sum", "--apply")
    planned.sia("undo", "undo-1", "--apply")
    assert "round(sum(prices), 2)" in planned.read("shop.py")
