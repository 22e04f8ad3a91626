"""Reading `.sia/config.json`."""

from __future__ import annotations

import os

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.text import MAX_TEXT_BYTES
from sia.store import json_files, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Finding
    from sia.store.config_types import Check, Config

NAME = layout.CONFIG_PATH
DEFAULT_TIMEOUT_SECONDS = 600


def damaged(damage: json_files.Unreadable) -> Refusal:
    fix = "Correct the file, or run `sia doctor --fix` to restore the last sound one."
    return Refusal.of("config-damaged", f"{NAME} cannot be used: {damage.reason}.", fix, NAME, damage.line)


def read(path: str) -> tuple[str, Config]:
    """The file's text and its value, whose shape is not yet checked."""
    try:
        source = json_files.content(path, MAX_TEXT_BYTES)
        value = json_files.parse(source)
    except json_files.Unreadable as damage:
        raise damaged(damage) from None
    json_files.refuse_newer(value, NAME)
    return source, value


def validate(value: Config) -> Config:
    from sia.base import validation
    from sia.store import process
    from sia.store.config_types import Config

    if found := validation.problems(Config, value):
        raise damaged(json_files.Unreadable(validation.explain(found)))
    for cause, fix in process.faults(value):
        raise Refusal.of("config-damaged", f"{NAME} cannot be used: {cause}.", fix, NAME)
    return value


def checks(config: Config) -> dict[str, Check]:
    configured = config.get("checks", {})
    return {
        name: {"command": check} if isinstance(check, str) else check for name, check in configured.items()
    }


def plain_path(given: str) -> str:
    """One spelling of a check's folder or glob. Empty for the root."""
    parts = given.strip().replace("\\", "/").split("/")
    found = os.path.normpath("/".join(filter(None, parts)) or ".").replace(os.sep, "/")
    return "" if found == "." else found


def folder(check: Check) -> str:
    """Where a check runs, from the project's root."""
    return plain_path(check.get("folder", ""))


def in_words(check: Check) -> str:
    return f"{check['command']} (in {folder(check)})" if folder(check) else check["command"]


def require_folder(root: str, name: str, check: Check) -> str:
    given, found = check.get("folder", ""), folder(check)
    if os.path.isabs(given) or "\0" in given or paths.resolve(root, found) is None:
        fault = "is not a path inside the project, from its root"
    elif not os.path.isdir(os.path.join(root, found)):
        fault = "is not a folder" if os.path.lexists(os.path.join(root, found)) else "does not exist"
    elif paths.resolve(root, found) != found:
        fault = f"is a link to {paths.resolve(root, found) or '.'}"
    else:
        return found
    fix = f"Correct checks.{name}.folder in {NAME}, or remove the check."
    raise Refusal.of("check-folder", f"Check {name} is to run in {given}, which {fault}.", fix, NAME)


def misspellings(config: Config) -> list[Finding]:
    """An unknown key is kept, but one that is nearly a known key was probably meant to do something."""
    from difflib import get_close_matches

    from sia.store.config_types import Check, Config, Process
    from sia.store.records import AddedStage

    process = config.get("stages", {})
    places = [(config, Config), *((check, Check) for check in checks(config).values())]
    places += [(process, Process), *((stage, AddedStage) for stage in process.get("add", []))]
    return [
        warning(
            "config-key",
            f'"{key}" is not a key that SIA reads.',
            f'If you meant "{near[0]}", rename it.',
            NAME,
        )
        for held, shape in places
        for key in held
        if key not in shape.__annotations__
        and (near := get_close_matches(key, shape.__annotations__, 1, 0.6))
    ]
