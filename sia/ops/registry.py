"""Every operation, by name."""

from sia.ops import changes, demo, doctor, feedback, history, progress, proof, reading, setup, tasks, verdict
from sia.ops.declare import OPERATIONS

__all__ = ["OPERATIONS"]

_DECLARING = (changes, demo, doctor, feedback, history, progress, proof, reading, setup, tasks, verdict)
