"""The figures of `recall_quality.py` and `locomo.py` as a part of `speed.py`, each beside its baselines.

It needs the model hub, and GitHub unless `locomo/data/locomo10.json` is in the work folder.
"""

from collections.abc import Iterator
from itertools import chain
from statistics import mean

import locomo
import recall_quality
from locomo import DEFAULT, UPGRADED
from timing import Bench, Row, Unavailable

_OURS, _LOCOMO = {DEFAULT: 0.55}, {DEFAULT: 0.72, UPGRADED: 0.76}


def prepare(bench: Bench) -> list[recall_quality.Section]:
    return recall_quality.sections(bench.work / "releases")


def _rows(what: str, scores: dict[str, list[float]], targets: dict[str, float]) -> Iterator[Row]:
    others = ", ".join(
        f"{way} ({mean(own):.0%})" for way, own in scores.items() if way not in (DEFAULT, UPGRADED)
    )
    for way in (DEFAULT, UPGRADED):
        size = f"{len(scores[way])} questions"
        yield Row(f"{what}: {way}", size, mean(scores[way]), others, targets.get(way), is_share=True)


def rows(bench: Bench, sections: list[recall_quality.Section]) -> Iterator[Row]:
    ranks = recall_quality.ranks(sections)
    in_five = {way: [float(each <= 5) for each in chain(*halves.values())] for way, halves in ranks.items()}
    yield from _rows("Our note questions, top five", in_five, _OURS)
    questions = [*chain(*recall_quality.halves().values())]
    hits, false_hits = map(mean, recall_quality.briefed(sections, questions))
    beside = f"a note of another project ({false_hits:.0%})"
    yield Row(
        "Our note questions, in a brief", f"{len(questions)} questions", hits, beside, None, is_share=True
    )
    try:
        data = locomo.cloned(bench.work)
    except SystemExit as failure:
        raise Unavailable(f"LoCoMo, since {locomo.REPOSITORY} could not be cloned.") from failure
    yield from _rows("LoCoMo's last five, top ten", locomo.shares(data, "last five"), _LOCOMO)
