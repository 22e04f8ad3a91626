"""Keeping stdin and stdout for the protocol."""

import os
from typing import BinaryIO


def claim() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of the two. From then on a stray print, or a child process, gets stderr and no input."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return source, sink
