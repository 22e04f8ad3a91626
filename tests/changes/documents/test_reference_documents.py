"""Real specs, plans and blank templates from five tools."""

import csv
import re
from pathlib import Path

from support import SHARED, needs_shared

from sia.base.findings import errors
from sia.changes.documents import ids
from sia.changes.documents.feature_folder import find_feature
from sia.changes.documents.judge import judge
from sia.changes.documents.reader import read

pytestmark = needs_shared
SPECS = SHARED / "specs"


def rows():
    with open(SPECS / "expected.tsv", encoding="utf-8") as table:
        return [
            (row, (SPECS / row["path"]).read_text(encoding="utf-8"))
            for row in csv.DictReader(table, delimiter="\t")
        ]


def test_each_document_gets_its_verdict_and_counts():
    for row, text in rows():
        assert bool(errors(judge(text, row["kind"], "doc.md"))) == (row["verdict"] == "refuse"), row["path"]
        document = read(text)
        for part in ("requirements", "tasks"):
            assert row[part] in ("", str(len(document[part]))), row["path"]


def test_a_title_does_not_fill_a_template():
    for row, text in rows():
        if row["verdict"] == "refuse":
            titled = "# Loan reminders\n" + re.sub(r"(?m)^# .*", "", text)
            assert errors(judge(titled, row["kind"], "doc.md")), row["path"]


def test_each_folder_gives_a_plan_that_cites_only_its_spec():
    for folder in SPECS.glob("real/*/*"):
        feature = find_feature(str(folder))
        [spec], [plan] = ([read(Path(p).read_text("utf-8")) for p in feature[k]] for k in ("spec", "plan"))
        known = {ids.key(requirement["id"]) for requirement in spec["requirements"]}
        assert plan["tasks"], folder
        assert {ids.key(citation["id"]) for citation in plan["cited"]} <= known, folder
