"""Earlier releases lock with filelock, so the two must exclude each other."""

from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from sia.base.errors import StoreFault
from sia.store.lock import Lock


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "project.lock")


def impatient(path, *rest):
    lock = Lock(path, *rest)
    lock.timeout = 0.05
    return lock


def test_filelock_is_shut_out_until_the_outermost_entry_ends(path):
    entries = []
    lock = Lock(path, lambda: entries.append(lock.held))
    with lock:
        with lock:
            pass
        with pytest.raises(filelock.Timeout):
            filelock.FileLock(path).acquire(0)
    with filelock.FileLock(path, timeout=0):
        assert entries == [True] and not lock.held


def test_a_holder_that_uses_filelock_is_waited_for(path):
    lock = impatient(path)
    with filelock.FileLock(path), pytest.raises(StoreFault) as busy, lock:
        pass
    assert busy.value.findings[0]["code"] == "store-busy"
    with lock:
        assert lock.held


def test_another_thread_does_not_share_the_hold(path):
    lock = impatient(path)
    with lock, ThreadPoolExecutor() as pool:
        assert not pool.submit(lambda: lock.held).result()
        with pytest.raises(StoreFault):
            pool.submit(lock.__enter__).result()


def test_a_failure_on_entry_frees_it(path):
    with pytest.raises(ZeroDivisionError), Lock(path, lambda: 1 / 0):
        pass
    with filelock.FileLock(path, timeout=0) as other:
        assert other.is_locked


def test_a_link_in_its_place_is_not_followed(path, tmp_path):
    (tmp_path / "project.lock").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(StoreFault), impatient(path):
        pass
    assert not (tmp_path / "elsewhere").exists()
