"""A configured model reads the conversation while nobody waits."""

import json
import time
from unittest import mock

import pytest
from hooking import Conversation
from mock_model import MockModel, says

from sia.store import grants

SAID = "Money stays in whole cents from here on, since floats lost a penny."
ITEMS = [
    {
        "kind": "decision",
        "quote": "stays in whole cents",
        "title": "Keep money in cents",
        "text": "In shop.py.",
    },
    {"kind": "decision", "quote": "drop the ledger", "title": "Drop the ledger", "text": "It is old."},
]


def talk(project):
    agent = Conversation(project)
    agent.prompt(SAID)
    assert agent.stop("Understood. I may also drop the ledger.").output == {}
    return agent


@pytest.mark.slow
def test_only_what_quotes_the_person_is_proposed_and_each_turn_is_read_once(solo):
    solo.write("shop.py", "x = 1\n")
    with MockModel(says(json.dumps({"items": ITEMS}))) as server:
        solo.configure(model={"default": server.provider()})
        solo.sia("model", "allow", server.url)
        agent, deadline = talk(solo), time.monotonic() + 60
        (record,) = (solo / ".sia/local/prompts").iterdir()
        while '"kind": "read"' not in record.read_text() and time.monotonic() < deadline:
            time.sleep(0.1)
        (found,) = solo.sia("note", "candidates")["candidates"]
        assert (found["source"], found["files"], found["quote"]["context"]) == (
            "model",
            ["shop.py"],
            SAID.split(",")[0],
        )
        assert found["id"] in agent.write("shop.py").context
        assert solo.sia("model", "extract", "--conversation", "latest")["candidates"] == []
        assert len(server.requests) == 1


@pytest.fixture
def started():
    with mock.patch("sia.base.system.start_unwatched") as start:
        yield start


def run_started(project, started):
    command = started.call_args.args[0]
    return project.sia(*command[command.index("model") :])


def test_loopback_needs_consent_too_and_gets_nothing_from_before_it(solo, started):
    with MockModel(says(json.dumps({"items": []}))) as server:
        solo.configure(model={"default": server.provider()})
        agent = Conversation(solo)
        agent.prompt("I was at the clinic all morning.")
        agent.stop("Sorry to hear of the clinic.")
        agent.send("PreCompact", trigger="manual")
        assert not started.called
        solo.sia("model", "extract", "--conversation", "latest", "--background")
        assert not server.requests
        (told,) = solo.sia("model", "doctor")["background"]
        assert not told["allowed"] and f"`sia model allow {server.url}`" in told["advice"]

        assert "your prompts" in solo.sia("model", "allow", server.url)["background"][0]["advice"]
        agent.stop("Once more, sorry to hear of the clinic.")
        assert not started.called
        talk(solo)
        solo.sia("model", "allow", server.url)
        run_started(solo, started)
        assert SAID in server.requests[-1].prompt and "clinic" not in server.requests[-1].prompt

        started.reset_mock()
        solo.sia("model", "disallow", server.url)
        agent.prompt("Now go on with the refunds, please.")
        agent.stop("Done.")
        assert not started.called
        solo.sia("model", "extract", "--conversation", "latest")
        assert "clinic" in server.requests[-1].prompt and SAID not in server.requests[-1].prompt


@pytest.mark.parametrize("how", ["air_gapped", "no_model"])
def test_what_is_typed_while_sending_is_off_is_not_sent_later(solo, started, how):
    with MockModel(says(json.dumps({"items": []}))) as server:
        model = {"default": server.provider()}
        solo.configure(model=model)
        solo.sia("model", "allow", server.url)
        solo.configure(
            **({"air_gapped": True} if how == "air_gapped" else {"model": {**model, "extract": []}})
        )
        agent = Conversation(solo)
        agent.prompt("I was at the clinic all morning.")
        agent.stop("Sorry to hear of the clinic.")
        solo.configure(model=model, air_gapped=False)
        agent.stop("Once more, sorry to hear of the clinic.")
        assert not started.called
        agent.prompt("Now go on with the refunds, please.")
        agent.stop("Done.")
        run_started(solo, started)
        assert "refunds" in server.requests[-1].prompt and "clinic" not in server.requests[-1].prompt


def test_consent_that_did_not_mention_prompts_does_not_cover_them(solo, started):
    with MockModel(says("{}")) as server:
        solo.configure(model={"default": server.provider()})
        grants.give(str(solo.root), "models", {"allowed": [{"url": server.url, "key_env": None}]})
        talk(solo)
        solo.configure(model={"review": server.provider()})
        assert solo.sia("model", "allow", server.url)["background"] == []
        solo.configure(model={"default": server.provider()})
        talk(solo)
        solo.sia("model", "allow", server.url)
        solo.configure(model={"default": server.provider(), "extract": []})
        talk(solo)
        solo.configure(model={"default": server.provider()}, air_gapped=True)
        talk(solo)
    assert not started.called


def test_only_the_allowed_model_is_asked_and_only_its_quote_is_kept(solo, started):
    with MockModel(says("{}")) as other, MockModel(says(json.dumps({"items": ITEMS}))) as server:
        solo.configure(model={"default": [other.provider(), server.provider()]})
        solo.sia("model", "allow", server.url)
        talk(solo)
        (found,) = run_started(solo, started)["candidates"]
        assert not other.requests
    text = solo.sia("note", "keep", found["id"])["text"]
    assert 'out of context: "stays in whole cents"' in text and "from here on" not in text
