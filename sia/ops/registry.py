"""Every operation, by name."""

from sia.ops import (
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
    tasks,
    verdict,
)
from sia.ops.declare import OPERATIONS

__all__ = ["OPERATIONS"]

_DECLARING = (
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
