"""SIA's wheel on a Windows Python under Wine. `.ci/windows-tools` builds what this needs.

pytestmark = [pytest.mark.slow, needs_wine]

def test_status(windows):               # a fixture of conftest.py, shared by the session
    project = windows.project("my shop")  # D:\\my shop, with no git
    project.sia("init", "--mode", "solo")
    assert project.cmd("sia status").code == 0
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import REPOSITORY, Result, Scratch

TOOLS = Path(os.environ.get("SIA_TOOLS") or Path(tempfile.gettempdir(), "sia-ci-tools"), "windows")
WINE, SERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver64"
# With random addresses, about one start in a thousand finds the page that Wine needs already taken.
_LAUNCH = ("setarch", "--addr-no-randomize", WINE)
needs_wine = pytest.mark.skipif(
    not (os.path.exists(WINE) and (TOOLS / "prefix/ready").exists()),
    reason="Wine and a Windows Python are absent; .ci/windows-tools installs them",
)

# SIA's own environment has a space in its path, as it does for many users.
HOME = r"C:\My Tools\sia"
PYTHON, SIA = rf"{HOME}\Scripts\python.exe", rf"{HOME}\Scripts\sia.exe"
BASE_PYTHON = r"C:\Python\python.exe"

# Wine would quote a line for cmd.exe as it does for other programs, so Python passes it on as hosts do.
_THROUGH_CMD = (
    "import os, subprocess, sys;"
    "line = os.environ.pop('WINE_TEST_LINE');"
    "sys.exit(subprocess.call(f'cmd.exe /d /s /c \"{line}\"'))"
)


class Windows:
    """A machine of its own: Python and SIA are on C:, projects on D:, and `sia` and `python` on the PATH."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.prefix = self.folder / "prefix"
        self.drives = {"c": self.prefix / "drive_c", "d": self.folder / "d"}
        self.environment = {
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            # Otherwise a thread may be loading it just as its process ends, which loses the exit code.
            "LD_PRELOAD": "libgcc_s.so.1",
            "SIA_DEBUG": "1",
            "WINEPREFIX": str(self.prefix),
            "WINEPATH": rf"{HOME}\Scripts",
            "WINEDEBUG": "-all",
            # Wine's own C runtime lacks functions that numpy calls, so the one that comes with Python is used.
            "WINEDLLOVERRIDES": "mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b",
        }

    def here(self, path):
        """Where a Windows path is on this machine."""
        return self.drives[path[0].lower()] / path[3:].replace("\\", "/")

    def run(self, *argv, cwd="D:\\", stdin=b"", timeout=120, **environment):
        """`out` and `err` keep their CRLF. Bytes that are not UTF-8 come as surrogates."""
        # Wine's own services would hold a pipe open, so it is the boot that starts them.
        done = subprocess.run(
            [*_LAUNCH, *argv],
            cwd=self.here(cwd),
            env=self.environment | environment,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            timeout=timeout,
        )
        return Result(
            done.returncode, *(each.decode(errors="surrogateescape") for each in (done.stdout, done.stderr))
        )

    def must(self, *argv, **options):
        done = self.run(*argv, **options)
        assert done.code == 0, done.out + done.err
        return done

    def project(self, name, drive="D"):
        return Project(self, f"{drive}:\\{name}")

    def make_environment(self, path):
        """A virtual environment that has pytest and SIA's dependencies."""
        self.must(BASE_PYTHON, "-m", "venv", "--without-pip", path)
        packages = self.here(path) / "Lib/site-packages"
        # Wine 8 lacks this call, and `shutil` does without it.
        (packages / "no_copy_file.pth").write_text("import _winapi; vars(_winapi).pop('CopyFile2', None)\n")
        (packages / "packages.pth").write_text("import site; site.addsitedir(r'C:\\packages')\n")

    def boot(self):
        made, c = TOOLS / "prefix", self.drives["c"]
        for folder in (c, self.drives["d"], self.prefix / "dosdevices"):
            folder.mkdir(parents=True)
        for name in ("system.reg", "user.reg", "userdef.reg", ".update-timestamp"):
            shutil.copy(made / name, self.prefix)
        shutil.copytree(made / "drive_c/users", c / "users", symlinks=True)
        for name, target in {"windows": made / "drive_c/windows", "Python": TOOLS / "python"}.items():
            (c / name).symlink_to(target)
        (c / "packages").symlink_to(TOOLS / "packages")
        for letter, target in {**self.drives, "z": "/"}.items():
            (self.prefix / "dosdevices" / f"{letter}:").symlink_to(target)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        # Should the tests be killed, the server ends by itself once it has been idle for this many seconds.
        # They must outlast the other tests that run between two of these.
        subprocess.run([SERVER, "--persistent=3600"], env=self.environment, check=True, **quiet)
        subprocess.run([*_LAUNCH, "wineboot"], env=self.environment, check=True, **quiet)

    def install(self):
        dist = self.here("C:\\dist")
        build = [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "--quiet",
            "--no-deps",
            "--wheel-dir",
            dist,
            REPOSITORY,
        ]
        subprocess.run(build, check=True, capture_output=True)
        (wheel,) = dist.glob("*.whl")
        self.make_environment(HOME)
        plain = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
        self.must(PYTHON, "-m", "pip", "install", *plain, rf"C:\dist\{wheel.name}")

    def shut_down(self):
        """Ends the processes of this prefix, and no others."""
        for option in ("--kill", "--wait"):
            subprocess.run([SERVER, option], env=self.environment, capture_output=True)


@contextlib.contextmanager
def started(folder):
    windows = Windows(folder)
    try:
        windows.boot()
        windows.install()
        yield windows
    finally:
        windows.shut_down()


class Project(Scratch):
    """A scratch project whose commands go through `sia.exe`. `path` is its name on Windows."""

    def __init__(self, windows, path):
        super().__init__(windows.here(path), git=False)
        self.windows, self.path = windows, path

    def run(self, *argv, cwd=".", **options):
        return self.windows.run(*argv, cwd=f"{self.path}\\{cwd}", **options)

    def call(self, *arguments, **options):
        return self.run(SIA, *arguments, **options)

    spawn = call

    def python(self, source, *arguments, **options):
        return self.run(PYTHON, "-c", source, *arguments, **options)

    def cmd(self, line, **options):
        return self.run(BASE_PYTHON, "-S", "-c", _THROUGH_CMD, WINE_TEST_LINE=line, **options)
