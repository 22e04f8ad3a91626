import hashlib
import json
import subprocess

import pytest
from orchestrating import MODELS, configuring, outside, planning, prepare
from support import SIA

REPORT = "# Report\n\nWrote the line in `{0}.txt` and read the file back to be sure of it.\n"
REVIEW = "# Review\n\nOpened `{0}.txt` and compared it with what the brief asks for.\n\nVerdict: {1}\n"


@pytest.fixture
def project(folder):
    folder.sia("init")
    folder.to_execution()
    prepare(folder, "a", "--risk", "low", "--complexity", "simple", "--estimated-tokens", "10000")
    return folder


def planned(project, **settings):
    project.sia(*configuring(project, **settings))
    return project.sia(*planning("native-host"))


def receipt(project, plan, operation, run, verdict="approved", **fields):
    task, role = operation.split(":")
    text = REPORT.format(task) if role == "implement" else REVIEW.format(task, verdict)
    given = {
        **{key: plan[key] for key in ("plan_id", "plan_hash")},
        "operation_id": operation,
        "status": "complete",
        "agent_id": f"agent-{run}",
        "native_run_id": f"run-{run}",
        "report_path": outside(project, f"report-{run}.md", text),
        **fields,
    }
    return "orchestrate", "receipt", "--file", outside(project, f"receipt-{run}.json", given)


def test_a_plan_routes_by_risk_and_is_hashed(project):
    prepare(project, "b", "--risk", "high", "--after", "a")
    plan = planned(project)
    assert [(each["requested_model_id"], each["depends_on"]) for each in plan["operations"]] == [
        ("small", []),
        ("medium", ["a:implement"]),
        ("large", ["a:review"]),
        ("large", ["b:implement"]),
    ]
    assert plan["operations"][0]["estimated_cost_usd"] == pytest.approx((6500 * 1 + 3500 * 5) / 1e6)
    rest = {key: value for key, value in plan.items() if key != "plan_hash"}
    compact = json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()
    assert hashlib.sha256(compact).hexdigest() == plan["plan_hash"]
    assert "plan-exists" in project.refused(*planning("native-host"))
    project.replace(f".sia/runs/{plan['run_id']}/dispatch-plan.json", "large", "small")
    assert "copy-edited" in project.refused("orchestrate", "status")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"models": {**MODELS, "cheap": {"id": "x", "input_usd_per_million": -1}}}, "input_usd_per_million"),
        ({"budget": {"max_cost_usd": float("nan")}}, "max_cost_usd"),
        ({"budget": {"max_token": 5}}, "budget.max_tokens is"),
        ({"workers": {"default": {"argv": ["x", "{promt_path}"]}}}, "unknown placeholder"),
        ({"workers": {"default": {"argv": ["x", "--model={model_id}"]}}}, "a whole one"),
        ({"workers": {"default": {"argv": ["{model_id}"]}}}, "start with a program"),
        ({"workers": {"default": {"argv": "x --y"}}}, "argv"),
        ({"models": None}, "models"),
    ],
)
def test_doubtful_settings_are_refused(solo, settings, words):
    before = solo.read(".sia/config.json")
    assert words in solo.refused(*configuring(solo, **settings))
    assert solo.read(".sia/config.json") == before


def test_ceilings_refuse_a_plan_and_stop_one_that_overruns(project):
    project.sia(*configuring(project, budget={"max_tokens": 15_499}))
    assert "over-budget" in project.refused(*planning("native-host"))
    plan = planned(project, budget={"max_tokens": 15_500})
    assert project.sia("orchestrate", "status")["status"] == "warning"
    done = project.sia(*receipt(project, plan, "a:implement", 1, telemetry={"input_tokens": 12_000}))
    status = project.sia("orchestrate", "status")
    assert (done["orchestration_status"], status["budget"]["reserved_tokens"]) == ("budget-exceeded", 0)
    assert not any(each["startable"] for each in status["operations"])
    assert "already used" in project.refused(*planning("native-host", "--replace"))


def test_wrong_receipts_change_nothing(project):
    plan = planned(project)
    for code, operation, fields in (
        ("receipt-early", "a:review", {}),
        ("receipt-invalid", "z:implement", {}),
        ("receipt-invalid", "a:implement", {"plan_hash": "0" * 64}),
        ("receipt-invalid", "a:implement", {"telemetry": {"input_tokens": -1}}),
        ("receipt-invalid", "a:implement", {"telemetry": {"cost_usd": float("inf")}}),
        ("model-mismatch", "a:implement", {"actual_model_id": "large"}),
        ("document-empty", "a:implement", {"report_path": None}),
    ):
        assert code in project.refused(*receipt(project, plan, operation, 1, **fields))
    project.sia(*receipt(project, plan, "a:implement", 1))
    assert "receipt-repeated" in project.refused(*receipt(project, plan, "a:implement", 2))
    assert "review-not-independent" in project.refused(
        *receipt(project, plan, "a:review", 2, agent_id="Agent_1")
    )
    assert '"rejected"' in project.refused(*receipt(project, plan, "a:review", 2, "rejected"))


def test_a_failure_escalates_until_no_tier_is_left(project):
    plan = planned(project)
    tiers = [
        project.sia(*receipt(project, plan, "a:implement", n, status="failed"))["tier"] for n in range(3)
    ]
    assert tiers == ["cheap", "current", "strong"]
    assert "sia task retry a" in project.sia("next")["commands"]
    assert project.sia("task", "retry", "a")["status"] == "prepared"
    assert project.sia("orchestrate", "status")["budget"]["used_tokens"] == 30_000


def test_a_saving_names_its_baseline(project):
    plan, used = planned(project), {"input_tokens": 1000, "output_tokens": 0}
    project.sia(*receipt(project, plan, "a:implement", 1, telemetry=used))
    project.sia(*receipt(project, plan, "a:review", 2, telemetry=used))
    saving = project.sia("orchestrate", "status")["saving"]
    assert (saving["saved_usd"], saving["quality"]) == (pytest.approx(0.006), "calculated")
    assert "on large" in saving["baseline"]


def race(project, commands):
    racers = [
        subprocess.Popen(
            [*SIA, *each], cwd=project.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        for each in commands
    ]
    return sorted(each.wait() for each in racers)


@pytest.mark.slow
def test_twenty_racing_processes_never_reserve_past_the_ceiling(project):
    project.sia(*configuring(project, budget={"max_tokens": 30_000}))
    assert race(project, [planning("native-host")] * 20) == [0] + [2] * 19
    plan = project.sia("orchestrate", "status")
    assert plan["budget"]["reserved_tokens"] == 15_500
    again = planning("native-host", "--replace")
    failures = [receipt(project, plan, "a:implement", n, status="failed") for n in range(14)]
    assert set(race(project, [*failures, *[again] * 6])) <= {0, 2}
    budget = project.sia("orchestrate", "status")["budget"]
    assert not budget["reserved_tokens"] or budget["used_tokens"] + budget["reserved_tokens"] <= 30_000
    used = 0
    for record in (each for path in project.log_files() for each in json.loads(path.read_text())["records"]):
        used += record["telemetry"]["total_tokens"] if record["type"] == "operation.settled" else 0
        if record["type"] == "orchestration.planned":
            assert used + record["plan"]["budget"]["reserved_tokens"] <= 30_000
