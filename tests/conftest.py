import os
import signal

import pytest
import wine
from hypothesis import settings
from support import UNITTEST, Scratch

from sia.base.actor import AGENT_MARKERS

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """Tests act as a person with a plain git set-up, whoever runs them."""
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text("[user]\nname = tester\nemail = tester@example.invalid\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            *AGENT_MARKERS,
            *(name for name in os.environ if name.startswith("GIT_") and "SSL" not in name),
        ]:
            patch.delenv(name, raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(home))
        patch.setenv("SIA_DEBUG", "1")
        # A pytest that a test starts would otherwise spend its time limit deleting earlier runs' folders.
        patch.setenv("PYTEST_DEBUG_TEMPROOT", str(tmp_path_factory.mktemp("inner")))
        yield


@pytest.fixture
def folder(tmp_path):
    """An empty git repository."""
    return Scratch(tmp_path / "my project")


@pytest.fixture
def solo(folder):
    folder.sia("init", "--mode", "solo", "--check", UNITTEST)
    return folder


@pytest.fixture
def built(solo):
    """A solo change at execution, with its work done and no run yet."""
    solo.to_execution()
    solo.build()
    return solo


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    """Wine, with the wheel installed."""
    with wine.started(tmp_path_factory.mktemp("windows")) as machine:
        yield machine
