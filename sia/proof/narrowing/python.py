"""Narrowing pytest and unittest."""

import posixpath

from sia.code.imports.file_tree import stem
from sia.proof.narrowing.commands import CannotNarrow, Command
from sia.proof.narrowing.wanted import Narrowed, Wanted, as_paths, refuse, under


def pytest(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "--pyargs")
    bare, named = command.without_paths(
        r"-[qvxsl]+|-r\w+|-n\w+|--(?:quiet|verbose|exitfirst|strict-\w+|doctest-modules|no-header|disable-warnings)",
        r"-[kmpconWr]|--(?:cov|cov-\w+|ignore|ignore-glob|deselect|rootdir|junit-?xml|tb|maxfail|timeout|durations)",
    )
    files = under(named, [path for path in wanted.files if path.endswith(".py") or path in wanted.ran])
    # A part of the tests would miss the coverage that is asked of them all.
    last = ["--no-cov"] if command.has("--cov") else []
    settings = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
    if all(path in wanted.ran and not wanted.home(path, *settings) for path in files):
        return Narrowed(bare.spelled(as_paths(files), last), files)
    # pytest runs a file that is named to it even if its settings leave it out, so name what need not run.
    spared = under(named, [path for path in wanted.spared if path.endswith(".py")])
    if any("*" in each for each in named):
        raise CannotNarrow("it names files by a pattern, and has not yet run all of them")
    kept = [each for each in named if posixpath.normpath(each) not in spared]
    return Narrowed(bare.spelled(kept, [*last, *(f"--ignore={path}" for path in spared)]), files)


def unittest(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "-k.*")
    files = wanted.ending(".py")
    modules = sorted({stem(path.removesuffix("/__init__.py") if "/" in path else path) for path in files})
    return Narrowed(command.spelled(last=[word for each in modules for word in ("-k", f"*{each}.*")]), files)
