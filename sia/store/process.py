"""Whether the stages that a config names fit together."""

from collections.abc import Iterator
from typing import get_args

from sia.base.findings import some
from sia.store.config_types import Config
from sia.store.records import BuiltInStage


def _of_added(config: Config, known: list[str]) -> Iterator[tuple[str, str]]:
    dropped = config.get("stages", {}).get("drop", [])
    for each in config.get("stages", {}).get("add", []):
        name, beside = each["name"], each.get("after", each.get("before", "plan"))
        if name in known:
            yield f"there is already a stage named {name}", "Give the added stage another name."
        if "after" in each and "before" in each:
            yield f'the {name} stage has both "after" and "before"', "Keep one of them."
        if beside not in known:
            fix = f"Name one of: {some(known, 12)}. An added stage can be named only by those below it."
            yield f"the {name} stage is placed beside {beside}, which is no stage", fix
        if each.get("after") == "feedback":
            yield f"the {name} stage comes after feedback, which ends a change", 'Use "after": "execution".'
        if (each.get("after") == "execution" or beside == "feedback") and "feedback" in dropped:
            fix = 'Take feedback out of "drop": its gate keeps a change from ending on untested code.'
            yield f"the {name} stage follows execution, and feedback is dropped", fix
        known.append(name)


def faults(config: Config) -> Iterator[tuple[str, str]]:
    """Each cause, with its fix."""
    known: list[str] = list(get_args(BuiltInStage))
    dropped = config.get("stages", {}).get("drop", [])
    if "execution" in dropped:
        fix = 'Take it out of "drop". For documents alone, set "mode": "planning".'
        yield "the execution stage cannot be dropped, as it is what proves the work", fix
    yield from _of_added(config, known)
    for stage in config.get("approve", []):
        if stage in dropped or stage in ("execution", "feedback"):
            why = "is dropped" if stage in dropped else "has no document"
            yield f'"approve" names the {stage} stage, which {why}', 'Take it out of "approve".'
    for key in ("approve", "stage_owners"):
        for stage in config.get(key, ()):  # type: ignore[attr-defined]
            if stage not in known:
                yield f'"{key}" names {stage}, which is no stage', f"Name one of: {some(known, 12)}."
