"""A repository of three packages: `api` imports `core`, and `web` stands alone."""

import json

import pytest
from shipping import PYTEST
from support import PYTHON, Scratch, codes

from sia.project.caller import Context
from sia.project.session import Session
from sia.proof import check_scope

CODE = {
    "core": "def rate():\n    return 2\n",
    "api": "import core\n\n\ndef price():\n    return core.rate() * 10\n",
    "web": "def title():\n    return 'Shop'\n",
}
HOLDS = {"core": "core.rate() == 2", "api": "api.price() == 20", "web": "web.title() == 'Shop'"}
SPEC = "# Spec: titles\n\nCustomers cannot tell where a page ends.\n\n## Requirements\n\n"
SPEC += "- FR-001: The page must have a footer that says Bye.\n"
PLAN = "# Plan: titles\n\n- [x] T001 Work out the footer of the page\n  - Requirements: FR-001\n"
FOOTER = "\n\ndef footer():\n    return 'Bye'\n"


def check(name, **keys):
    return {
        "command": f"PYTHONPATH=.:../core {PYTEST}" if name == "api" else PYTEST,
        "folder": f"packages/{name}",
        **keys,
    }


@pytest.fixture
def holds():
    return HOLDS


@pytest.fixture
def shop(tmp_path, holds):
    project = Scratch(tmp_path / "shop")
    for name, code in CODE.items():
        project.write(f"packages/{name}/pyproject.toml", f'[project]\nname = "{name}"\n')
        project.write(f"packages/{name}/{name}.py", code)
        project.write(
            f"packages/{name}/tests/test_it.py",
            f"import {name}\n\n\ndef test_it():\n    assert {holds[name]}\n",
        )
    for name in ("uv.lock", "README.md"):
        project.write(name, "one\n")
    project.write(".gitignore", "__pycache__\n")
    project.sia("init", "--mode", "solo")
    project.configure(checks={name: check(name) for name in CODE})
    project.commit("Start")
    project.git("branch", "trunk")
    project.git("switch", "-qc", "work")
    return project


def add(project, path, text="\n# A remark.\n"):
    project.write(path, (project.read(path) + text).encode())


def quick(project):
    project.sia("change", "start", "tidy", "--quick", "Tidy the code")
    return project


def due(project):
    return {each["name"] for each in project.call("check").json["checks"]}


def due_at_a_glance(project):
    with Session(Context(str(project.root), str(project.root))) as store:
        return set(check_scope.due(store))


@pytest.mark.parametrize(
    ("edited", "reached"),
    [
        (["packages/web/web.py"], {"web"}),
        (["packages/web/web.py", "README.md"], {"web"}),
        (["packages/api/api.py"], {"api"}),
        (["packages/core/core.py"], {"core", "api"}),
        (["uv.lock", "packages/web/web.py"], set(CODE)),
        (["README.md"], set(CODE)),
    ],
)
def test_a_change_is_held_to_the_checks_that_it_reaches(shop, edited, reached):
    quick(shop)
    for path in edited:
        add(shop, path)
    assert due(shop) == due_at_a_glance(shop) == reached


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("packages/web/pyproject.toml", 'dependencies = ["api>=1"]\n'),
        ("packages/web/web.py", "import api\n"),
        ("packages/web/web.py", "SCHEMA = '../api/pyproject.toml'\n"),
    ],
)
def test_a_package_is_reached_through_whatever_it_depends_on(shop, path, text):
    add(shop, path, text)
    shop.commit()
    add(quick(shop), "packages/core/core.py")
    assert due(shop) == set(CODE)


def test_a_file_of_no_package_and_a_deleted_module_reach_all(shop):
    add(quick(shop), "packages/web/web.py")
    shop.write("scripts/seed.json", "{}")
    assert due(shop) == set(CODE)
    (shop / "scripts/seed.json").unlink()
    (shop / "packages/core/core.py").unlink()
    assert due(shop) == set(CODE)


@pytest.mark.slow
def test_a_feature_is_proven_by_its_own_package_and_ci_runs_what_the_branch_reaches(shop, tmp_path):
    shop.to_execution(SPEC, PLAN)
    add(shop, "packages/web/web.py", FOOTER)
    add(
        shop,
        "packages/web/tests/test_it.py",
        "\n\ndef test_footer():  # FR-001\n    assert web.footer() == 'Bye'\n",
    )
    report = shop.sia("run", "--deep")
    assert [each["check"] for each in report["runs"]] == ["web"]
    assert report["strength"]["tried"] and not report["strength"]["unnoticed"]
    row = shop.sia("trace")["requirements"][0]
    assert (row["status"], row["tests"]) == ("proven", ["packages/web/tests/test_it.py::test_footer"])
    shop.sia(
        "advance",
        "--evidence",
        shop.write("docs/done.md", "# Done\n\nThe page now has a footer, which a test shows.\n"),
    )
    shop.commit()
    ci = shop.clone(tmp_path / "ci")
    assert [each["name"] for each in ci.sia("check", "--rerun", "--base", "origin/trunk")["checks"]] == [
        "web"
    ]
    assert {each["name"] for each in ci.sia("check", "--rerun")["checks"]} == set(CODE)


def test_the_check_that_holds_a_linked_test_is_due(shop):
    shop.to_execution(SPEC, PLAN)
    add(shop, "packages/web/web.py", FOOTER)
    shop.sia("trace", "link", "FR-001", "--test", "packages/core/tests/test_it.py::test_it")
    assert due(shop) == due_at_a_glance(shop) == {"web", "core"}


@pytest.mark.slow
def test_an_edit_leaves_fresh_the_checks_that_it_cannot_reach(shop):
    shop.write("packages/web/tests/test_other.py", "def test_other():\n    assert 1\n")
    shop.sia("run")
    add(shop, "packages/web/tests/test_it.py")
    assert shop.sia("status")["last_runs"] == {"core": "passed", "api": "passed", "web": "stale"}
    report = shop.sia("run", "--changed")
    assert [each["scope"] for each in report["selections"]] == ["none", "none", "some"]
    assert (report["runs"][0]["selected"], report["runs"][0]["executed"]) == (
        ["packages/web/tests/test_it.py"],
        1,
    )
    add(shop, "packages/core/core.py")
    assert shop.sia("status")["last_runs"] == dict.fromkeys(CODE, "stale")


@pytest.mark.slow
def test_an_old_test_that_was_bent_to_fit_is_caught_in_its_package(shop):
    quick(shop).replace("packages/web/web.py", "Shop", "Store")
    shop.replace("packages/web/tests/test_it.py", "Shop", "Store")
    shop.sia("run")
    found = shop.call("check").json["findings"]
    assert any("packages/web/tests/test_it.py::test_it" in each["message"] for each in found), found


@pytest.mark.slow
@pytest.mark.parametrize("holds", [{**HOLDS, "api": "api.price() == 21"}])
def test_an_old_failure_is_excused_in_a_package_that_only_a_lock_file_reaches(shop):
    add(quick(shop), "packages/web/web.py", FOOTER)
    add(shop, "uv.lock")
    assert "failed-before" in codes(shop.sia("run"))


def test_a_report_is_found_in_the_folder_and_its_files_are_named_from_the_root(shop):
    report = '<testsuite name="pytest"><testcase classname="tests.test_it" name="test_it"><failure/></testcase></testsuite>'
    shop.write("packages/web/report.in", report)
    shop.configure(
        checks={"web": {"command": "cp report.in out.xml", "folder": "./packages/web/", "junit": "out.xml"}}
    )
    assert shop.call("run").json["runs"][0]["failed"] == ["packages/web/tests/test_it.py::test_it"]


@pytest.mark.parametrize(
    ("folder", "fault"),
    [
        ("packages/gone", "does not exist"),
        ("..", "inside the project"),
        ("/tmp", "inside the project"),
        ("uv.lock", "not a folder"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(shop, folder, fault):
    shop.configure(checks={"web": {"command": "true", "folder": folder}})
    for command in (["run"], ["check", "--rerun"]):
        finding = shop.call(*command).json["findings"][0]
        assert finding["code"] == "check-folder" and fault in finding["message"]


@pytest.mark.parametrize(
    ("web", "is_weaker"),
    [
        (check("web", paths=["packages/web/tests/**"]), True),
        (check("web", folder="packages/core"), True),
        (None, True),
        (check("web", paths=["packages/web/**", "packages/core"]), False),
        (check("web", paths=["packages/*"]), False),
        (check("web", folder="./packages/web/"), False),
    ],
)
def test_narrowing_moving_or_dropping_a_check_weakens_it(shop, web, is_weaker):
    checks = json.loads(quick(shop).read(".sia/config.json"))["checks"] | {"web": web}
    shop.configure(checks={name: each for name, each in checks.items() if each})
    found = [each for each in shop.call("check").json["findings"] if each["code"] == "check-weakened"]
    assert [each["severity"] for each in found] == ["error"] * is_weaker


def test_a_stored_environment_that_is_not_here_gives_way_to_the_machines_python(tmp_path):
    project = Scratch(tmp_path / "ci")
    project.write(
        "test_it.py",
        "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n",
    )
    project.sia("init", "--mode", "solo", "--check", ".venv/bin/python -m unittest -v")
    assert project.sia("run")["runs"][0]["executed"] == 1


@pytest.mark.parametrize("command", [".venv/bin/python -m unittest", "python3 -m unittest"])
def test_the_projects_environment_is_used_where_it_exists(shop, monkeypatch, command):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    shop.write(".venv/bin/python", "#!/bin/sh\necho from the environment\nexit 3\n")
    (shop / ".venv/bin/python").chmod(0o755)
    shop.configure(checks={"web": {"command": command, "folder": "packages/web"}})
    assert shop.call("run").json["runs"][0]["exit_code"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("echo linted", ""),
        (f"{PYTHON} -m unittest -v test_more && echo linted", ""),
        ("false", "`false`"),
        ("false && touch published", "`false`"),
        ("echo linted || false", "check of its own"),
    ],
)
def test_an_old_failure_hides_no_later_step(tmp_path, rest, reason):
    project = Scratch(tmp_path / "steps")
    failing = (
        "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.fail('old')\n"
    )
    for name in ("test_it.py", "test_more.py"):
        project.write(name, failing)
    project.sia("init", "--mode", "solo", "--check", f"{PYTHON} -m unittest -v test_it && {rest}")
    project.commit()
    quick(project).write("notes.txt", "New.\n")
    report = project.call("run").json
    failures = [each["message"] for each in report["findings"] if each["code"] == "check-failed"]
    assert report["ok"] == (not reason) and not (project / "published").exists()
    assert reason in failures[0] if reason else "linted" in project.read(report["runs"][0]["output"])


def test_reviews_fold_the_log_and_git_still_shows_its_text(shop):
    (shop / ".sia/.gitattributes").unlink()
    shop.commit()
    shop.sia("status")
    assert not shop.git("status", "--porcelain")
    path = str(quick(shop).log_files()[-1])
    said = shop.git(
        "check-attr", "linguist-generated", "gitlab-generated", "diff", "--", path, ".sia/config.json"
    )
    assert [line.rpartition(" ")[2] for line in said.splitlines()] == ["true", "true", *["unspecified"] * 4]


def test_a_count_of_passes_in_one_package_says_nothing_of_a_test_in_another(shop):
    counted = {"command": "echo '3 examples, 0 failures'", "folder": "packages/core"}
    shop.configure(checks={"core": counted, "web": {"command": "true", "folder": "packages/web"}})
    shop.to_execution(SPEC, PLAN)
    add(shop, "uv.lock")
    add(shop, "packages/web/tests/test_it.py", "\n\ndef test_footer():  # FR-001\n    assert web.footer()\n")
    shop.call("run")
    assert shop.proof() == {"FR-001": "unproven"}


def test_two_packages_may_give_a_test_the_same_title(shop):
    tap = "printf 'TAP version 13\\nnot ok 1 - loads\\n1..1\\n'"
    shop.configure(checks={name: {"command": tap, "folder": f"packages/{name}"} for name in ("api", "web")})
    failed = [each["failed"] for each in shop.call("run").json["runs"]]
    assert failed == [["packages/api::loads"], ["packages/web::loads"]]
