"""What the page, the pull request and CI's files tell someone who is not the author."""

import shutil

import pytest
from living import free_shipping
from shipping import OLD
from support import Scratch

from sia.base.known_secrets import hider

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return free_shipping(Scratch(tmp_path_factory.mktemp("reviewed") / "shop"))


@pytest.fixture
def shop(finished, tmp_path):
    shutil.copytree(finished.root, tmp_path / "shop")
    return Scratch(tmp_path / "shop", git=False)


def shared(shop):
    shop.call("check", "--sarif", "../a.sarif", "--junit", "../a.xml", "--report", "../a.md")
    shop.sia("view", "--output", "../a.html")
    files = [shop.read(f"../a.{ending}") for ending in ("sarif", "xml", "md", "html")]
    return [*files, shop.call("check", "--format", "github").out]


def test_secrets_of_the_environment_and_of_dotenv_reach_nothing_that_is_shared(shop, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "plainlooking")
    shop.write(".gitignore", "__pycache__\n.env\n")
    shop.write(".env", "export DB_PASSWORD='pelican wings'\nSTRIPE=q8w7e6r5t4y3u2\nCITY=Amsterdam\n")
    said = "os.environ['DEPLOY_TOKEN'] + ' ' + open('.env').read().replace('=', ' ').replace('\\n', ' ')"
    shop.write("tests/test_env.py", f"import os\n\n\ndef test_env():\n    raise ValueError({said})\n")
    shop.call("run")
    outputs = shared(shop)
    assert "Amsterdam" in outputs[2] and "Amsterdam" in outputs[3]
    for secret in ("plainlooking", "pelican wings", "q8w7e6r5t4y3u2"):
        assert not any(secret in each for each in outputs)


def test_short_values_paths_and_ordinary_settings_are_left_alone(tmp_path):
    given = {
        "PWD": str(tmp_path),
        "USE_AUTH": "true",
        "KEYBOARD": "dvorak-intl",
        "GIT_AUTHOR_NAME": "Grace Hopper",
    }
    printed = " ".join(given.values())
    assert hider([str(tmp_path)], given)(printed) == printed


def test_a_personal_rule_fails_the_verdict_and_keeps_its_words(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    shop.learn("My own grudge", "--personal", "--forbid", "zebra")
    shop.write("notes.py", "zebra = 1\n")
    assert "My own grudge" in shop.call("check").out
    for each in shared(shop):
        assert "A personal rule of the author is broken" in each and "My own grudge" not in each


def test_a_pass_that_rests_on_old_runs_says_so_and_a_failure_says_why(shop):
    shop.write("shop.py", OLD)
    shop.git("mv", "sdd/free/plan.md", "sdd/free/old.md")
    shop.commit()
    body = shop.call("report", "pr").out
    assert body.startswith("## SIA: Passes on the record") and "Run `sia run`" in body
    assert "1 of 1 task settled" in body
    shop.call("run")
    _, junit, body, page, _ = shared(shop)
    assert "assert 5 == 0" in body and ".sia/local" not in body
    assert "tell the user" not in junit + body
    assert "it was proven when the change finished" in page


def test_a_branch_whose_commits_were_not_judged_is_not_called_ready(shop):
    shop.git("switch", "-qc", "work")
    shop.write("README.md", "A shop.\n")
    shop.commit()
    shop.sia("run")
    assert shop.call("report", "pr").out.startswith("## SIA: Passes, with the branch not judged")
    assert shop.call("report", "pr", "--base", "main").out.startswith("## SIA: Passed.")
