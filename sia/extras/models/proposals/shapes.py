"""What the operations that ask a model return. `dropped` names what failed verification, and `unread` what no model saw."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.shapes import Finding
from sia.memory.candidate_shapes import Candidate

SecondVerdict = Literal["suspect", "nothing-seen", "holds", "outdated", "unsure"]


class Proposed(TypedDict):
    """Which model said it, and in answer to what. It has the trust of an inference."""

    model: str
    prompt_hash: str


class DistilledPoint(TypedDict):
    """`quote` is on `line`. An entry of a plain outline has no quote and no model."""

    line: int
    text: str
    quote: NotRequired[str]
    model: NotRequired[str]
    prompt_hash: NotRequired[str]


class Distilled(TypedDict):
    """`trust` is `inference` for a model's points, and `analysis` for a plain outline."""

    path: str
    lines: int
    trust: Literal["inference", "analysis"]
    points: list[DistilledPoint]
    unread: list[str]
    dropped: list[str]
    omitted: dict[str, int]


class ReviewFinding(Finding, Proposed):
    """`rule` is the id of a rule or a note. It is an error only when its model's precision has been measured."""

    number: int
    rule: str


class ModelPrecision(TypedDict):
    """Over the diffs that the user has labelled. `advice` is false once those show enough."""

    model: str
    diffs: int
    right: int
    wrong: int
    precision: float | None
    advice: bool


class ModelReview(TypedDict):
    """`id` is null when there is no finding to label. With no model, `brief` holds what one would be asked."""

    ok: bool
    id: str | None
    reviewed: list[str]
    findings: list[ReviewFinding]
    dropped: list[str]
    unread: list[str]
    models: list[ModelPrecision]
    brief: NotRequired[str]


class LabelledReview(TypedDict):
    id: str
    models: list[ModelPrecision]


class ProposedNotes(TypedDict):
    """None is a note until `sia note keep`."""

    candidates: list[Candidate]
    dropped: list[str]
    unread: list[str]


class SecondLook(Proposed):
    """`reason` is the model's, and `next` the command for someone who agrees with it."""

    id: str
    verdict: SecondVerdict
    reason: str
    next: str
    # The suspect words.
    quoted_data: NotRequired[str]


class SecondLooks(TypedDict):
    notes: list[SecondLook]
    dropped: list[str]
    unread: list[str]
