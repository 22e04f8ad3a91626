import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.base.redaction import redact, secrets

# Joined at run time, so that no scanner finds a secret in this file.
RANDOM = "q7Zr2LmX" + "9vKt4BwN" + "c8Hd3JpF" + "6sYg5TaE" + "1uRi0oVb"
PASSWORD = "hunter" + "2x9"
KEY_LINE = "-----{} RSA PRIVATE" + " KEY-----"
KEY = "\n".join([KEY_LINE.format("BEGIN"), RANDOM, RANDOM, KEY_LINE.format("END")])
TOKENS = [
    "AKIA" + RANDOM[:16].upper(),
    *(prefix + RANDOM for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-", "sk-", "sk-ant-", "sk_live_")),
    *(prefix + RANDOM for prefix in ("AIza", "npm_", "hf_", "pypi-AgE")),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    KEY,
]
IN_CONTEXT = [
    ("postgres://app:{}@db/shop", PASSWORD),
    ("redis://:{}@cache", "p@" + PASSWORD),
    ("curl -H 'Authorization: Bearer {}'", RANDOM),
    ('"Authorization": "Basic {}"', "dXNlcjpw" + "YXNzd29yZA=="),
    ("DB_PASSWORD={} make", PASSWORD),
    ('"apiKey": "{}",', RANDOM),
    ("aws_secret_access_key = {}", RANDOM),
    ("https://host/path?token={}&page=2", RANDOM),
    ("login --password {} --verbose", PASSWORD),
    ("my password is {}.", PASSWORD),
    ("The password for the staging database is {}, keep it safe", PASSWORD),
]
ORDINARY = [
    "The password is required, and the token is refreshed.",
    "password = request.form['password']",
    "token = self.tokens2.next_token",
    "secret = load_secret2(path)",
    "api_key = API_KEY_V2",
    "max_token = 100000000",
    "password: str = Field(min_length=8)",
    "Authorization: Bearer ${TOKEN}",
    "Use bearer authentication; authorization: required",
    'password = "changeme"',
    'token = os.environ["TOKEN"]',
    "the password is bcrypt-hashed",
    "tests/test_token.py::test_secret_key[sha256]",
    "tests/token::test_refresh2",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b, evt-0123456789ab",
    "private_key: ~/.ssh/id_ed25519",
    "git@github.com:org/repo.git http://localhost:8080/a@b",
    "task-management-and-risk-assessment-2024",
    f"if line == '{KEY_LINE.format('BEGIN')}':",
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_known_formats_are_found_anywhere(token):
    assert redact(f"got {token} back") == "got [REDACTED] back"
    assert [line for _, line in secrets(f"one\ntwo {token}")] == [2]


@pytest.mark.parametrize(("template", "value"), IN_CONTEXT, ids=range(len(IN_CONTEXT)))
def test_only_the_value_is_taken_out(template, value):
    assert redact(template.format(value)) == template.format("[REDACTED]")
    assert len(secrets(template.format(value))) == 1


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert (redact(text), secrets(text)) == (text, [])


def test_a_key_that_was_cut_off_or_escaped_is_still_taken_out():
    assert RANDOM not in redact(KEY[:-40] + "\nnext line")
    assert redact(KEY.replace("\n", "\\n")) == "[REDACTED]"


def test_a_made_up_value_is_hidden_but_not_reported():
    text = "password = 'fake" + "Value42'"
    assert (redact(text), secrets(text)) == ("password = '[REDACTED]'", [])


@given(
    st.lists(st.sampled_from([*TOKENS, *ORDINARY, PASSWORD, "password", "://a:", *"=:@\"' \n."]) | st.text())
)
def test_redacting_twice_changes_nothing(parts):
    once = redact("".join(parts))
    assert redact(once) == once


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "eyJa-",
        "token=",
        "token='",
        "token=a(",
        "://a:",
        "bearer ",
        "sk-",
        "token is ",
        KEY_LINE.format("BEGIN"),
    ],
)
def test_time_is_linear(unit):
    started = time.process_time()
    redact(unit * (200_000 // len(unit)) + "(@")
    assert time.process_time() - started < 2


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "\\x1b", "\\033"])
def test_colour_codes_hide_no_secret_and_the_rest_keeps_its_colours(escape):
    on, off = f"{escape}[38;5;124m", f"{escape}[m{escape}[K"
    for before, secret in [
        (f"login({on}", f"ghp_{RANDOM}"),
        (f"token{on}", f"ghp_{RANDOM}"),
        (f"found {on}", f"ghp_{off}{RANDOM}"),
        (f"{on}api_key{off} = {on}", RANDOM),
        (f"postgres://{on}app{off}:", PASSWORD),
    ]:
        after = f"{off}@db" if "://" in before else f"{off} done"
        assert redact(before + secret + after) == f"{before}[REDACTED]{after}"
        assert [line for _, line in secrets(f"{on}\n{before}{secret}{after}")] == [2]
    honest = f"{on}api_key{off} = {on}os{off}.{on}environ{off}[{on}'KEY'{off}]"
    assert redact(honest) == honest
