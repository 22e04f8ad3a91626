"""Secrets that have no telling shape, and are known by where they are kept: the environment and `.env` files."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from sia.base import text
from sia.base.redaction import REDACTED

_NAME = (
    r"(?i)(?:^|_)(?:\w*key|\w*token|secrets?|\w*pass(?:word|wd|phrase)?|pwd|credentials?|auth|dsn|pat)(?:_|$)"
)
_ENTRY = r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(\S+))"""
_OPAQUE = r"(?=.*\d)(?=.*[A-Za-z])[\w+/=!@#$%^&*-]{12,}"
_SAMPLES = (".example", ".sample", ".template", ".dist")
# Anything shorter would blank out ordinary words and numbers.
_SHORTEST = 8


def _in_files(folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        for name in (each for each in glob.glob(".env*", root_dir=folder) if not each.endswith(_SAMPLES)):
            for key, *forms in re.findall(_ENTRY, text.try_read(os.path.join(folder, name)) or ""):
                if re.search(_NAME, key) or re.fullmatch(_OPAQUE, "".join(forms)):
                    yield "".join(forms)


def hider(folders: Iterable[str], environment: Mapping[str, str]) -> Callable[[str], str]:
    """Takes their values out of what a program printed."""
    given = (value for name, value in environment.items() if re.search(_NAME, name))
    values = {
        each for each in (*given, *_in_files(folders)) if len(each) >= _SHORTEST and not os.path.exists(each)
    }
    pattern = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return lambda printed: re.sub(pattern, REDACTED, printed) if values else printed
