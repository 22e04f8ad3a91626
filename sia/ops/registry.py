"""Every operation, by name."""

from sia.ops import (
    adapters,
    amending,
    changes,
    demo,
    doctor,
    enforcing,
    feedback,
    git_hooks,
    history,
    learning,
    progress,
    proof,
    reading,
    rule_files,
    setup,
    skills,
    tasks,
    verdict,
)
from sia.ops.declare import OPERATIONS

__all__ = ["OPERATIONS"]

_DECLARING = (
    adapters,
    skills,
    amending,
    enforcing,
    git_hooks,
    learning,
    rule_files,
    changes,
    demo,
    doctor,
    feedback,
    history,
    progress,
    proof,
    reading,
    setup,
    tasks,
    verdict,
)
