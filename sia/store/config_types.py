"""The types of `.sia/config.json`."""

from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.json_types import Json
from sia.store.records import AddedStage, BuiltInStage, Mode, Name, Stage, Temperature
from sia.store.records.task_records import Tier

Command = Annotated[str, Field(pattern=r"\S")]
Technique = Literal[
    "none",
    "role",
    "emotional",
    "stress",
    "chain-of-thought",
    "logic-of-thought",
    "least-to-most",
    "thread-of-thought",
    "plan-and-solve",
    "skeleton",
    "scratchpad",
    "decomposition",
    "ignore-irrelevant-conditions",
    "highlighted-chain",
    "skills-in-context",
    "information-filtering",
]
# The tags keep a wrong name from being reported once for each form.
_Techniques = Annotated[
    Annotated[Technique, Field(tag="name")]
    | Annotated[list[Technique], Field(min_length=1), Field(tag="list")],
    Field(discriminator=lambda given: "list" if isinstance(given, list) else "name"),
]


class Check(TypedDict):
    """A command whose success proves work."""

    command: Command
    timeout_seconds: NotRequired[Annotated[float, Field(gt=0, le=86_400)]]
    junit: NotRequired[str | None]
    changed_command: NotRequired[Annotated[str, Field(pattern=r"\{files\}")]]
    record: NotRequired[bool]
    folder: NotRequired[Annotated[str, Field(pattern=r"\S")]]
    paths: NotRequired[Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1)]]


class Language(TypedDict):
    """A language to add, or more extensions for one that SIA has."""

    extensions: NotRequired[list[Annotated[str, Field(pattern=r"^\.?[^./\s]")]]]
    grammar: NotRequired[str]
    entry: NotRequired[str]
    query: NotRequired[str]


class Preferences(TypedDict):
    """What comes before anything learned. Each task draws one technique from a list."""

    technique: NotRequired[_Techniques]
    tier: NotRequired[Tier]
    temperature: NotRequired[Temperature]


class Process(TypedDict):
    """How the stages of new changes differ from those of the mode."""

    drop: NotRequired[list[BuiltInStage]]
    add: NotRequired[list[AddedStage]]


class Config(TypedDict):
    """What people edit. Keys that SIA does not know are kept."""

    schema_version: Literal[1]
    mode: Mode
    stage_owners: NotRequired[dict[Stage, Name]]
    framework_policy: NotRequired[str]
    detected_frameworks: NotRequired[dict[str, list[str]]]
    created_at: NotRequired[str]
    stack: NotRequired[list[str]]
    checks: NotRequired[dict[Name, Command | Check]]
    gates: NotRequired[Literal["default", "strict"]]
    approve: NotRequired[list[Stage]]
    stages: NotRequired[Process]
    language: NotRequired[Annotated[str, Field(pattern=r"^\S[^\n]*$", max_length=60)]]
    rule_bytes: NotRequired[Annotated[int, Field(ge=500)]]
    languages: NotRequired[dict[str, Language]]
    brief_on_prompt: NotRequired[bool]
    advice: NotRequired[Preferences]
    air_gapped: NotRequired[bool]
    model: NotRequired[Json | None]
    orchestration: NotRequired[Json | None]
