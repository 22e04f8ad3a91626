"""What a captured decision commits, when it comes back, and what happens when it is reversed."""

import os
from unittest import mock

import pytest
from hooking import Conversation
from hooks.test_decisions import ASK, next_day, offer, shop, waiting  # noqa: F401
from support import CODE, unittest_file

from sia.notes import bearing
from sia.notes.documents import commit_messages
from sia.notes.spoken import Spoken
from sia.project import written_decisions
from sia.store.store import Store


@pytest.fixture
def project(shop):  # noqa: F811
    return shop


def offered(project, point):
    return offer(project, point)["candidates"][0]["id"]


def keep(project, *args):
    with mock.patch.dict(os.environ, CLAUDECODE="1"):
        return project.sia("note", "keep", *args)


def test_only_the_quoted_line_is_committed_and_it_is_shown_first(project):
    Conversation(project).prompt("the staging word is tulip\ngo with plain text mails\nAcme Ltd complained")
    said = project.call("note", "offer", "Mails are plain | said: go with plain text mails").out
    assert "go with plain text mails" in said
    assert keep(project, "--all")["kept"][0]["said"] == "go with plain text mails"
    logged = "".join(each.read_text() for each in (project / ".sia/log").rglob("*.json"))
    assert "plain text mails" in logged and "tulip" not in logged and "Acme" not in logged


def test_a_quote_has_what_its_meaning_needs_and_no_more(project):
    words, long = "send the mail twice", "I do not want, " + "for a good reason, " * 30
    whole = (
        "Never, under any circumstances, e.g. send the mail twice.",
        "Do not retry, resend etc. or send the mail twice.",
        f"{long}to send the mail twice.",
        "Send the mail twice, but only on a timeout.",
        "Use <date-picker>send the mail twice</date-picker> here.",
    )
    cases = {
        **{each: each for each in whole},
        "Acme Ltd is cross, send the mail twice. Thanks.": f"{words}.",
        "Please send the\nmail twice.\nAcme is cross.": "Please send the mail twice.",
        "Never do these:\n- log in\n- send the mail twice": None,
        "I do not want you to\nsend the mail twice.": None,
        f"{long * 4}to send the mail twice.": None,
    }
    for number, (prompt, expected) in enumerate(cases.items()):
        talk = Spoken(Store(str(project.root)), str(number))
        talk.hear("said", prompt)
        quote = talk.quote(words)
        shown = quote.get("context", quote["words"])
        assert (shown, quote["verified"]) == (expected or words, bool(expected)), prompt
        assert quote["words"].rstrip(".") == words


@pytest.mark.parametrize(
    ("prompt", "words", "private"),
    [
        ("i was at the clinic so lets use postgres for orders and my login is ann", "use postgres", "clinic"),
        ("I am quitting in March, so we use cents for money, not floats.", "we use cents", "quitting"),
        ("Never use floats here.", "use floats", "Never"),
    ],
)
def test_the_rest_of_a_sentence_is_recalled_here_and_never_shared(project, prompt, words, private):
    Conversation(project).prompt(prompt)
    report = offer(project, f"A point | said: {words} | about: shop.py")
    assert report["candidates"][0]["said"] == words and "stays here" in report["advice"]
    assert f'The user said: "{prompt}"' in next_day(project)
    (kept,) = keep(project, "--all")["kept"]
    text = project.sia("note", "show", kept["id"])["text"]
    assert text == f'Unverified, and perhaps out of context: "{words}"'
    project.commit()
    assert private not in project.git("log", "-p") + project.call("memory", "export").out


def test_only_a_whole_sentence_is_kept_as_the_users_words(project):
    Conversation(project).prompt("Hello. Mails are plain text. I refuse to do this, send them twice.")
    offer(project, "Plain | said: mails are plain text", "Twice | said: send them twice")
    keep(project, "--all")
    assert {each["text"] for each in project.sia("note", "list")["notes"]} == {
        'The user said: "Mails are plain text."',
        'Unverified, and perhaps out of context: "send them twice"',
    }


def test_a_name_is_completed_when_it_can_mean_one_file(project):
    for path in (
        "src/app/timed.py",
        "src/app/untimed.py",
        "src/app/urls.py",
        "src/api/urls.py",
        "src/shop.py",
    ):
        project.write(path, "def now(): ...\n")
    assert "src/app/timed.py" in offer(project, "Stamps stay whole | about: timed.py")["advice"]
    assert "Stamps stay whole" in next_day(project, "src/app/timed.py")
    offer(project, "Stamps stay whole | about: api/urls.py::now, api/, shop.py, ./urls.py, med.py")
    assert waiting(project)[0]["files"][1:] == [
        "src/api/urls.py::now",
        "src/api",
        "shop.py",
        "urls.py",
        "med.py",
    ]
    assert "src/api/urls.py, src/app/urls.py" in project.refused("note", "offer", "Flat | about: urls.py")


def test_a_decision_about_a_file_to_come_outlives_keeping_and_edits(project):
    assert (
        "limiter.py does not exist yet" in offer(project, "Use a token bucket | about: limiter.py")["advice"]
    )
    name = keep(project, "--all")["kept"][0]["id"]
    assert name in next_day(project, "limiter.py")
    assert name in next_day(project, "other.py", "token = bucket.take()\n")
    project.sia("note", "confirm", name)
    project.write("limiter.py", "def allow(user):\n    left = tokens(user)\n    return left > 0\n")
    project.commit()
    project.git("mv", "limiter.py", "rates.py")
    note = project.sia("note", "show", name)
    assert (note["freshness"], note["about"][0]["path"]) == ("fresh", "rates.py")
    (project / "rates.py").unlink()
    assert project.sia("note", "show", name)["freshness"] == "rotten"


def test_only_a_named_symbol_goes_stale_and_a_candidate_can_rot(project):
    offer(project, "Prices are cents | about: shop.py", "Totals are exact | about: shop.py::total")
    keep(project, "--all")
    project.replace("shop.py", "sum(prices)", "sum(prices) + 0")
    states = {each["title"]: each["freshness"] for each in project.sia("note", "list")["notes"]}
    assert states == {"Prices are cents": "fresh", "Totals are exact": "stale"}
    offer(project, "Carts are lists | about: shop.py")
    (project / "shop.py").unlink()
    assert "Carts are lists (decision" in (told := next_day(project)) and "gone, not yet kept" in told


def test_one_with_no_file_is_matched_by_words_whatever_was_edited_and_once_kept(project):
    Conversation(project).wrote("shop.py")
    name = offered(project, "Receipts are plain text")
    assert waiting(project)[0]["files"] == []
    for is_kept in (False, True):
        name = keep(project, name)["id"] if is_kept else name
        agent = Conversation(project)
        agent.send("SessionStart", source="startup")
        assert agent.write("mail.py", "x = 1\n").context == ""
        assert name in agent.write("mail.py", "def receipt(text): ...\n").context
        assert name in next_day(project, "receipts.py")


def test_words_bring_up_only_the_newest_notes_and_choices_first(project, monkeypatch):
    def add(kind, title):
        return project.sia("note", "add", "--kind", kind, "--title", title)["id"]

    def told(most):
        monkeypatch.setattr(bearing, "_MOST_READ", most)
        agent = Conversation(project)
        agent.send("SessionStart", source="compact")
        context = agent.write("mail.py", "def receipt(text, refund, days): ...\n").context
        return [name for name in names if name in context]

    names = [
        add("decision", "Receipts are plain text"),
        add("concept", "A refund takes five days"),
        add("concept", "Mail goes out at night"),
        add("decision", "Invoices are never text"),
    ]
    choice, older, newer, _ = names
    assert [told(most) for most in (1, 2, 3, 4, 5)] == [
        [],
        [choice],
        [choice, newer],
        *[[choice, older, newer]] * 2,
    ]
    project.sia("note", "retract", choice, "--reason", "They are HTML now")
    assert told(3) == [older, newer]


@pytest.mark.parametrize("kept", ["neither", "old", "old later", "new", "both"])
def test_a_reversal_leads_and_both_are_marked(project, kept):
    old = offered(project, "Use Postgres for orders | about: shop.py")
    old = keep(project, old)["id"] if kept == "old" else old
    report = offer(project, "Orders live in a SQLite file | rejected: Postgres")
    new = report["candidates"][0]["id"]
    assert f"replaces: {old}" in report["advice"]
    new = keep(project, new)["id"] if kept in ("new", "both") else new
    old = keep(project, old)["id"] if kept in ("old later", "both") else old
    notes = project.sia("brief", "Store the orders in Postgres")["notes"]
    assert [(each["id"], each["contradicts"]) for each in notes] == [(new, [old]), (old, [new])]
    told = next_day(project)
    assert told.index("SQLite") < told.index("Use Postgres") and told.count("in conflict") == 2


def test_rejecting_an_option_for_something_else_is_no_reversal(project):
    offer(project, "Use Postgres for orders", "Never use floats for prices")
    report = offer(
        project, "Keep sessions in Redis | rejected: Postgres", "Prices are cents | rejected: floats"
    )
    assert not any("contradicts" in each for each in report["candidates"])


def test_keeping_replaces_an_agents_note_but_only_reports_the_users(project):
    ours = keep(project, offered(project, "Use Postgres for orders"))["id"]
    theirs = project.sia("note", "add", "--kind", "decision", "--title", "Ship on Mondays")["id"]
    offer(project, f"Use SQLite for orders | replaces: {ours}", f"Release daily | replaces: {theirs}")
    kept = {each["title"]: each for each in keep(project, "--all")["kept"]}
    assert kept["Use SQLite for orders"]["replaced"] == [ours]
    assert kept["Release daily"]["contradicts"] == [theirs]
    assert [project.sia("note", "show", each)["status"] for each in (ours, theirs)] == [
        "superseded",
        "active",
    ]
    assert "no note" in project.refused("note", "offer", "A point | replaces: note-0000000000")


def test_a_candidate_that_is_replaced_does_not_hold_once_the_lot_is_kept(project):
    offer(project, f"Release daily | replaces: {offered(project, 'Ship on Mondays')}")
    keep(project, "--all")
    assert [each["title"] for each in project.sia("note", "list")["notes"]] == ["Release daily"]


def test_the_lot_is_kept_in_one_transaction(project):
    offer(project, "Prices are cents", "Ship on Mondays", "Mails are plain")
    before = len(project.log_files())
    assert len(keep(project, "--all")["kept"]) == 3 and len(project.log_files()) == before + 1


@pytest.mark.slow
def test_a_quick_change_ends_with_its_candidates(project):
    project.sia("change", "start", "tax", "--quick", "Add a fifth as tax")
    project.write("shop.py", CODE + "\n\ndef tax(amount):\n    return amount / 5\n")
    project.write("tests/test_tax.py", unittest_file("tax", "shop.tax(10) == 2"))
    name = offered(project, "Tax is a fifth | said: make the tax a fifth")
    packet = project.sia("advance", "--all")
    assert packet["change_state"] == "finished" and "sia note keep --all" in packet["action"]
    assert [(each["id"], each["said"]) for each in packet["candidates"]] == [(name, "make the tax a fifth")]


def test_a_slip_in_a_line_is_read_as_meant_or_named(project):
    project.write("old notes.md", "# Notes\n")
    offer(project, "Use ints | about: shop.py mail.py | reason: pennies", "Use ints | about: old notes.md")
    (found,) = waiting(project)
    assert (found["files"], found["text"]) == (["shop.py", "mail.py", "old notes.md"], "pennies")
    assert "no field 'owner'" in project.refused("note", "offer", "Ints | about: shop.py | owner: Ann")
    assert "no path" in project.refused("note", "offer", "Ints | about: the mail module")
    project.sia("note", "dismiss", "--all")
    assert "said:" in offer(project, "Use ints")["advice"]


def test_a_point_that_the_user_brings_up_again_can_be_added_to_and_is_not_asked_for_twice(project):
    project.sia("note", "dismiss", offered(project, "Use ints"))
    agent = Conversation(project)
    agent.prompt("We decided on whole numbers, as Ann asked.")
    offer(project, "Use ints | said: we decided on whole numbers")
    offer(project, "Use ints | about: shop.py")
    assert [each["files"] for each in waiting(project)] == [["shop.py"]]
    asked = agent.send("SessionStart", source="compact").context
    assert "was compacted" in asked and "as Ann asked" not in asked.partition("was compacted")[2]


def test_a_prompt_gets_one_request_at_most(project):
    asks = {
        "We'll use Postgres.": [ASK],
        "OK, go with option B.": [ASK],
        "Use UTC everywhere in mail.py, not local time.": [ASK],
        "I picked Vite over webpack.": [ASK],
        "We are dropping support for Python 3.9.": [ASK],
        "We decided on cents, never floats.": [ASK],
        "No, use pnpm, not npm.": ["rule learn"],
        "I picked up the kids": [],
        "We are dropping packets on the staging box": [],
        "Use the debugger to find it.": [],
    }
    for number, (prompt, expected) in enumerate(asks.items()):
        told = Conversation(project).prompt(prompt, session_id=f"talk {number}").context
        assert [each for each in (ASK, "rule learn") if each in told] == expected, prompt


def test_a_seed_is_dated_by_its_commit_and_judged_by_todays_code(project):
    why = (
        "We chose this deliberately, because the old runner closed the stream before the exit code was read."
    )
    assert commit_messages.explained("a", f"Bugfix for Exit handling\n\n{why}").kind == "bug"
    for path in ("gone.py", "stays.py"):
        project.write(path, f"def leave():\n    flush_twice('{path}')\n")
        project.git("add", path)
        project.git("commit", "--date", "2019-03-04T12:00:00Z", "-m", f"Flush twice in {path}\n\n{why}")
    project.write("gone.py", "def leave():\n    return 0\n")
    project.write("stays.py", "import os\ndef leave():\n    flush_twice('stays.py')\n")
    project.sia("memory", "ingest", "--seed")
    assert project.sia("why", "gone.py")["decisions"][0]["freshness"] == "stale"
    keep(project, "--all")
    assert {
        each["about"][0]["path"]: (each["freshness"], each["trust"], each["valid_from"][:10])
        for each in project.sia("note", "list")["notes"]
    } == {"gone.py": ("stale", "inference", "2019-03-04"), "stays.py": ("fresh", "analysis", "2019-03-04")}


def test_a_fault_in_capture_shows_only_when_debugging(project, monkeypatch):
    monkeypatch.delenv("SIA_DEBUG", raising=False)
    written_decisions.capture(Store(str(project.root)), "any", [{}])
    monkeypatch.setenv("SIA_DEBUG", "1")
    with pytest.raises(KeyError):
        written_decisions.capture(Store(str(project.root)), "any", [{}])
