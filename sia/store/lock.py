"""The lock that makes writers take turns."""

from __future__ import annotations

from _thread import get_ident

from sia.base import system
from sia.base.errors import StoreFault
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOCK_TIMEOUT_SECONDS = 60


class Lock:
    """The writers' lock. Taking it brings the store up to date, so what is read next can be acted on."""

    def __init__(self, path: str, on_entry: Callable[[], None] = lambda: None) -> None:
        self._path = path
        self._on_entry = on_entry
        # For the thread that holds it, what ends each of its nested entries.
        self._exits: dict[int, list[Callable[[], None]]] = {}
        self.timeout: float = LOCK_TIMEOUT_SECONDS
        self.was_taken = False

    @property
    def held(self) -> bool:
        return bool(self._exits.get(get_ident()))

    def _wait(self) -> Callable[[], None]:
        """Importing filelock takes longer than a write, so it is for a lock that is not simply free."""
        import filelock

        lock = filelock.FileLock(self._path)
        try:
            lock.acquire(self.timeout, poll_interval=0.02)
        except filelock.Timeout:
            message = f"Another process has held .sia/project.lock for {self.timeout:g} seconds."
            fix = "Let it finish or end it, then try again. The lock frees itself when its holder exits."
            raise StoreFault.of("store-busy", message, fix) from None
        except OSError as cause:
            raise layout.unwritable(cause) from None
        return lock.release

    def __enter__(self) -> None:
        self.was_taken = True
        exits = self._exits.setdefault(get_ident(), [])
        if exits:
            return exits.append(lambda: None)
        exits.append(system.lock_if_free(self._path) or self._wait())
        try:
            self._on_entry()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._exits[get_ident()].pop()()
