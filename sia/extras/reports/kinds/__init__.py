"""The kinds of report. Each module here is one, under its own name, and describes itself in `KIND`."""

import pkgutil
from importlib import import_module

from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.extras.reports.sections import Cell, Kind, Question, Report

NAMES = tuple(each.name for each in pkgutil.iter_modules(__path__))
# A decision log and a replay are each one section, which is read from end to end.
_WHOLE = 200


def named(name: str) -> Kind:
    kind: Kind = import_module(f"{__name__}.{name}").KIND
    return kind


def refuse_stray_options(kind: str, **given: object) -> None:
    for name in (name for name, value in given.items() if value):
        if name not in named(kind).options:
            takers = ", ".join(each for each in NAMES if name in named(each).options)
            fix = f"Leave it out. It is for: {takers}."
            raise Refusal.of("bad-input", f"The {kind} report takes no --{name}.", fix)
        if given["conversation"] and name != "conversation":
            raise Refusal.of(
                "bad-input", "--conversation replays all of one conversation.", f"Leave out --{name}."
            )


def _redacted(value: Cell) -> Cell:
    if isinstance(value, list):
        return [*map(redact, value)]
    return redact(value) if isinstance(value, str) else value


def build(name: str, question: Question, limit: int | None) -> Report:
    """Commits and documents did not come through the log, so their secrets are taken out here."""
    kind = named(name)
    found = kind.build(question)
    limit = limit or (_WHOLE if question.decisions or question.conversation else kind.limit)
    for each in found["sections"]:
        each["omitted"] = len(each["rows"][limit:])
        each["rows"] = [{key: _redacted(value) for key, value in row.items()} for row in each["rows"][:limit]]
    return found
