"""A configured model reads the conversation while nobody waits."""

import json
import time
from unittest import mock

import pytest
from hooking import Conversation
from mock_model import MockModel, says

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
        agent, deadline = talk(solo), time.monotonic() + 60
        (record,) = (solo / ".sia/local/prompts").iterdir()
        while '"kind": "read"' not in record.read_text() and time.monotonic() < deadline:
            time.sleep(0.1)
        (found,) = solo.sia("note", "candidates")["candidates"]
        assert (found["source"], found["files"], found["quote"]["words"]) == (
            "model",
            ["shop.py"],
            SAID.split(",")[0],
        )
        assert found["id"] in agent.write("shop.py").context
        assert solo.sia("model", "extract", "--conversation", "latest")["candidates"] == []
        assert len(server.requests) == 1


def test_nothing_is_sent_without_consent_or_with_the_role_off(solo, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "key")
    with MockModel(says("{}")) as server, mock.patch("sia.base.system.start_unwatched") as start:
        solo.configure(model={"default": server.provider(), "extract": []})
        talk(solo)
        assert not start.called
        solo.configure(model={"default": server.provider(key_env="SHOP_KEY")})
        talk(solo)
        command = start.call_args.args[0]
        assert "sia model allow" in solo.refused(*command[command.index("model") :])
        assert not server.requests
