"""Setting a project up: its store, its config and its first change."""

import os

from sia.base import clock, files
from sia.base.errors import Refusal, StoreFault
from sia.base.paths import quoted
from sia.base.redaction import redact
from sia.changes import lookup, stages
from sia.project import migration
from sia.project.caller import Context
from sia.proof import baseline, detect, package_checks
from sia.rules import policy
from sia.store import config, layout, legacy, projections
from sia.store.config_types import Config
from sia.store.lock import Lock
from sia.store.records import Mode, Record
from sia.store.store import Store

_CHECK = package_checks.ROOT_CHECK


def _with_check(settings: Config, command: str, junit: str | None = None) -> Config:
    if redact(command) != command:
        fix = "Keep the secret in an environment variable and refer to that."
        raise Refusal.of("bad-input", f"The command holds a secret, and {config.NAME} is committed.", fix)
    checks = config.checks(settings)
    check = checks.get(_CHECK, {"command": command, "timeout_seconds": config.DEFAULT_TIMEOUT_SECONDS})
    check = {**check, "command": command, "junit": junit} if junit else {**check, "command": command}
    return {**settings, "checks": {**settings.get("checks", {}), _CHECK: check}}


def new_config(root: str, mode: Mode, check: str | None = None, earlier: Config | None = None) -> Config:
    settings: Config = {
        "schema_version": 1,
        "mode": mode,
        "stage_owners": dict.fromkeys(stages.OF_MODE[mode], "sia"),
        "framework_policy": "bridge",
        "detected_frameworks": detect.frameworks(root),
        "stack": detect.stack(root),
        "created_at": (earlier and earlier.get("created_at")) or clock.stamp(),
    }
    settings = {"checks": {}, "gates": "default", "approve": [], **(earlier or {}), **settings}  # type: ignore[typeddict-item]
    if check:
        return _with_check(settings, check, detect.junit_reports(detect.test_command(root) or ""))
    return settings if settings["checks"] else {**settings, "checks": {**package_checks.find(root)}}


def start_first_change(store: Store) -> None:
    """Start the change that a project opens with, giving up any that was under way."""
    previous, mode = lookup.current(store), store.config["mode"]
    start = lookup.new(store, f"change-{len(lookup.everything(store)) + 1}", mode, stages.OF_MODE[mode])
    records: list[Record] = [{**start, "by_init": True, "inherit": False}]
    if previous and previous.stage:
        records.insert(
            0,
            {"type": "change.abandoned", "change": previous.id, "reason": "Replaced by `sia init --force`."},
        )
    baseline.keep_start(store, start["change"])
    store.append(*records)
    lookup.choose(store, start["change"])


def folder_to_set_up(context: Context, force: bool, check: str | None) -> str:
    """The folder to set up. Inside another project, only one that is plainly a project of its own."""
    here = layout.require_folder(context.start)
    above = layout.find_root(here)
    if above is None or above == here or context.root_was_given or _has_manifest(here):
        return here
    if force or check:
        return above
    fix = f"Use that project or, for a separate one here, run `sia --root {quoted(here)} init`."
    raise Refusal.of(
        "already-initialized", f"This folder is already part of the SIA project at {above}.", fix
    )


def _has_manifest(folder: str) -> bool:
    manifests = (
        "pyproject.toml",
        "setup.py",
        "package.json",
        "go.mod",
        "Cargo.toml",
        "pom.xml",
        "build.gradle",
        "build.gradle.kts",
        "Gemfile",
        "composer.json",
        "mix.exs",
    )
    return any(os.path.isfile(os.path.join(folder, name)) for name in manifests)


def create_store(store: Store, mode: Mode | None, check: str | None) -> bool:
    """Make a new store, unless there is one. A config with nothing beside it is kept."""

    def is_taken() -> bool:
        return store.has_log() or (
            any(os.path.exists(store.path(name)) for name in legacy.FILES) and layout.holds_store(store.root)
        )

    if is_taken():
        return False
    earlier = (
        config.validate(config.read(store.path(layout.CONFIG))[1]) if layout.holds_store(store.root) else None
    )
    settings = new_config(
        store.root, mode or (earlier["mode"] if earlier else "orchestrator"), check, earlier
    )
    if os.path.lexists(store.path()) and not os.path.isdir(store.path()):
        raise Refusal.of(
            "bad-input", f"{store.path()} is not a folder.", "Move it away, then run `sia init`."
        )
    os.makedirs(store.path(), exist_ok=True)
    store.lock = Lock(store.path("project.lock"))
    with store.lock:
        if is_taken():
            return False
        store.write(layout.CONFIG, files.pretty(settings))
        _write_starter(store)
        store.show_to_git()
        store.refresh()
        start_first_change(store)
    return True


def for_notes(root: str) -> None:
    """The least that every command can open: a config, and a log with an empty transaction."""
    with Store(root) as store:
        try:
            os.makedirs(store.path(), exist_ok=True)
        except OSError as cause:
            raise layout.unwritable(cause) from None
        store.lock = Lock(store.path("project.lock"))
        with store.lock:
            if not layout.holds_store(root):
                owners = dict.fromkeys(stages.OF_MODE["solo"], "sia")
                store.write(
                    layout.CONFIG, files.pretty({"schema_version": 1, "mode": "solo", "stage_owners": owners})
                )
                store.refresh()
                store.append()


def _write_starter(store: Store) -> None:
    if not any(os.path.lexists(store.path(name)) for name in (layout.POLICY, "policy.yaml")):
        store.write(layout.POLICY, policy.starter())


def rescue_old_store(context: Context, store: Store) -> None:
    """An old store whose state is beyond reading still gives up its rules and events."""
    if not store.has_log() and legacy.is_present(store):
        projections.refuse_newer(store)
        try:
            migration.read_state(store, config.validate(config.read(store.path(layout.CONFIG))[1])["mode"])
        except StoreFault:
            context.notify(migration.migrate(store, keep_state=False))


def reinitialize(store: Store, mode: Mode | None, check: str | None, force: bool) -> None:
    if not lookup.everything(store):
        # The library made this store, for notes alone.
        mode, force = mode or "orchestrator", True
    if force:
        # Scripts written for the other modes rely on the default, but nobody means to leave solo by omission.
        mode = mode or ("solo" if store.config["mode"] == "solo" else "orchestrator")
        store.save_config(new_config(store.root, mode, check, store.config))
        _write_starter(store)
        start_first_change(store)
    elif check and mode in (None, store.config["mode"]):
        store.save_config(_with_check(store.config, check))
        store.append({"type": "check.set", "check": _CHECK, "command": check})
    else:
        fix = "Run `sia next` to go on, `sia change start NAME` for new work, or add --force to start again."
        if mode not in (None, store.config["mode"]):
            fix = f'Set "mode": "{mode}" in {config.NAME} for later changes, or add --force to abandon the open one too.'
        raise Refusal.of("already-initialized", f"SIA is already initialized in {store.root}.", fix)
