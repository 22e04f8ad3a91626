"""PHPUnit, which is made to write JUnit XML."""

import re

from sia.base import system
from sia.proof.runners import report_paths
from sia.proof.runners.runner import Asked, Runner, closing, from_total, without_words


def _adapt(words: list[str], asked: Asked) -> list[str]:
    def has(option: str) -> bool:
        return words != without_words(words, f"{option}(?:=.*)?")

    added = [] if has("--log-junit") else ["--log-junit", report_paths.REPORT]
    methods = {each["name"].partition(" ")[0] for each in asked.only if (each["file"] or "").endswith(".php")}
    if methods and len(methods) < 200 and all(re.fullmatch(r"\w+", each) for each in methods):
        added += (
            [] if has("--filter") else ["--filter", system.quote(rf"/::({'|'.join(sorted(methods))})\b/")]
        )
    return [*added, *(without_words(words, r"--stop-on-\w+") if asked.trial else words)]


RUNNERS = [
    Runner(
        "phpunit",
        launch=(report_paths.start(r"phpunit(?:\.phar)?", r"php[\d.]*(?: +-d *\S+)*"), _adapt),
        totals=[
            closing(r"OK \(\d+ tests?, \d+ assertions?\)", from_total("tests?", (), ())),
            closing(
                r"Tests: \d+, Assertions: .*",
                from_total("Tests:", ("Skipped:", "Incomplete:"), ("Failures:", "Errors:")),
            ),
        ],
    )
]
