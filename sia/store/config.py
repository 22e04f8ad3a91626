"""Reading `.sia/config.json`."""

from __future__ import annotations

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
    from sia.store.config_types import Config

    if found := validation.problems(Config, value):
        raise damaged(json_files.Unreadable(validation.explain(found)))
    return value


def checks(config: Config) -> dict[str, Check]:
    configured = config.get("checks", {})
    return {
        name: {"command": check} if isinstance(check, str) else check for name, check in configured.items()
    }


def misspellings(config: Config) -> list[Finding]:
    """An unknown key is kept, but one that is nearly a known key was probably meant to do something."""
    from difflib import get_close_matches

    from sia.store.config_types import Check, Config

    places = [(config, Config), *((check, Check) for check in checks(config).values())]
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
