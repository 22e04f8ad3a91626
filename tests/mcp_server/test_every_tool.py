"""The SDK's own client lists and calls every tool, and holds each result to its schema.

To cover a new tool, add a call to a story, or add a story to `STORIES`.
"""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters
from orchestrating import configuring, outside
from support import INSTRUCTIONS, INTAKE, PLAN, SIA, SPEC, UNITTEST, Scratch

BRIEF = (
    "# Brief\n\nWrite `total` and `discount` in shop.py, with a unit test for each of the two functions.\n"
)
REPORT = "# Report\n\nI added both functions to shop.py and wrote their tests. The two tests pass locally.\n"
REVIEW = "# Review\n\nVerdict: approved\n\nI read the diff against the brief and reran the suite; nothing is amiss.\n"
INTEGRATION = (
    "# Integration\n\nVerdict: pass\n\nThe whole unittest suite ran on the combined work, with no failure.\n"
)


async def solo_change(call, project):
    await call("init", mode="solo")
    project.sia("init", "--check", UNITTEST)
    await call("owner", stage="spec", to="bmad")
    assert (await call("next"))["current_stage"] == "intake"
    await call("advance", evidence=[project.write("docs/intake.md", INTAKE)])
    await call("inspect", file=project.write("docs/spec.md", SPEC), **{"as": "spec"})
    await call("advance", evidence=["docs/spec.md"])
    await call("advance", evidence=[project.write("AGENTS.md", INSTRUCTIONS)])
    await call("advance", skip="No skill is needed")
    await call("advance", all=True)
    await call("advance", evidence=[project.write("docs/plan.md", PLAN)])
    project.replace("docs/spec.md", "by hand", "on paper")
    await call("amend")
    project.build()
    project.replace("docs/plan.md", "[x]", "[ ]")
    await call("task_done", task="T001")
    await call("task_skip", task="T002", reason="It came with the first task")
    assert (await call("run", timeout=60))["ok"]
    await call("trace_link", requirement="FR-001", test="tests/test_discount.py")
    await call("trace_unlink", requirement="FR-001", test="tests/test_discount.py")
    await call("trace_keep", requirement="FR-001")
    await call("trace_keep", requirement="FR-001", undo=True)
    await call("trace_waive", requirement="FR-002", reason="Only seen on paper")
    await call("trace_retire", test="tests/test_total.py", reason="The till adds up now")
    name = (await call("advance", all=True))["change"]
    await call("trace_supersede", requirement=f"{name}/FR-001", by=f"{name}/FR-002", reason="One says it all")
    await call("trace_drop", requirement=f"{name}/FR-002", reason="Not wanted")
    await call("change_reopen", name=name)
    await call("change_back", to="plan")
    await call("change_start", name="typo", intent="Fix a typo in the shop's greeting", quick=True)
    await call("change_switch", name="typo")
    await call("change_abandon", reason="Not needed")
    for name in ("status", "trace", "check", "change_list", "log", "doctor"):
        await call(name)


async def rules(call, project):
    await call("init", mode="advisory")
    seen = {"signal": "review", "context": "Printed to debug", "severity": "low", "error_class": "noise"}
    await call("record", outcome="deviation", **seen)
    event = await call("capture", **seen)
    await call(
        "rule_add",
        text="Keep quiet",
        scope="*",
        severity="low",
        error_class="noise",
        source_event=event["id"],
    )
    rule = await call("rule_learn", text="Never print", user_quote="Stop printing", forbid=r"print\(")
    assert not (await call("preflight", scope=["shop.py"], text="print(1)"))["clear"]
    await call("rule_show", id=rule["id"])
    for name in ("rule_list", "rule_test", "rule_sync", "rule_import", "convergence"):
        await call(name)
    await call("rule_retire", id=rule["id"], reason="Printing is fine now")


async def dispatched_task(call, project):
    await call("init", mode="orchestrator")
    project.to_execution()
    await call("task_prepare", task="T001", brief=project.write("b.md", BRIEF), files=["shop.py", "tests"])
    await call("task_dispatch", task="T001", host="claude", agent_id="one", native_run_id="r1")
    project.build()
    papers = {"report": project.write("r.md", REPORT), "review": project.write("v.md", REVIEW)}
    await call("task_finish", task="T001", reviewer_agent_id="two", review_native_run_id="r2", **papers)
    await call("integration", evidence=project.write("i.md", INTEGRATION))


async def orchestration(call, project):
    await call("init", mode="orchestrator")
    project.to_execution()
    await call("task_claim", paths=["notes.txt"])
    assert await call("task_claims")
    await call("task_release", paths=["notes.txt"])
    await call("task_import")
    await call("task_cancel", task="T002")
    await call("task_retry", task="T002")
    await call("task_list")
    await call("orchestrate_example")
    assert (await call("orchestrate_status"))["status"] == "not-planned"
    await call("orchestrate_configure", file=configuring(project)[-1])
    plan = await call("orchestrate_plan", backend="native-host", host="claude")
    project.write("shop.py", "RATE = 10\n")
    receipt = {"plan_id": plan["plan_id"], "plan_hash": plan["plan_hash"], "operation_id": "T001:implement"}
    receipt |= {"status": "complete", "agent_id": "one", "native_run_id": "r1"}
    receipt["report_path"] = outside(project, "report.md", REPORT)
    await call("orchestrate_receipt", file=outside(project, "receipt.json", receipt))
    assert (await call("orchestrate_status"))["status"] == "running"
    assert (await call("change_diff"))["steps"][0]["id"] == "T001"
    assert (await call("undo", step="T001", apply=True))["reopens_task"]


async def skills(call, project):
    await call("init", mode="solo")
    project.advance("docs/intake.md", INTAKE)
    project.advance("docs/spec.md", SPEC)
    await call("skill_context")
    await call(
        "skill_write",
        name="order-totals",
        description="How totals are computed. Use when changing the total of an order.",
        body="Add the prices with `sum`, then take the discount off. Test an empty order, and one of exactly 100.",
        requirements=[{"source": "docs/spec.md", "quote": "must add up the prices of all the items"}],
    )
    assert [each["name"] for each in await call("skill_list")] == ["order-totals"]
    await call("skill_match", task="change the total of an order")
    await call("skill_retire", name="order-totals", reason="The code says it all")


async def documents(call, project):
    await call("init")
    await call("memory_ingest", sources=[project.write("page.html", "<p>Queues smooth out bursts.</p>")])
    await call("memory_promote", notes=[(await call("memory_staged"))["notes"][0]["id"]])
    assert (await call("note_decide", title="Use a queue"))["number"] == 1


async def setting_up(call, project):
    await call("init")
    for name in ("git_hooks_install", "git_hooks_remove", "guide", "adapter_list"):
        await call(name)
    await call("adapter_install", host="claude")
    await call("adapter_remove", host="claude")
    await call("template", kind="spec")
    await call("explain", code="bad-input")
    await call("schema", name="next")


async def finding_code(call, project):
    await call("init", mode="solo")
    project.to_execution()
    project.build()
    project.commit()
    assert (await call("index"))["languages"]["python"] == 3
    assert (await call("search", query="discount", files=True, explain=True))["results"][0][
        "path"
    ] == "shop.py"
    assert (await call("brief", task="Fix the discount", explain=True))["files"][0]["path"] == "shop.py"
    await call("code_impact", target="shop.py")
    for name in ("code_def", "code_refs", "code_calls", "code_history"):
        await call(name, symbol="discount")
    for name in ("code_tests", "code_outline"):
        await call(name, path="shop.py")
    await call("code_query", query="(function_definition) @found")
    await call("code_map")
    await call("trace_suggest")
    await call("report", kind="risk")
    await call("pack_list")
    project.sia("workspace", "create", "every-tool", ".")
    await call("workspace_list")
    await call("workspace_compare", name="every-tool")


async def candidates(call, project):
    project.sia("init", "--mode", "advisory")
    first, second = [await call("note_flag", reason=reason) for reason in ("The cache lies", "A slow start")]
    assert len((await call("note_candidates"))["candidates"]) == 2
    assert (await call("note_keep", candidate=first["id"]))["kind"] == "lesson"
    await call("note_dismiss", candidate=second["id"])
    offered = await call("note_offer", points=["Use cents | rejected: floats", "surprise: Tax loads late"])
    assert len(offered["candidates"]) == len((await call("note_dismiss", all=True))["dismissed"]) == 2


async def upkeep(call, project):
    await call("init", mode="solo")
    project.write("shop.py", "RATE = 10\n")
    project.commit()
    said = ("Round prices to cents", "Never round prices to cents")
    first, second = [
        (await call("note_add", kind="decision", title=each, about=["shop.py"]))["id"] for each in said
    ]
    assert len((await call("why", path="shop.py"))["decisions"]) == 2
    assert (await call("brief", research="shop.py"))["decisions"]
    await call("note_neighbours", node=first)
    await call("note_path", start=first, end="shop.py")
    for name in ("memory_conflicts", "memory_verify", "memory_stats"):
        await call(name)
    await call("memory_resolve", keep=second, other=first)
    await call("memory_diff", before="HEAD")
    await call("memory_rollback", time="HEAD")


async def notes(call, project):
    await call("init")
    bug = (await call("note_add", kind="bug", title="Totals drift by a cent"))["id"]
    fix = (await call("note_add", kind="solution", title="Round once"))["id"]
    await call("note_link", note=fix, edge="solves", target=bug)
    assert [each["id"] for each in (await call("note_show", note=bug))["backlinks"]] == [fix]
    await call("note_confirm", note=fix)
    better = (await call("note_supersede", note=fix, title="Count in whole cents"))["id"]
    await call("note_retract", note=bug)
    assert [each["id"] for each in (await call("note_list"))["notes"]] == [better]


STORIES = (
    notes,
    documents,
    upkeep,
    candidates,
    solo_change,
    rules,
    dispatched_task,
    orchestration,
    skills,
    finding_code,
    setting_up,
)


@pytest.mark.slow
def test_the_sdk_client_lists_and_calls_every_tool(tmp_path):
    called = set()

    async def play(story, client, listed):
        project = Scratch(tmp_path / story.__name__)

        async def call(name, /, **arguments):
            tool, log = listed[f"sia_{name}"], project.log_files()
            result = await client.call_tool(tool.name, {"project_root": str(project.root), **arguments})
            text = result.content[0].text
            assert not result.is_error, f"{name}: {text}"
            if tool.annotations and tool.annotations.read_only_hint:
                assert project.log_files() == log
            called.add(tool.name)
            if tool.output_schema is None:
                return text
            assert result.structured_content in (json.loads(text), {"result": json.loads(text)})
            return json.loads(text)

        await story(call, project)

    async def everything():
        command, *arguments = *SIA, "mcp", "--tools", "all"
        server = StdioServerParameters(command=command, args=arguments, env=dict(os.environ), cwd=tmp_path)
        async with Client(server) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            for story in STORIES:
                await play(story, client, listed)
        return set(listed)

    assert asyncio.run(everything()) - called == set()
