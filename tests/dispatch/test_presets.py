"""host_output/ is what the real CLIs printed against a scripted model: 100 tokens in and 10 out a request.

gemini-failed.txt was printed to stderr, and the rest to stdout.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.base import validation
from sia.dispatch import dispatch_settings
from sia.dispatch.usage import Reported
from sia.dispatch.workers.presets import PRESETS, Answer, read

REPORT = "Wrote a.py.\n\nVerdict: approved"
ODD = ["null", "true", "-1", "1.5", "NaN", "1e999", "9" * 30, '"\\ud800"', '""', "[]", "[{}]", "{}"]


def printed(host, how="done"):
    return (Path(__file__).parent / f"host_output/{host}-{how}.txt").read_text(encoding="utf-8")


def tokens(said):
    return said.usage["input_tokens"], said.usage["output_tokens"]


@pytest.mark.parametrize(
    ("host", "used", "cost", "model"),
    [
        # Claude and Gemini each ran a subagent, which made four of the seven requests.
        ("claude", (700, 70), 0.00096, "claude-sonnet-5-6"),
        ("codex", (200, 20), None, None),
        ("gemini", (700, 70), None, "gemini-2.5-pro"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_finished_run(host, used, cost, model, newline):
    said = read(host, f"[notice] An update is out.\n{printed(host)}\nBye.\n".replace("\n", newline))
    assert (said.report, said.failure, said.model_id) == (REPORT, "", model)
    assert (tokens(said), said.usage.get("cost_usd"), said.usage["source"]) == (used, cost, host)
    assert f'"{said.run_id}"' in printed(host)


@pytest.mark.parametrize(
    ("host", "counts", "used"),
    [
        ("claude", {"cacheReadInputTokens": 5000, "cacheCreationInputTokens": 30}, (5730, 70)),
        ("codex", {"cached_input_tokens": 150, "reasoning_output_tokens": 5}, (200, 20)),
        ("gemini", {"cached": 600, "thoughts": 5, "tool": 3}, (703, 75)),
    ],
)
def test_cached_and_thinking_tokens_are_counted_once(host, counts, used):
    output = printed(host).replace('": ', '":')
    for key, count in counts.items():
        assert f'"{key}":0' in output
        output = output.replace(f'"{key}":0', f'"{key}":{count}', 1)
    assert tokens(read(host, output)) == used


@pytest.mark.parametrize(
    ("host", "reason"),
    [("claude", "Not logged in"), ("codex", "Missing environment variable"), ("gemini", "GEMINI_API_KEY")],
)
def test_a_host_with_no_login_says_so(host, reason):
    said = read(host, printed(host, "failed"))
    assert reason in said.failure and not said.report


def test_claude_set_to_verbose_prints_a_list():
    output = json.dumps([{"type": "system"}, json.loads(printed("claude"))])
    assert read("claude", output) == read("claude", printed("claude"))


def test_an_error_that_codex_recovers_from_is_no_failure():
    assert not read("codex", '{"type":"error","message":"Reconnecting"}\n' + printed("codex")).failure


@pytest.mark.parametrize("host", PRESETS)
def test_cut_off_or_foreign_output_is_a_failure_and_never_a_report(host):
    whole = printed(host).rstrip()
    others = [printed(other) for other in PRESETS if other != host]
    for output in [*(whole[:end] for end in range(1, len(whole), 7)), *others, REPORT, "[" * 100_000]:
        said = read(host, output)
        assert said.failure and not said.report and not said.usage


@pytest.mark.parametrize("host", PRESETS)
def test_no_output_leaves_the_reason_to_stderr(host):
    assert read(host, "\n") == Answer("")


def test_unsound_counts_are_left_to_the_estimate():
    said = read("codex", printed("codex").replace('"input_tokens":200', '"input_tokens":-200'))
    assert (said.report, said.usage) == (REPORT, {})


@given(st.sampled_from(list(PRESETS)), st.sampled_from(["done", "failed"]), st.data())
def test_any_value_in_any_place_gives_what_a_receipt_accepts(host, how, data):
    parts = printed(host, how).replace('": ', '":').split('":')
    for odd in ODD:
        at = data.draw(st.integers(1, len(parts) - 1))
        said = read(host, '":'.join(parts[:at]) + f'":{odd},"was":' + '":'.join(parts[at:]))
        assert not validation.problems(Reported, said.usage)
        json.dumps(said, ensure_ascii=False, allow_nan=False).encode()


@pytest.mark.parametrize("host", PRESETS)
def test_a_preset_is_a_valid_worker(host):
    models = {tier: {"id": "model"} for tier in dispatch_settings.TIERS}
    chosen = dispatch_settings.read(
        {"models": models, "workers": {"default": {"preset": host}}}, "settings.json"
    )
    assert chosen["workers"]["default"]["argv"][0] == host
