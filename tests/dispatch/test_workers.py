import json
import os
import random
import signal
import subprocess
import sys
import time
from itertools import accumulate

import psutil
import pytest
from orchestrating import RUN, beside, endings, events, outside, prepare, with_worker
from support import SIA, codes

from sia.store import grants

CHECK = f"{sys.executable} -c \"assert open('a.txt').read() == 'done\\\\n'\""


@pytest.fixture
def project(folder):
    folder.sia("init", "--check", CHECK)
    folder.to_execution()
    folder.commit()
    prepare(folder, "a", "--risk", "low", "--complexity", "simple")
    return folder


def nothing_is_left(project):
    alive = [psutil.Process(int(each[4])) for each in events(project) if psutil.pid_exists(int(each[4]))]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list(beside(project).glob("sia-workers-*"))
    assert not list(project.root.glob(".git/sia/projects/*/work/*/*"))


def started(project):
    environment = {**os.environ, "TMPDIR": str(beside(project))}
    quiet = subprocess.DEVNULL
    return subprocess.Popen([*SIA, *RUN], cwd=project.root, env=environment, stdout=quiet, stderr=quiet)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_reviewed_work_is_merged_from_worktrees_and_checked_as_a_whole(project):
    prepare(project, "b", "--after", "a")
    script = f"""
assert os.getcwd() != {str(project.root)!r} and not os.path.exists({str(project.root)!r} + f"/{{task}}.txt")
assert task == "a" or os.path.exists("a.txt")
assert role == "implementer" or "+done" in prompt
"""
    with_worker(project, script, worktrees=True)
    ran = project.sia(*RUN)
    assert [each[0] for each in endings(ran)] == ["a:implement", "a:review", "b:implement", "b:review"]
    assert (project.read("b.txt"), ran["integration"]["covered_tasks"]) == ("done\n", ["a", "b"])
    assert (ran["budget"]["used_tokens"], ran["budget"]["telemetry_quality"]) == (440, "calculated")
    assert (project.sia(*RUN)["results"], project.git("diff", "--cached", "--name-only")) == ([], "")
    nothing_is_left(project)


def test_approval_is_bound_to_the_commands(project):
    with_worker(project)
    assert "worker.py" in project.refused("orchestrate", "run")
    grants.withdraw(str(project.root), "workers")
    assert "not configured in this checkout" in project.refused(*RUN)
    project.replace(".sia/config.json", '"-S"', '"-B"')
    assert "not those of the plan" in project.refused(*RUN)
    assert events(project) == []


def test_a_worker_gets_no_stdin_and_only_allowed_variables(project, monkeypatch):
    monkeypatch.setenv("WANTED", "1")
    monkeypatch.setenv("UNWANTED", "1")
    script = 'assert (sys.stdin.read(), "UNWANTED" in os.environ) == ("", False)\n'
    script += 'assert os.environ["WANTED"] == os.environ["SIA_ORCHESTRATED"] == "1"'
    with_worker(project, script, {"env_allow": ["WANTED"]})
    ran = project.sia(*RUN)
    assert (ran["status"], ran["integration"], project.read("a.txt")) == ("complete", None, "done\n")


def test_a_rejected_review_goes_back_with_its_findings_a_bounded_number_of_times(project):
    script = 'verdict = "rejected"\nassert turn == 1 or "compared its content" in prompt'
    with_worker(project, script, worktrees=True, max_reworks=1)
    ran = project.sia(*RUN, code=2)
    assert endings(ran) == [
        ("a:implement", "complete", "small"),
        ("a:review", "rejected", "medium"),
        ("a:implement", "complete", "medium"),
        ("a:review", "rejected", "medium"),
    ]
    assert "sia task retry a" in ran["action"]
    assert (ran["budget"]["reserved_tokens"], (project / "a.txt").exists()) == (0, False)


FORK = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
open(here / "events", "a").write(f"child - - - {child.pid}\\n")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (FORK + "time.sleep(600)", "ended after"),
        (FORK + "os.kill(os.getpid(), 9)", "Signal 9"),
        ("while True: print('x' * 9999)", "flooding"),
        ("sys.exit()", "empty"),
        ("sys.exit('No credit left')", "exited with 1: No credit left"),
        ("usage['cost_usd'] = float('nan')", "usage cannot be used"),
        ("usage['model_id'] = 'large'", "ran on large"),
        ("os.remove('AGENTS.md')", "AGENTS.md, which the task does not own"),
    ],
)
def test_a_bad_attempt_fails_leaves_nothing_and_escalates(project, fault, words):
    script = f"if model == 'small': exec({fault!r})"
    limits = {"timeout_seconds": 4 if words == "ended after" else 60, "max_output_bytes": 5000}
    with_worker(project, script, limits, worktrees=True)
    ran = project.sia(*RUN)
    assert endings(ran)[:2] == [("a:implement", "failed", "small"), ("a:implement", "complete", "medium")]
    assert words in ran["results"][0]["reason"]
    assert (project / ran["results"][0]["log"]).stat().st_size <= 10_100
    nothing_is_left(project)


@pytest.mark.slow
def test_an_edit_in_the_project_is_never_overwritten(project):
    script = f"if (role, turn) == ('reviewer', 1): open({str(project / 'a.txt')!r}, 'w').write('mine\\n')"
    with_worker(project, script, worktrees=True)
    ran = project.sia(*RUN, code=2)
    assert [each[1] for each in endings(ran)] == ["complete", "rejected", "complete", "complete"]
    assert (project.read("a.txt"), codes(ran), ran["integration"]) == ("mine\ndone\n", ["check-failed"], None)


MEET = 'while (here / "events").read_text().count("start ") < {}: time.sleep(0.02)\n'


@pytest.mark.slow
def test_workers_run_side_by_side_within_the_limits(project):
    for name in "bcde":
        prepare(project, name)
    # The pause gives a worker beyond the limits the time to show.
    script = MEET.format(3) + "time.sleep(0.7)"
    with_worker(project, script, {"timeout_seconds": 60}, concurrency={"global": 3, "current": 2})
    assert project.sia(*RUN)["status"] == "complete"
    for model, most in ((None, 3), ("medium", 2)):
        own = [each for each in events(project) if model in (None, each[3])]
        assert max(accumulate(1 if each[0] == "start" else -1 for each in own)) == most


@pytest.mark.slow
def test_a_second_controller_is_refused_and_cancelling_ends_the_worker(project):
    with_worker(project, "time.sleep(600)", worktrees=True)
    with started(project) as controller:
        until(lambda: events(project))
        assert "controller-running" in project.refused(*RUN)
        project.sia("task", "cancel", "a")
        controller.wait(60)
    budget = project.sia("orchestrate", "status")["budget"]
    assert (budget["reserved_tokens"], budget["used_tokens"] > 0) == (0, True)
    nothing_is_left(project)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_killing_the_controller_at_random_and_resuming_ends_in_the_same_state(project, seed):
    chance = random.Random(seed)
    prepare(project, "b", "--after", "a")
    prepare(project, "c")
    with_worker(project, "time.sleep(0.1)", worktrees=True)
    for _ in range(6):
        seen = len(events(project))
        with started(project) as controller:
            until(
                lambda seen=seen, controller=controller: (
                    events(project)[seen:] or controller.poll() is not None
                )
            )
            time.sleep(chance.random() * 0.3)
            controller.send_signal(
                chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
            )
        done = {
            each["operation_id"]
            for each in project.sia("orchestrate", "status")["operations"]
            if each["state"] == "complete"
        }
        outside(
            project, "script.py", f"time.sleep(0.1)\nassert f'{{task}}:{{role[:-2]}}' not in {sorted(done)}"
        )
    ran = project.sia(*RUN)
    assert [project.read(f"{name}.txt") for name in "abc"] == ["done\n"] * 3
    logged = (each for path in project.log_files() for each in json.loads(path.read_text())["records"])
    cut_short = sum(each["telemetry"]["total_tokens"] for each in logged if each.get("interrupted"))
    assert (ran["status"], ran["budget"]["reserved_tokens"]) == ("complete", 0)
    assert ran["budget"]["used_tokens"] == 660 + cut_short
    assert ran["integration"]["covered_tasks"] == ["a", "b", "c"]
    nothing_is_left(project)


SPENDING = """
for spent in range(1, 600):
    print("SIA_USAGE_JSON:" + json.dumps({{"input_tokens": spent * {0}, "cost_usd": spent * {1}}}), flush=True)
    time.sleep(0.1)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("tokens", "dollars"), [(10_000, 0), (1, 0.5)])
def test_a_ceiling_stops_every_running_worker(project, tokens, dollars):
    prepare(project, "b")
    script = MEET.format(2) + f"if task == 'b': time.sleep(600)\n{SPENDING.format(tokens, dollars)}"
    with_worker(project, script, worktrees=True, budget={"max_tokens": 50_000, "max_cost_usd": 2})
    ran = project.sia(*RUN, code=2)
    assert ran["status"] == "budget-exceeded"
    assert ["and the ceiling is" in each["reason"] for each in ran["results"]] == [True, True]
    assert 5 * tokens <= ran["budget"]["used_tokens"] < 200 * tokens + 10_000
    nothing_is_left(project)
    with_worker(project, worktrees=True, budget={"max_tokens": 10**7, "max_cost_usd": 1000})
    assert ("a:implement", "complete", "small") in endings(project.sia(*RUN))


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_attempt_is_charged_once_and_is_no_failure(project, how):
    told = """print('SIA_USAGE_JSON:{"input_tokens": 700}', flush=True); (here / "told").touch(); time.sleep(600)"""
    with_worker(project, f"if (role, turn) == ('implementer', 1): {told}")
    with started(project) as controller:
        until((beside(project) / "told").exists)
        controller.send_signal(how)
    ran = project.sia(*RUN)
    assert endings(ran)[-2] == ("a:implement", "complete", "small")
    assert ran["budget"]["used_tokens"] == project.sia(*RUN)["budget"]["used_tokens"] == 700 + 220
