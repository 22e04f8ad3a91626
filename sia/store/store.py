"""A project's store: reading the log, and appending to it under the lock."""

from __future__ import annotations

import os
import time

from sia.base import clock, files, paths
from sia.base.errors import StoreFault
from sia.base.hashes import digest
from sia.store import config, json_files, layout
from sia.store.lasting import Lasting
from sia.store.lock import Lock
from sia.store.log_index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Self

    from sia.store.config_types import Config
    from sia.store.records import Record, Transaction


class Store:
    config: Config
    # The text of the policy, where it is not that of the file.
    policy: str | None = None
    # Showing a verdict stops nobody, so a broken rule is not counted as having fired.
    is_only_viewed = False

    def __init__(self, root: str, *, checked: bool = True) -> None:
        """Only the doctor, which reports obstacles itself, opens a store that is not `checked`."""
        if checked:
            layout.refuse_obstacles(root)
        self.root = root
        self.lasting = Lasting(root)
        self._is_in_sight = False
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
                return any(layout.is_transaction(entry.name) for entry in entries)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def refresh(self, *, thorough: bool = False) -> None:
        source, value = config.read(self.path(layout.CONFIG))
        self.log.memo("config is sound", digest(source), lambda: self._accept_config(value))
        self.config = {"stage_owners": {}, **value}
        self.log.refresh(thorough=thorough)

    def _accept_config(self, value: Config) -> bool:
        config.validate(value)
        try:  # noqa: SIM105 - a read-only checkout can still be read
            self.write_local("sound-config.json", value)
        except OSError:
            pass
        return True

    def _own(self, name: str) -> str:
        """The path of a file to change. Its name may come from the log, and its folder from a commit."""
        folder = os.path.dirname(name)
        if paths.resolve(paths.real(self.path()), folder) != folder:
            shown = f"{layout.FOLDER}/{folder}"
            fix = "Replace the link with what it points to."
            raise StoreFault.of("store-link", f"{shown} leads through a symbolic link.", fix, shown)
        return self.path(name)

    def remove(self, name: str) -> None:
        files.remove(self._own(name))

    def write(self, name: str, content: str, *, durable: bool = True) -> None:
        path = self._own(name)
        layout.make_ignored(self.path("local"))
        files.write(path, content, self.path("local", "tmp"), durable=durable)

    def save_config(self, value: Config) -> None:
        self.write(layout.CONFIG, files.pretty(config.validate(value)))
        self.refresh()

    def read_local(self, name: str) -> dict[str, Any]:
        """A file of this checkout's own. One that is missing, damaged or edited reads as empty."""
        return json_files.load_sealed(self.path("local", name)) or {}

    def write_local(self, name: str, value: Mapping[str, object]) -> None:
        if os.path.isdir(self.path("local", name)):
            self.set_aside(f"local/{name}")
        self.write(f"local/{name}", json_files.dump_sealed(value), durable=False)

    def set_aside(self, name: str) -> str:
        return layout.set_aside(self.root, name)

    def show_to_git(self) -> None:
        """Let no rule that was meant for other files keep the store out of a commit."""
        from sia.store import gitignore

        held = gitignore.read(self.root)
        is_readable = "\0" not in held and (held or not os.path.lexists(self.path(".gitignore")))
        if is_readable and gitignore.completed(held) != held:
            self.write(".gitignore", gitignore.completed(held))
        if not os.path.lexists(self.path(".gitattributes")):
            self.write(".gitattributes", gitignore.ATTRIBUTES)
        gitignore.uncover(self.root)
        self._is_in_sight = True

    def append(self, *records: Record, after: int = 0) -> None:
        """Commit `records` as one transaction. The caller holds the lock and has read under it.

        Its clock is later than `after`, and than any other in the log.
        """
        from sia.base import actor
        from sia.store import log

        transaction = log.build(
            log.scrub(list(records)),
            clock=max(
                min(time.time_ns() // 1_000_000, log.MAX_CLOCK), max(self.log.latest_clock() or 0, after) + 1
            ),
            at=clock.stamp(),
            parents=self.log.heads(),
            actor={"user": log.scrub(actor.user(self.root)), "agent": actor.agent()},
        )
        self.commit(transaction)

    def commit(self, transaction: Transaction) -> None:
        from sia.store import log

        assert self.lock.held, "a write must hold the lock"
        name = log.name_of(transaction)
        if not layout.is_transaction(name):
            path = f"{layout.FOLDER}/log/{self.log.latest_clock()}-*.json"
            message = f"{path} bears a clock that SIA did not write, and nothing can follow it."
            raise StoreFault.of("log-damaged", message, "Move that file out of .sia/log, then try again.")
        try:
            if not self._is_in_sight:
                self.show_to_git()
            self.write(f"log/{name}", files.pretty(transaction))
        except OSError as cause:
            raise layout.unwritable(cause) from None
        self.log.add(name, transaction)
