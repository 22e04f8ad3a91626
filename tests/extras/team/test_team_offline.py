"""What the team commands do before any server is reached."""

import sys

import pytest


@pytest.fixture
def dead(tmp_path):
    return f"postgresql://ann@/sia?host={tmp_path}"


def test_nothing_works_before_a_person_joins(solo, dead, monkeypatch):
    assert solo.sia("team", "status")["hub"] is None
    assert "sia team join" in solo.refused("team", "sync")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "person-only" in solo.refused("team", "join", dead)


def test_a_password_in_the_url_is_refused_and_not_repeated(solo, dead):
    for url in (
        dead.replace("ann", "ann:hunter2"),
        dead.replace("ann", "ann:1/hunter2"),
        f"{dead}&password=hunter2",
    ):
        said = solo.refused("team", "join", url)
        assert "holds a password" in said
        assert "hunter2" not in said
    assert "bad-input" in solo.refused("team", "join", "mysql://ann/sia")
    assert "bad-input" in solo.refused("team", "join", f"{dead}&%zz")


def test_a_dead_hub_a_missing_extra_and_an_air_gap_are_named(solo, dead, monkeypatch):
    assert "does not answer" in solo.refused("team", "join", dead)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "[team]" in solo.refused("team", "join", dead)
    solo.configure(air_gapped=True)
    assert "air-gapped" in solo.refused("team", "join", dead)
    assert solo.sia("team", "status")["hub"] is None
