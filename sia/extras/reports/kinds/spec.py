"""The current specification: the living requirements by area, each with its status and its tests."""

import sys
from collections import Counter
from itertools import groupby

from sia.base.findings import count
from sia.extras.reports.sections import Kind, Question, Report, report, section
from sia.project import living_actions


def _build(question: Question) -> Report:
    found = living_actions.specification(question.store)
    rows = found["requirements"]
    areas = [
        section(
            f"area:{area}",
            area,
            "id requirement status tests pending",
            ((row["id"], row["text"], row["status"], row["tests"], row["pending"]) for row in own),
        )
        for area, own in groupby(rows, lambda row: row["area"])
    ]
    statuses = Counter(row["status"] for row in rows)
    summary = f"{count(len(rows), 'requirement')}: {', '.join(f'{n} {each}' for each, n in statuses.most_common())}."
    if not rows:
        summary = (
            "Too little data: no finished change has left a requirement. See `sia change start --existing`."
        )
    elif statuses["stale"]:
        summary += " `sia run` gives the stale ones a result."
    clashing = section("clashes", "Not settled", "problem", ([each["message"]] for each in found["findings"]))
    return report("spec", "Specification", summary, [clashing, *areas])


KIND = Kind(_build, limit=sys.maxsize)
