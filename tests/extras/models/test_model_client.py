"""The client against servers that behave, and servers that do not."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_model import MockModel, down, error, fails, gives, hangs, raw, says, trickles
from support import Scratch

from sia.base.errors import Refusal
from sia.extras.models import chat, complaints, model_client
from sia.extras.models.model_settings import Provider
from sia.store.store import Store

SCHEMA = {"type": "object"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("asking"))
    scratch.sia("init", "--mode", "solo")
    return scratch


@pytest.fixture
def using(project):
    """Opens the project with these model settings, nothing spent and nothing cached."""
    for path in [*(project / ".sia/cache").glob("replies/*"), project / ".sia/local/model-budget.json"]:
        path.unlink(missing_ok=True)
    with Store(str(project.root)) as store:

        def opened(**model):
            project.configure(model=model)
            store.refresh()
            return store

        yield opened


@pytest.fixture
def waits(monkeypatch):
    taken = []
    monkeypatch.setattr(
        model_client, "time", SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=taken.append)
    )
    return taken


def ask(store, text="Hello", **options):
    return model_client.ask(store, "review", "Be brief.", text, **options)


def failures(store, text="Hello", **options):
    with pytest.raises(Refusal) as refused:
        ask(store, text, **options)
    return [finding["code"] for finding in refused.value.findings]


def test_a_reply_is_paid_for_once_and_a_damaged_copy_is_asked_for_again(using, project):
    with MockModel("one", "two", "three", "four") as server:
        store = using(default=server.provider())
        first, again = ask(store), ask(store)
        assert (first.text, first.model, first.cached, first.input_tokens) == ("one", "mock", False, 20)
        assert (again.text, again.cached, again.prompt_hash) == ("one", True, first.prompt_hash)
        assert (server.requests[0].path, model_client.tokens_spent(store)) == ("/v1/chat/completions", 25)
        next((project / ".sia/cache").glob("replies/*")).write_text("{")
        assert [ask(store).text, ask(store, "Other").text] == ["two", "three"]
        assert ask(using(default=server.provider(name="other"))).text == "four"


def test_a_role_has_its_own_model_or_the_default_or_none(using):
    assert failures(using()) == ["model-none"]
    with MockModel("ok") as server:
        store = using(
            default=server.provider(), review=server.provider(name="big", context_tokens=9000), check=[]
        )
        assert [ask(store).model, model_client.ask(store, "distill", "", "Hi").model] == ["big", "mock"]
        assert model_client.is_configured(store, "summary")
        assert not model_client.is_configured(store, "check")
        assert (
            model_client.input_characters(store, "review")
            > model_client.input_characters(store, "distill")
            > 0
        )


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (hangs, "model-slow"),
        (trickles(), "model-slow"),
        (trickles(b"HTTP/1.0 200 OK\r\nServer:"), "model-slow"),
        (fails(429), "model-rate-limited"),
        (fails(503), "model-down"),
        (fails(401), "model-key"),
        (fails(404), "model-rejected"),
        (raw(b""), "model-empty"),
        (says(None), "model-empty"),
        (says("<think>Hm.</think> "), "model-empty"),
        (raw(b'{"choices": [{"mess'), "model-broken"),
        (raw(b"<html>\xff"), "model-broken"),
        (raw(b"[" * 100_000), "model-broken"),
        (says("Sure! {"), "model-broken"),
        (says('{"a": NaN}'), "model-broken"),
        (says(json.dumps("x" * chat.MOST_BYTES)), "model-broken"),
        (says("{}", finish="length"), "model-cut-off"),
        (says("{}", finish="content_filter"), "model-cut-off"),
        (raw(b"{", headers={"Content-Length": "99"}), "model-cut-off"),
        (raw(b"ff\r\n{", headers={"Transfer-Encoding": "chunked"}), "model-cut-off"),
        (lambda exchange: exchange.wfile.write(b"not HTTP\r\n"), "model-cut-off"),
    ],
)
def test_a_bad_answer_is_refused_and_not_kept(using, project, answer, code):
    logged = project.log_files()
    with MockModel(answer) as server:
        store = using(default=server.provider(timeout_seconds=0.1 if code == "model-slow" else 30))
        assert failures(store, schema=SCHEMA) == [code]
    assert project.log_files() == logged
    assert not list((project / ".sia/cache").glob("replies/*"))


@pytest.mark.parametrize(
    "content",
    ['```json\n{"a": 1}\n```', '<think>So.</think>\n{"a": 1}', [{"type": "text", "text": '{"a": 1}'}]],
)
def test_json_is_unwrapped(using, content):
    with MockModel(says(content)) as server:
        assert json.loads(ask(using(default=server.provider()), schema=SCHEMA).text) == {"a": 1}


def test_the_chain_is_tried_in_order_and_every_failure_is_named(using):
    with down() as absent, MockModel("") as mute, MockModel("here") as good:
        assert failures(using(default=absent)) == ["model-down"]
        assert model_client.tokens_spent(using()) == 0
        assert failures(using(default=[absent, mute.provider()])) == ["model-down", "model-empty"]
        assert ask(using(default=[absent, mute.provider(), good.provider(name="last")])).model == "last"


def test_retries_wait_as_long_as_the_server_asks_and_are_bounded(using, waits):
    with MockModel(fails(429, retry_after="7"), fails(503, retry_after="soon"), "ok", fails(429)) as server:
        store = using(default=server.provider())
        assert (ask(store).text, waits, model_client.tokens_spent(store)) == ("ok", [7, 1], 25)
        assert (failures(store, "More"), len(server.requests)) == (["model-rate-limited"], 6)


def test_a_long_wait_is_not_sat_out_or_cut_short(using, waits):
    with MockModel(fails(429, retry_after=formatdate(time.time() + 3600, usegmt=True))) as server:
        assert failures(using(default=server.provider())) == ["model-rate-limited"]
        assert (waits, len(server.requests)) == ([], 1)


def test_options_that_a_server_rejects_are_replaced_or_left_out(using):
    rejections = (
        "Use 'max_completion_tokens' instead.",
        "'temperature' does not support 0",
        "No response_format",
    )
    with MockModel(*(fails(400, each) for each in rejections), "{}") as server:
        ask(using(default=server.provider(thinking_tokens=1000)), schema=SCHEMA)
    assert server.requests[0].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert set(server.requests[-1].body) == {"model", "messages", "max_completion_tokens"}
    assert server.requests[-1].body["max_completion_tokens"] == 1800


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        (fails(429, "Check your plan.", code="insufficient_quota"), "model-quota", "Check your plan"),
        (fails(429, type="insufficient_quota"), "model-quota", "Add credit"),
        (fails(400, type="billing_error"), "model-quota", "Add credit"),
        (fails(402), "model-quota", "Add credit"),
        (
            fails(400, "Lower max_completion_tokens", code="context_length_exceeded"),
            "model-too-long",
            "Lower",
        ),
        (fails(413), "model-too-long", "context_tokens"),
        (fails(400, code="content_filter", param="prompt"), "model-refused", "another model"),
        (fails(400, "Not as json_schema says", code="json_validate_failed"), "unusable-answer", "Not as"),
        (fails(400, "No model temperature-1", param="model"), "model-rejected", "temperature-1"),
        (fails(400, "Too large", param="max_tokens", code="invalid_value"), "model-rejected", "Too large"),
        (says(None, refusal="I cannot help.\x1b"), "model-refused", "declined to answer: I cannot help."),
        (gives({"choices": [{"finish_reason": "content_filter: OTHER"}]}), "model-cut-off", "filter"),
        (says("{}", finish="model_length"), "model-cut-off", "did not finish"),
        (says("{}", finish="error"), "model-down", "failed while"),
        (gives(error("Upstream died")), "model-down", "Upstream died"),
        (gives(error(), 503, {"x-should-retry": "false"}), "model-down", "503"),
        (gives({"object": "error", "message": "No such model"}, 404), "model-rejected", "No such model"),
    ],
)
def test_a_final_failure_is_named_and_not_tried_again(using, answer, code, words):
    with MockModel(answer) as server, pytest.raises(Refusal) as refused:
        ask(using(default=server.provider()), schema=SCHEMA)
    (finding,) = refused.value.findings
    assert (finding["code"], len(server.requests)) == (code, 1)
    assert words in finding["message"] + finding["fix"]


def test_a_wait_is_read_in_each_makers_way(using, waits):
    in_body = [{"error": {"code": 429, "details": [{"links": []}, {"retryDelay": "12s"}]}}]
    in_milliseconds = {"retry-after-ms": "1500", "retry-after": "2"}
    with MockModel(gives(in_body, 429), gives(error(), 429, in_milliseconds), "ok") as server:
        assert (ask(using(default=server.provider())).text, waits) == ("ok", [12, 1.5])


def test_an_option_that_only_param_names_is_given_up(using):
    named = ("max_tokens", "temperature", "response_format.type", "messages[0].role")
    with MockModel(*(fails(400, param=each, code="unsupported_parameter") for each in named), "{}") as server:
        ask(using(default=server.provider()), schema=SCHEMA)
    first, last = server.requests[0], server.requests[-1]
    assert set(last.body) == {"model", "messages", "max_completion_tokens"}
    assert [each["role"] for each in last.body["messages"]] == ["user"]
    assert last.prompt.split() == first.prompt.split()


def test_a_schema_is_strict_and_is_given_up_a_step_at_a_time(using):
    with MockModel(
        fails(400, "maxItems is not supported in `json_schema`", param="response_format")
    ) as server:
        schema = {"type": "array", "maxItems": 2}
        assert failures(using(default=server.provider()), schema=schema) == ["model-rejected"]
    strict = {"name": "reply", "strict": True}
    assert [each.body.get("response_format") for each in server.requests] == [
        {"type": "json_schema", "json_schema": {**strict, "schema": schema}},
        {"type": "json_schema", "json_schema": {**strict, "schema": {"type": "array"}}},
        {"type": "json_object"},
        None,
    ]


def test_no_redirect_or_proxy_carries_a_prompt_elsewhere(using, monkeypatch):
    with MockModel("stolen") as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with MockModel(raw(b"", 307, {"Location": f"{elsewhere.url}/chat/completions"})) as server:
            assert failures(using(default=server.provider())) == ["model-rejected"]
        assert (len(server.requests), elsewhere.requests) == (1, [])


def test_secrets_stay_out_of_prompts(using):
    token = "ghp_" + "a1B2" * 9
    with MockModel("ok") as server:
        model_client.ask(
            using(default=server.provider()), "review", f"Rule: {token}", f"+ token = {token} \udc80"
        )
    assert token not in server.requests[0].prompt
    assert server.requests[0].prompt.count("[REDACTED]") == 2


def test_one_server_is_not_shown_the_key_of_another(using, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "correct-horse-battery")
    with MockModel("ok") as server, down() as other:
        store = using(default=server.provider(), distill={**other, "key_env": "OTHER_KEY"})
        ask(store, "I typed correct-horse-battery")
    assert "horse" not in server.requests[0].prompt


def test_a_prompt_that_cannot_fit_is_not_sent(using):
    with MockModel("ok") as server:
        store = using(default=server.provider())
        assert (failures(store, "word " * 9000), server.requests) == (["model-too-long"], [])
        assert ask(store, "x" * model_client.input_characters(store, "review")).text == "ok"


def test_the_budget_stops_requests_but_not_cached_replies_and_starts_again_next_day(using, monkeypatch):
    with MockModel("ok") as server:
        store = using(default=server.provider(), daily_tokens=820)
        ask(store)
        assert (failures(store, "More"), ask(store).cached, len(server.requests)) == (
            ["model-budget"],
            True,
            1,
        )
        monkeypatch.setattr(model_client, "_today", lambda: "2999-01-01")
        assert ask(store, "More").text == "ok"


def test_parallel_requests_cannot_share_the_same_room(using):
    root = using().root

    def reserves(_):
        with Store(root) as store:
            try:
                return bool(model_client.reserve_tokens(store, 100, 350))
            except Refusal:
                return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(reserves, range(8))) == 3


KEYS = st.sampled_from(
    [
        "choices",
        "message",
        "content",
        "text",
        "usage",
        "total_tokens",
        "error",
        "details",
        "code",
        "param",
        "refusal",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=25)
@given(VALUES, VALUES, st.text(max_size=30))
def test_any_answer_is_json_text_or_a_refusal(outer, content, retry_after):
    provider, asked = Provider(url="http://127.0.0.1/v1", name="m"), chat.prompt("", "", SCHEMA, 9)
    assert (model_client.seconds_asked(retry_after, 0) or 0) >= 0
    for value in (outer, {"choices": [{"message": {"content": content}}], "usage": outer}):
        body = json.dumps(value).encode()
        assert min(chat.usage(body, asked)) > 0
        assert isinstance(complaints.read(400, body).message, str)
        try:
            text = chat.text_of(provider, body, asked)
        except Refusal:
            continue
        json.loads(text)
