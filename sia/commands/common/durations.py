"""The value of `--for`."""

import re

from sia.base.errors import Refusal

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds(duration: str, what: str, longest_days: int) -> int:
    found = re.fullmatch(r"(\d{1,9}) ?([smhd])", duration.strip().lower())
    lasting = int(found[1]) * _SECONDS[found[2]] if found else 0
    if not 0 < lasting <= longest_days * _SECONDS["d"]:
        fix = f"Give a time such as 30m, 2h or 7d, of at most {longest_days} days."
        raise Refusal.of("bad-input", f"{what} cannot last {duration!r}.", fix)
    return lasting
