"""What a report concludes from attempts whose results are planted."""

import shlex
import shutil

import pytest
from support import Scratch, codes

from sia.extras.bench import arms, bench_records
from sia.project.caller import Context
from sia.project.session import Session

NEW = "Log with `log`; don't print"


def plant(project, given, resolved, cost=lambda _: 0.1, quality="actual", setup="s"):
    with Session(Context(str(project.root))) as store:
        rules = arms.rules_of(store)
        arm = arms.chosen(rules, [given])[-1]
        for number, outcome in enumerate(resolved):
            attempt = {
                "commit": f"{number:012}",
                "text": f"Task {number}",
                "resolved": bool(outcome),
                "arm": arm.name,
                "variant": arm.variant,
                "wording": arm.wording,
                "setup": setup,
                "tier": "cheap",
                "model": "m",
                "sandboxed": True,
                "at": len(setup),
                "rules": "" if given == "bare" else arms.stamp(rules),
                "usage": {"cost_usd": cost(number), "quality": quality},
            }
            bench_records.keep(store, attempt)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("template"))
    project.sia("init", "--mode", "solo")
    return project.root


@pytest.fixture
def solo(template, tmp_path):
    """A copy costs much less than `sia init`."""
    return Scratch(shutil.copytree(template, tmp_path / "my project"), git=False)


@pytest.fixture
def rule(solo):
    return solo.learn("Never print", "--scope", "src/**", "--forbid", r"print\(", "--bad", "print(1)")["id"]


@pytest.mark.parametrize("flags", [(), ("--personal",)])
def test_a_significant_win_gives_a_command_that_works(solo, flags, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    old = solo.learn("Never print", "--forbid", r"print\(", "--only-in", "edits", "--bad", "print(1)", *flags)
    plant(solo, "rules", [0] * 10)
    plant(solo, f"reword:{old['id']}={NEW}", [1] * 9 + [0])
    (found,) = solo.sia("bench", "report")["comparisons"]
    assert (found["verdict"], found["wins"], found["rate_p"]) == ("better", 9, 2 * 2 / 2**9)
    for command in found["adopt"].split(" && "):
        solo.sia(*shlex.split(command)[1:])
    (new,) = solo.sia("rule", "list")
    assert new["text"] == NEW
    assert all(new[key] == old[key] for key in ("check", "scope", "severity", "examples", "origin"))
    after = solo.sia("bench", "report")
    assert "bench-outdated" in codes(after) and not after["comparisons"][0]["adopt"]


@pytest.mark.parametrize(
    "old, new, verdict",
    [
        # Alone, six wins to none would be significant.
        ([0] * 6, [1] * 6, "too-little-data"),
        ([1] * 9, [0] * 9, "worse"),
        ([0, 1] * 15, [1, 0] * 14 + [1, 1], "no-difference-shown"),
    ],
)
def test_anything_less_adopts_nothing(solo, rule, old, new, verdict):
    plant(solo, "rules", old)
    plant(solo, f"reword:{rule}={NEW}", new)
    report = solo.sia("bench", "report")
    assert [(each["verdict"], each["adopt"]) for each in report["comparisons"]] == [(verdict, None)]
    assert ("bench-thin" in codes(report)) == (verdict == "too-little-data")


@pytest.mark.parametrize("quality, verdict", [("actual", "cheaper"), ("estimated", "not-measured")])
def test_only_measured_cost_is_tested_and_only_on_pairs(solo, quality, verdict):
    plant(solo, "bare", [1] * 12, lambda number: 1 + number, quality)
    plant(solo, "brief", [1] * 8, lambda number: 0.5, quality)
    (found,) = solo.sia("bench", "report")["comparisons"]
    assert (found["baseline"], found["pairs"], found["cost_verdict"]) == ("bare", 8, verdict)


def test_attempts_with_another_worker_are_not_compared(solo):
    plant(solo, "bare", [0] * 9)
    plant(solo, "brief", [1] * 9, setup="later")
    report = solo.sia("bench", "report")
    assert not report["comparisons"] and codes(report) == ["bench-thin", "bench-outdated"]
    assert "bench-no-attempts" in solo.refused("bench", "report", "--tier", "strong")
