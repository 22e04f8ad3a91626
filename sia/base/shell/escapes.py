"""Backslash escapes as `$'..'`, printf and `echo -e` read them."""

from __future__ import annotations

import re

_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)"
_NAMED = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def _character(match: re.Match[str]) -> str:
    body = match[1]
    if body[0] in "01234567":
        return chr(int(body, 8))
    if len(body) > 1:
        code = min(int(body[1:], 16), 0x10FFFF)
        # The guard keeps its own marks among these noncharacters, so a text must not be able to spell one.
        return "\ufffd" if 0xFDD0 <= code <= 0xFDEF else chr(code)
    return _NAMED.get(body, match[0])


def unescape(text: str) -> str:
    return re.sub(_ESCAPE, _character, text) if "\\" in text else text
