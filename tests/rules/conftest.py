import pytest


@pytest.fixture(autouse=True)
def _no_personal_rules(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
