"""A project's store: reading the log, and appending to it under the lock."""

from __future__ import annotations

import json
import os
import time

from sia.base import clock, files
from sia.base.errors import StoreFault
from sia.base.hashes import digest
from sia.store import config, layout
from sia.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

    from filelock import BaseFileLock

    from sia.store.records import Record, Transaction
    from sia.store.shapes import Config

LOCK_TIMEOUT_SECONDS = 60


class Lock:
    """The writers' lock. Taking it brings the store up to date, so what is read next can be acted on."""

    def __init__(self, path: str, on_entry: Callable[[], None] = lambda: None) -> None:
        self._path = path
        self._on_entry = on_entry
        self._lock: BaseFileLock | None = None
        self.timeout: float = LOCK_TIMEOUT_SECONDS

    @property
    def held(self) -> bool:
        return self._lock is not None and self._lock.is_locked

    @property
    def was_taken(self) -> bool:
        return self._lock is not None

    def __enter__(self) -> None:
        import filelock

        self._lock = self._lock or filelock.FileLock(self._path)
        outermost = not self.held
        try:
            self._lock.acquire(self.timeout, poll_interval=0.02)
        except filelock.Timeout:
            message = f"Another process has held .sia/project.lock for {self.timeout:g} seconds."
            fix = "Let it finish or end it, then try again. The lock frees itself when its holder exits."
            raise StoreFault.of("store-busy", message, fix) from None
        try:
            if outermost:
                self._on_entry()
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        assert self._lock is not None
        self._lock.release()


class Store:
    config: Config

    def __init__(self, root: str) -> None:
        layout.refuse_links(root)
        self.root = root
        self.log = Index(self.path("log"), self.path("cache"))
        self.lock = Lock(self.path("project.lock"), self.refresh)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.log.close()

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, layout.FOLDER, *parts)

    def has_log(self) -> bool:
        """Looks at the folder alone, so that a lost log does not empty the index that can restore it."""
        try:
            with os.scandir(self.path("log")) as entries:
                return any(entry.name.endswith(".json") for entry in entries)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def refresh(self, *, thorough: bool = False) -> None:
        source, value = config.read(self.path(layout.CONFIG))
        self.config = self.log.memo("config", digest(source), lambda: self._accept_config(value))
        self.log.refresh(thorough=thorough)

    def _accept_config(self, value: Config) -> Config:
        config.validate(value)
        try:  # noqa: SIM105 - a read-only checkout can still be read
            self.write_local("sound-config.json", value)
        except OSError:
            pass
        return value

    def write(self, name: str, content: str, *, durable: bool = True) -> None:
        path = self.path(name)
        if os.path.realpath(os.path.dirname(path)) != os.path.normpath(
            os.path.join(os.path.realpath(self.path()), os.path.dirname(name))
        ):
            shown = f"{layout.FOLDER}/{os.path.dirname(name)}"
            fix = "Replace the link with what it points to."
            raise StoreFault.of("store-link", f"{shown} leads through a symbolic link.", fix, shown)
        files.write(path, content, self.path("local", "tmp"), durable=durable)

    def save_config(self, value: Config) -> None:
        self.write(layout.CONFIG, files.pretty(config.validate(value)))
        self.refresh()

    def read_local(self, name: str) -> dict[str, Any]:
        """A file of this checkout's own. One that is missing or damaged reads as empty."""
        try:
            with open(self.path("local", name), "rb") as file:
                value = json.loads(file.read())
        except (OSError, ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def write_local(self, name: str, value: object) -> None:
        self.write(f"local/{name}", json.dumps(value), durable=False)

    def set_aside(self, name: str) -> str:
        """Move a file out of the way without losing it, and say where it went."""
        kept = (
            f"local/set-aside/{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}-{os.path.basename(name)}"
        )
        os.makedirs(os.path.dirname(self.path(kept)), exist_ok=True)
        os.replace(self.path(name), self.path(kept))
        return f"{layout.FOLDER}/{kept}"

    def append(self, *records: Record) -> None:
        """Commit `records` as one transaction. The caller holds the lock and has read under it."""
        from sia.base import actor
        from sia.store import log, scrubbing

        transaction = log.build(
            scrubbing.scrub(list(records)),
            clock=max(time.time_ns() // 1_000_000, (self.log.latest_clock() or 0) + 1),
            at=clock.stamp(),
            parents=self.log.heads(),
            actor={"user": scrubbing.scrub(actor.user(self.root)), "agent": actor.agent()},
        )
        self.commit(transaction)

    def commit(self, transaction: Transaction) -> None:
        from sia.store import log

        assert self.lock.held, "a write must hold the lock"
        name = log.name_of(transaction)
        if not os.path.exists(self.path(".gitignore")):
            self.write(".gitignore", layout.IGNORE_FILE)
        self.write(f"log/{name}", files.pretty(transaction))
        self.log.add(name, transaction)
