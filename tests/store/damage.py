"""Ways in which files come to harm, and ways to see that a store has come through."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import SIA, Result

RECORD = ("record", "--outcome", "pass", "--signal", "review", "--severity", "low", "--context")


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def _folder(path):
    remove(path)
    path.mkdir()
    (path / "inside.txt").write_text("mine")


def _dangling(path):
    remove(path)
    path.symlink_to("nowhere")


def _spoil(value):
    if isinstance(value, dict):
        return {key: _spoil(each) for key, each in value.items()}
    return [_spoil(each) for each in value] if isinstance(value, list) else 0


def _wrong_values(path):
    try:
        path.write_text(json.dumps(_spoil(json.loads(path.read_bytes()))))
    except ValueError:
        path.write_text("Something else.\n")


def _rewriting(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


HARMS = {
    "missing": remove,
    "empty": _rewriting(lambda data: b""),
    "truncated": _rewriting(lambda data: data[: len(data) // 2]),
    "binary": _rewriting(lambda data: bytes(range(256)) * 4),
    "wrong shape": _rewriting(lambda data: b'{"content": 3, "test": [1]}'),
    "a list": _rewriting(lambda data: b"[null]"),
    "wrong values": _wrong_values,
    "nested": _rewriting(lambda data: b"[" * 100_000),
    "conflict": _rewriting(lambda data: b"<<<<<<< HEAD\n%b\n=======\n{}\n>>>>>>> other\n" % data.rstrip()),
    "a folder": _folder,
    "a dangling link": _dangling,
}
HARMLESS = {
    "BOM": _rewriting(lambda data: b"\xef\xbb\xbf" + data),
    "CRLF": _rewriting(lambda data: data.replace(b"\n", b"\r\n")),
    "UTF-16": _rewriting(lambda data: data.decode().encode("utf-16")),
}


def cases(names, harms=HARMS):
    """Every pair. The quick run takes one for each file."""
    return [
        pytest.param(name, harm, marks=() if column == row * 2 % len(harms) else pytest.mark.slow)
        for row, name in enumerate(names)
        for column, harm in enumerate(harms)
    ]


def contents(folder, skipping=()):
    """Everything under a folder, byte for byte."""
    found = {str(path.relative_to(folder)): path for path in Path(folder).rglob("*")}
    return {
        name: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for name, path in found.items()
        if not name.startswith(skipping)
    }


def set_aside(project):
    return list(contents(project / ".sia/local/set-aside").values())


def contexts(project):
    """What each event in the log says, oldest first."""
    entries = project.sia("log")["entries"]
    return [each["summary"].partition(": ")[2] for each in entries if each["type"] == "event.recorded"]


def read_only(project, *arguments):
    """Run a command while nothing in the project can be written."""
    # Root may write anywhere until it gives that right up.
    drop = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )
    if drop and (not shutil.which("setpriv") or subprocess.run([*drop, "true"]).returncode):
        pytest.skip("root cannot be kept from writing here")
    subprocess.run(["chmod", "-R", "a-w", project.root], check=True)
    try:
        done = subprocess.run([*drop, *SIA, *arguments], cwd=project.root, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.root], check=True)
    return Result(done.returncode, done.stdout, done.stderr)


class Killer:
    """Runs commands in real processes and kills them in mid-write. See `killer.py`."""

    def __enter__(self):
        script = Path(__file__).with_name("killer.py")
        self._process = subprocess.Popen(
            [sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def run(self, project, *arguments, step=None, delay=0):
        """The exit code, which is -9 after a kill, and how many steps an unharmed run took."""
        job = {"arguments": ["--root", str(project.root), *arguments], "step": step, "delay": delay}
        print(json.dumps(job), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())
