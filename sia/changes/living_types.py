"""The JSON types of the living requirements. The hot path imports them only for typing."""

from typing_extensions import TypedDict

from sia.store.records import AcceptedRequirement, HeldTest, Proof


class Alteration(TypedDict):
    """One act of superseding or dropping. `by` is null for a drop, and `change` when it was done outside any."""

    token: str
    at: str
    change_id: str | None
    change: str | None
    # Until its change finishes, it is only proposed.
    is_open: bool
    by: str | None
    # The hash of the wording that it was about.
    wording: str | None
    reason: str


class Living(TypedDict):
    """A requirement of a finished change. It has ended once an alteration is no longer open."""

    id: str
    change_id: str
    change: str
    since: str
    area: str
    text: str
    accepted: AcceptedRequirement
    # What its last gate showed. That gate made no trial if it is from the first release.
    proof: Proof
    was_tried: bool
    # The tests that hold it now, and the fingerprint that the biting one had when it was proven.
    tests: dict[str, HeldTest | None]
    bite_fingerprint: str | None
    # Whether it had ended, was brought back, and has not been linked to a test since.
    is_revived: bool
    files: list[str]
    alterations: list[Alteration]


class NearRequirement(TypedDict):
    id: str
    text: str
