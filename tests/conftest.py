import os
import signal
import traceback
from pathlib import Path

import pytest
import wine
from hypothesis import HealthCheck, settings
from support import UNITTEST, Scratch

import sia
from sia.base import system
from sia.base.actor import AGENT_MARKERS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# These send signals, fork or write for sh throughout.
_POSIX_FILES = [
    "base/test_process.py",
    "base/test_system.py",
    "dispatch/test_workers.py",
    "proof/test_copy.py",
    "proof/test_narrowing.py",
    "store/test_crashes_and_crowds.py",
    "store/test_every_write_under_strain.py",
    "test_macos.py",
]
collect_ignore = [] if system.IS_POSIX else _POSIX_FILES
_NO_PRIVILEGE_TO_LINK = 1314


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On Windows a test skips where it asks for a fifo, a signal or a link itself. SIA doing so is a failure."""
    try:
        return (yield)
    except (AttributeError, OSError) as cause:
        files = [Path(frame.filename) for frame in traceback.extract_tb(cause.__traceback__)]
        is_sias = any(file.is_relative_to(Path(sia.__file__).parent) for file in files)
        is_absent = getattr(cause, "obj", None) in (os, signal)
        if (
            system.IS_POSIX
            or is_sias
            or not (is_absent or getattr(cause, "winerror", 0) == _NO_PRIVILEGE_TO_LINK)
        ):
            raise
        pytest.skip(f"it needs POSIX: {cause}")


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
