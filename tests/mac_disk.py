"""A disk like a Mac's: it keeps a name as it was written, and finds it in any case and any Unicode form.

Run as a script, this serves such a disk through FUSE. Git is shown composed names, as it makes them on macOS.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import pytest

_STATUS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")


def _key(name):
    return unicodedata.normalize("NFC", name).casefold()


def _serve(backing, mount):
    import mfusepy

    def stored(path):
        found = backing
        for name in filter(None, path.split("/")):
            if not os.path.lexists(f"{found}/{name}"):
                name = next((each for each in os.listdir(found) if _key(each) == _key(name)), name)
            found = f"{found}/{name}"
        return found

    def on_stored(function):
        return lambda _, path, *rest: function(stored(path), *rest) or 0

    class Disk(mfusepy.Operations):
        use_ns = True
        chmod, mkdir, readlink, rmdir, unlink = map(
            on_stored, (os.chmod, os.mkdir, os.readlink, os.rmdir, os.unlink)
        )

        def getattr(self, path, fh=None):
            status = os.lstat(stored(path)) if path else os.fstat(fh)
            times = {name: getattr(status, f"{name}_ns") for name in ("st_atime", "st_mtime", "st_ctime")}
            return {name: getattr(status, name) for name in _STATUS} | times

        def readdir(self, path, fh):
            is_git = Path(f"/proc/{mfusepy.fuse_get_context()[2]}/comm").read_text().strip() == "git"
            for entry in list(os.scandir(stored(path))):
                name = unicodedata.normalize("NFC", entry.name) if is_git else entry.name
                yield name, {"st_ino": entry.inode(), "st_mode": entry.stat(follow_symlinks=False).st_mode}, 0

        def open(self, path, flags):
            return os.open(stored(path), flags)

        def create(self, path, mode, flags=None):
            return os.open(stored(path), os.O_RDWR | os.O_CREAT, mode)

        def read(self, path, size, offset, fh):
            return os.pread(fh, size, offset)

        def write(self, path, data, offset, fh):
            return os.pwrite(fh, data, offset)

        def truncate(self, path, length, fh=None):
            return os.truncate(stored(path) if path else fh, length) or 0

        def release(self, path, fh):
            return os.close(fh) or 0

        def utimens(self, path, times=None):
            now = time.time_ns()
            return os.utime(stored(path), ns=times or (now, now), follow_symlinks=False) or 0

        def symlink(self, target, source):
            return os.symlink(source, stored(target)) or 0

        def rename(self, old, new):
            source, target = stored(old), stored(new)
            if source == target:
                target = f"{os.path.dirname(source)}/{os.path.basename(new)}"
            return os.rename(source, target) or 0

    uncached = {"attr_timeout": 0, "entry_timeout": 0, "negative_timeout": 0}
    mfusepy.FUSE(Disk(), mount, foreground=True, nothreads=True, use_ino=True, **uncached)


@contextlib.contextmanager
def mounted(folder):
    """The top of such a disk. A Mac's own temporary folder is on one already."""
    backing, mount = folder / "backing", folder / "disk"
    mount.mkdir()
    if (folder / "DISK").exists():
        yield mount
        return
    if not (shutil.which("fusermount3") and os.access("/dev/fuse", os.R_OK | os.W_OK)):
        pytest.skip("FUSE is needed to make a disk that ignores case")
    backing.mkdir()
    with subprocess.Popen([sys.executable, __file__, backing, mount]) as server:
        while not mount.is_mount():
            if server.poll() is not None:
                pytest.skip("FUSE may not mount a disk here")
            time.sleep(0.05)
        try:
            yield mount
        finally:
            subprocess.run(["fusermount3", "-uz", mount])
            server.kill()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
