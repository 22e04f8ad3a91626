"""Lines added at the end of a file, in a way that can be undone exactly."""


def ending(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def append(text: str, block: str) -> str:
    """One line ending goes first: it makes a blank line, or ends a last line that had none."""
    return text + (("\n" if text else "") + block).replace("\n", ending(text))


def cut(text: str, start: int, end: int) -> str:
    """`text` without the lines from `start` to `end`, and without the line ending that `append` put first."""
    head, rest = text[:start], text[end:]
    shorter = head.removesuffix("\n").removesuffix("\r")
    return (head if rest and not shorter.endswith("\n") else shorter) + rest
