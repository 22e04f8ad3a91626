"""The store as the next commit would carry it: the log, the config and the policy that are in git's index."""

import os

from sia.base import git, text
from sia.base.errors import Refusal
from sia.store import config, json_files, layout, log
from sia.store.records import Transaction
from sia.store.store import Store

_LOG = f"{layout.FOLDER}/log/"


def _transaction(path: str, data: bytes) -> Transaction:
    try:
        return log.verify(text.decode(data) or "", os.path.basename(path))
    except json_files.Unreadable as damage:
        message = f"{path} is damaged as it is staged: {damage.reason}."
        raise Refusal.of("log-damaged", message, f"sia doctor --fix && git add {_LOG}", path) from None


class Staged(Store):
    """Only for reading. Where git has never held the log, the config or the policy, the working one stands in."""

    def __init__(self, working: Store) -> None:
        super().__init__(working.root, checked=False)
        root = working.root
        staged = set(git.paths(root, "ls-files", "--", layout.FOLDER) or ())
        dropped = git.paths(
            root, "diff", "--cached", "--name-only", "--no-renames", "--relative", "--", ".sia"
        )
        known = staged.union(dropped or ())
        edited = (
            git.paths(root, "diff", "--name-only", "--no-renames", "--relative", "--", layout.FOLDER) or []
        )
        # What `git add -N` names is listed, and is in no commit.
        promised = git.paths(root, "diff", "--name-only", "--diff-filter=A", "--relative", "--", ".sia") or []
        staged, known = staged.difference(promised), known.difference(promised)
        held = git.contents(root, "", sorted(staged.intersection([*edited, *layout.SETTINGS])))

        names = filter(layout.is_transaction, os.listdir(self.path("log")))
        has_log = any(path.startswith(_LOG) for path in known)
        absent = [name for name in names if has_log and _LOG + name not in staged]
        self.unstaged = working.log.named(absent)
        own = {
            name: _transaction(path, data)
            for path, data in held.items()
            if layout.is_transaction(name := path.removeprefix(_LOG))
        }
        self.log = working.log.variant(absent, own)

        self.config = working.config
        if (data := held.get(layout.CONFIG_PATH)) is not None:
            try:
                self.config = config.validate(json_files.parse(text.decode(data) or ""))
            except json_files.Unreadable as damage:
                raise config.damaged(damage) from None
        if layout.POLICY_PATH in known:
            data = held.get(layout.POLICY_PATH, b"")
            self.policy = text.require_text(data, layout.POLICY_PATH) if data else ""
        self.has_other_settings = not set(layout.SETTINGS).isdisjoint(edited)

    def refresh(self, *, thorough: bool = False) -> None:
        """Taking the lock must not bring the working tree's records back."""
