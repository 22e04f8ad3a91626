"""bats, which prints TAP unless it is asked for something else."""

import glob
import re
from itertools import pairwise

from sia.base import system
from sia.proof.runners import report_paths
from sia.proof.runners.runner import Asked, Runner, without_words


def _detect(root: str) -> str | None:
    found = (folder for folder in ("test", "tests") if glob.glob(f"{folder}/*.bats", root_dir=root))
    return next((f"bats --tap {folder}" for folder in found), None)


def _adapt(words: list[str], asked: Asked) -> list[str]:
    # With `--timing` a test's name ends in its duration.
    words = without_words(words, "-[pT]|--pretty|--timing" + ("|--abort" if asked.trial else ""))
    pairs = pairwise(["", *words])
    words = [
        "tap" if word == "pretty" and before in ("-F", "--formatter") else word for before, word in pairs
    ]
    names = sorted({each["name"] for each in asked.only})
    is_own = all(not each["suite"] and each["id"].endswith(each["name"]) for each in asked.only)
    if not names or not is_own or len(names) > 50 or words != without_words(words, "-f|--filter"):
        return words
    # bats matches a name as it is written, where these characters may have a backslash before them.
    escaped = (re.sub(r"[][(){}^.*+?|]", r"\\\g<0>", re.sub(r'[\\$"`]', "\0", name)) for name in names)
    return ["--filter", system.quote(f"^({'|'.join(escaped)})$".replace("\0", "..?")), *words]


RUNNERS = [Runner("bats", detect=_detect, launch=(report_paths.start("bats", "npx"), _adapt))]
