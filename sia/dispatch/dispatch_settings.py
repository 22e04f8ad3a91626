"""Reading the orchestration settings: defaults filled in, and everything doubtful refused."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, get_args

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.json_types import Json
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.dispatch.workers.presets import PRESETS
from sia.store import layout
from sia.store.config_types import Config
from sia.store.records.task_records import Ceilings, Model, Routing, Settings, Tier, Worker

TIERS: tuple[Tier, ...] = get_args(Tier)
PLACEHOLDERS = (
    "prompt_path",
    "prompt",
    "model_id",
    "brief_path",
    "report_path",
    "task_id",
    "role",
    "operation_id",
    "project_root",
)
_PLACEHOLDER = lazy_pattern(r"(?<!\$)\{([A-Za-z_]\w*)\}")
_UNSET = "replace-with-"
_PRICES = {"input_usd_per_million": 0, "output_usd_per_million": 0}
_DEFAULTS: Json = {
    "budget": {"max_tokens": 1_000_000, "max_cost_usd": 100, "warning_fraction": 0.8},
    "concurrency": {"global": 4, "cheap": 4, "current": 2, "strong": 1},
    "routing": {
        "low": "cheap",
        "normal": "current",
        "high": "strong",
        "review": "current",
        "escalation": [*TIERS],
    },
    "allow_model_fallback": False,
    "max_reworks": 2,
    "worktrees": False,
    "timeout_seconds": 900,
    "max_output_bytes": 1_000_000,
    "workers": {},
}


def example() -> Json:
    return {
        "models": {tier: {"id": f"{_UNSET}{tier}-model-id", **_PRICES} for tier in TIERS},
        **_DEFAULTS,
        "budget": {**_DEFAULTS["budget"], "max_tokens": 500_000, "max_cost_usd": 25},
    }


def _over(defaults: Mapping[str, object], given: Any) -> Any:
    """What is not a mapping is left for validation to name."""
    return {**defaults, **given} if isinstance(given, dict) else given


def _worker(given: Any, whole: Json) -> Any:
    limits = {key: whole[key] for key in ("timeout_seconds", "max_output_bytes")}
    worker = _over({"env_allow": [], **limits}, given)
    if isinstance(worker, dict) and (preset := PRESETS.get(str(worker.get("preset")))):
        worker.setdefault("argv", list(preset.argv))
        if isinstance(worker["env_allow"], list):
            worker["env_allow"] = [
                *preset.env_allow,
                *(n for n in worker["env_allow"] if n not in preset.env_allow),
            ]
    return worker


def _filled(given: Json) -> Json:
    whole = {**_DEFAULTS, **given}
    whole |= {key: _over(_DEFAULTS[key], whole[key]) for key in ("budget", "concurrency", "routing")}
    if isinstance(whole.get("models"), dict):
        whole["models"] = {tier: _over(_PRICES, each) for tier, each in whole["models"].items()}
    if isinstance(whole["workers"], dict):
        whole["workers"] = {tier: _worker(each, whole) for tier, each in whole["workers"].items()}
    return whole


def _misspelt(whole: Json) -> Iterator[str]:
    """A misspelt ceiling would leave the default in force."""
    places: list[tuple[str, Any, Any]] = [("", whole, Settings)]
    places += [("budget.", whole["budget"], Ceilings), ("routing.", whole["routing"], Routing)]
    for key, shape in (("models", Model), ("workers", Worker)):
        if isinstance(whole.get(key), dict):
            places += [(f"{key}.{tier}.", each, shape) for tier, each in whole[key].items()]
    for lead, held, shape in places:
        for key in held if isinstance(held, dict) else ():
            if key not in shape.__annotations__ and (
                near := get_close_matches(key, shape.__annotations__, 1, 0.7)
            ):
                yield f"{lead}{key} is not a setting; {lead}{near[0]} is"
        if (
            shape is Worker
            and isinstance(held, dict)
            and "preset" in held
            and str(held["preset"]) not in PRESETS
        ):
            yield f"{lead}preset is not one of {some(list(PRESETS))}"


def _argv_faults(argv: list[str]) -> Iterator[str]:
    if not argv or not argv[0].strip() or _PLACEHOLDER.search(argv[0]):
        yield "must start with a program, and not with a placeholder"
    for argument in argv:
        if "\0" in argument:
            yield "holds a null character"
        if redact(argument) != argument:
            yield "holds a secret, which would be committed; name its variable in env_allow"
        whole = _PLACEHOLDER.fullmatch(argument)
        if whole and whole[1] not in PLACEHOLDERS:
            yield f"has the unknown placeholder {argument}; the known ones are {some(PLACEHOLDERS, 12)}"
        # Braces within a longer argument may be a program's own, as in a line of Python or awk.
        is_code = len(argument.split()) > 1
        for name in () if whole else _PLACEHOLDER.findall(argument):
            if name in PLACEHOLDERS or not is_code:
                yield f"has {{{name}}} inside an argument, and a placeholder must be a whole one"


def _faults(settings: Settings) -> Iterator[str]:
    for tier in TIERS:
        if tier not in settings["models"]:
            yield f"models.{tier} is missing"
        elif settings["models"][tier]["id"].startswith(_UNSET):
            yield f"models.{tier}.id is still the example's; put a real model id there"
    order = settings["routing"]["escalation"]
    if len(set(order)) < len(order):
        yield "routing.escalation names a tier twice"
    for name, worker in settings["workers"].items():
        yield from (f"workers.{name}.argv {fault}" for fault in _argv_faults(worker["argv"]))


def read(given: object, name: str) -> Settings:
    whole: Any = _filled(given) if isinstance(given, dict) else given
    found = list(_misspelt(whole)) if isinstance(whole, dict) else []
    if not found and (invalid := validation.problems(Settings, whole)):
        found = [validation.explain(invalid)]
    if found := found or list(_faults(whole)):
        fix = "Correct it; `sia orchestrate example` prints every setting."
        raise Refusal.of(
            "orchestration-invalid", f"{name} cannot be used: {'; '.join(found[:3])}.", fix, name
        )
    settings: Settings = whole
    return settings


def configured(config: Config) -> Settings:
    if not config.get("orchestration"):
        fix = "Save `sia orchestrate example` in a file, edit it, then run `sia orchestrate configure --file FILE`."
        raise Refusal.of("orchestration-unset", "No models or budget are configured.", fix)
    return read(config["orchestration"], layout.CONFIG_PATH)
