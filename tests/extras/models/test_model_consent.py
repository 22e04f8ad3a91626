"""`sia model doctor`, and what a config cannot do without the user."""

import shutil
import socket

import pytest
from mock_model import MockModel, down, fails
from support import codes

from sia.base.actor import AGENT_MARKERS
from sia.extras.models.model_settings import Provider

REMOTE = {"url": "http://models.invalid/v1", "name": "far"}
KEY = "correct-horse-battery"


@pytest.fixture
def no_sockets(monkeypatch):
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("A socket was opened"))


def test_the_doctor_probes_every_model_each_time(solo):
    assert solo.sia("model", "doctor")["models"] == []
    with MockModel('{"ok": true}') as server, down() as absent:
        solo.configure(model={"default": server.provider(), "review": [absent, server.provider()]})
        solo.sia("model", "doctor", code=2)
        found = solo.sia("model", "doctor", code=2)
    assert [(each["ok"], len(each["roles"])) for each in found["models"]] == [(True, 5), (False, 1)]
    assert (codes(found), found["tokens_today"]) == (["model-down"], 50)


def test_another_machine_needs_consent_which_a_clone_does_not_inherit(solo, tmp_path, no_sockets):
    solo.configure(model={"default": REMOTE})
    assert codes(solo.sia("model", "doctor", code=2)) == ["model-consent"]
    assert codes(solo.sia("model", "allow", REMOTE["url"] + "/")) == ["model-unencrypted"]
    solo.commit()
    clone = solo.clone(tmp_path / "clone")
    shutil.copytree(solo / ".sia/local", clone / ".sia/local")
    assert codes(clone.sia("model", "doctor", code=2)) == ["model-consent"]
    solo.configure(model={"default": {**REMOTE, "url": "http://other.invalid/v1"}})
    assert codes(solo.sia("model", "doctor", code=2)) == ["model-consent"]


def test_a_variable_is_sent_only_where_it_was_allowed_even_on_loopback(solo, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.setenv("OTHER_KEY", "other")
    with MockModel("{}", fails(401, f"Bad key {KEY}\x1b[2J")) as server:
        solo.configure(model={"default": server.provider(key_env="MODEL_KEY")})
        assert (codes(solo.sia("model", "doctor", code=2)), server.requests) == (["model-consent"], [])
        assert "--key-env MODEL_KEY" in solo.refused("model", "allow", server.url)
        solo.sia("model", "allow", server.url, "--key-env", "MODEL_KEY")
        solo.sia("model", "doctor")
        assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
        assert "Bad key [REDACTED] [2J" in solo.call("model", "doctor").out

        for unusable in ("", "two\nlines"):
            monkeypatch.setenv("MODEL_KEY", unusable)
            assert codes(solo.sia("model", "doctor", code=2)) == ["model-key"]
        solo.configure(model={"default": server.provider(key_env="OTHER_KEY")})
        assert codes(solo.sia("model", "doctor", code=2)) == ["model-consent"]

        solo.configure(model={"default": server.provider(key_env="MODEL_KEY")})
        assert server.url in solo.refused("model", "disallow", REMOTE["url"])
        assert solo.sia("model", "disallow", server.url)["allowed"] == []
        assert (codes(solo.sia("model", "doctor", code=2)), len(server.requests)) == (["model-consent"], 2)


def test_an_agent_may_withdraw_consent_but_not_give_it(solo, monkeypatch, no_sockets):
    solo.configure(model={"default": REMOTE})
    solo.sia("model", "allow", REMOTE["url"])
    monkeypatch.setenv(next(iter(AGENT_MARKERS)), "1")
    assert solo.sia("model", "disallow")["allowed"] == []
    assert "person-only" in solo.refused("model", "allow", REMOTE["url"])


def test_an_air_gap_shuts_loopback_too(solo):
    with MockModel("{}") as server:
        solo.configure(model={"default": server.provider()}, air_gapped=True)
        assert "air-gapped" in solo.refused("model", "doctor")
    assert server.requests == []


def test_bad_settings_are_named_and_a_pasted_key_is_not_repeated(solo, no_sockets):
    urls = ("file:///x", "localhost:80", "http://127.0.0.1@a.invalid", "http://a.invalid/#", "http://[1]/")
    for model in (
        *(
            {"default": {**REMOTE, "url": url}}
            for url in (*urls, "http://a.invalid:99999", "http://a.invalid\n")
        ),
        {"default": {**REMOTE, "key_env": KEY}},
        {"default": {**REMOTE, "api_key": KEY}},
        {"default": {**REMOTE, "thinking_tokens": 4000}},
        {"default": REMOTE, "allowed": True},
        {"default": "far"},
        {"daily_tokens": -1},
    ):
        solo.configure(model=model)
        said = solo.refused("model", "doctor")
        assert "model-config" in said
        assert KEY not in said
    solo.sia("status")


def test_only_a_plain_loopback_address_is_local():
    local = ["localhost", "LOCALHOST:80", "127.0.0.1", "127.8.9.1:1", "[::1]:8080"]
    others = ["localhost.a.invalid", "127.0.0.1.a.invalid", "0.0.0.0", "2130706433", "192.0.2.1", "[::]"]
    assert [host for host in local + others if Provider(url=f"http://{host}/v1", name="m").is_local] == local
