"""A test runner is added by putting one module in sia/proof/runners."""

import sys

import pytest

import sia.proof.runners
from sia.proof import detect
from sia.proof.check_process import execute
from sia.proof.runners import runner
from sia.proof.runners.narrowing import Wanted

MODULE = """
from sia.proof.runners.narrowing import Narrowed, Narrowing
from sia.proof.runners.reported import Reading, result
from sia.proof.runners.runner import Runner, closing


def read(lines, files):
    names = [line.split()[1] for line in lines if line.startswith("GOOD ")]
    return Reading([result(name, name, [], None, "passed") for name in names], lines)


def narrow(command, wanted):
    return Narrowed(command.spelled(wanted.files), list(wanted.files))


RUNNERS = [
    Runner(
        "toy",
        detect=lambda root: "sh toy",
        launch=("sh toy", lambda words, asked: [*words, "GOOD"]),
        read=read,
        totals=[closing(r"toy: .*")],
        narrowing=Narrowing("toy", narrow),
    )
]
"""


@pytest.fixture
def toy(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("runners")
    (folder / "toy.py").write_text(MODULE)
    monkeypatch.setattr(sia.proof.runners, "__path__", [*sia.proof.runners.__path__, str(folder)])
    runner.runners.cache_clear()
    yield
    runner.runners.cache_clear()
    sys.modules.pop("sia.proof.runners.toy", None)


def test_a_new_module_is_detected_launched_read_counted_and_narrowed(toy, tmp_path):
    root = str(tmp_path)
    (tmp_path / "toy").write_text('echo "$1 adds"\n')
    done = execute(detect.test_command(root), root, timeout=30, output_path=str(tmp_path / "output"))
    assert (done.format, [test["id"] for test in done.tests]) == ("toy", ["adds"])
    assert runner.read_totals("toy: 2 passed, 1 failed") == (3, True)
    assert runner.narrow("toy -q", None, Wanted(root, [], ["a.toy"], [], [])).command == "toy a.toy -q"
