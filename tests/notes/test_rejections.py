"""A decision comes back before the edit that writes what it rejected."""

import pytest
from hooking import Conversation
from hypothesis import given, settings
from hypothesis import strategies as st

from sia.notes import rejections
from sia.notes.bearing import Edit
from sia.search import terms

TITLE = "Keep invoices in Postgres"


def is_recalled(option, written, replaced="", title=TITLE):
    point = ("note", terms.joined(title), [], rejections.signs([option], title))
    return bool(Edit("", ["m.py"], written, replaced).by_words([point]))


@pytest.mark.parametrize(
    ("option", "reverses", "harmless"),
    [
        ("SHA-256", "hashlib.sha256", "sha1(data[:256])"),
        ("sha256", 'digest("SHA-256")', "sha512"),
        ("SHA-1", "_lazy_sha1", "sha256(1)"),
        ("SQLite", "import sqlite3", "sql = literal"),
        ("MongoDB: no joins", "mongodb://", "joins"),
        ("switching to Redis, because it is fast", "import redis", "redistribute fast"),
        ("pickle or YAML", "yaml.load(x)", "load(x)"),
        ("a global lock", "GLOBAL_LOCK = 1", "global x\nwith lock:"),
        ("websockets, more complex and slower", "import websockets", "slower = True"),
        ("moment", "import moment", "# wait a moment\nlock()"),
        ("Go, Perl", "go(invoice)", "go(next)"),
        ("retries", "retries = 3", "tries = 3"),
        ("floats", "float(invoice)", "float(width) + value"),
        ("Soft deletes", "soft_delete(row)", "soft = True"),
        ("Redis cache", "redis.set(invoice)", "cache = {}"),
        ("one Postgres per tenant", "one_postgres_per_tenant", "postgres.connect()"),
    ],
)
def test_an_option_is_known_however_it_is_spelled_and_not_by_a_common_word(option, reverses, harmless):
    assert is_recalled(option, reverses)
    assert not is_recalled(option, harmless)
    assert not is_recalled(option, "x = 1", replaced=reverses)


def test_the_hook_gives_it_while_it_waits_and_once_it_is_kept(solo):
    def told(content):
        agent = Conversation(solo)
        agent.send("SessionStart", source="startup")
        return agent.write("signer.py", content).context

    solo.sia("note", "offer", "Keep SHA-1 as the default digest | rejected: SHA-256 | rejected: pickle")
    for is_kept in (False, True):
        kept = solo.sia("note", "keep", "--all")["kept"] if is_kept else []
        assert "Keep SHA-1" in told("method = hashlib.sha256\n")
        assert "Keep SHA-1" in told("import pickle\n")
        assert told("size = 256\nsha = commit()\n") == ""
    solo.sia("note", "retract", kept[0]["id"], "--reason", "Old tokens have expired")
    assert told("import pickle\n") == ""


@settings(derandomize=True, max_examples=60)
@given(st.text("aB1 -,:(`.\n\u2028\u00a0\u0130\u6d6e"))
def test_any_option_gives_signs_of_one_line_each(option):
    for sign in rejections.signs([option], TITLE):
        assert sign.splitlines() == [sign] and rejections.keys(sign)
