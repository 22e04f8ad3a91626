"""The verdict of `sia check` as JUnit XML. It has a failure only when the verdict is one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from sia.base import text
from sia.base.findings import describe, errors, place
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.project import ci_check
from sia.project.ci_check import Verdict
from sia.proof.living_proof import LivingRow
from sia.store.records import Proof

MARK = '<testsuites name="sia check"'
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class _Case(NamedTuple):
    name: str
    # None for a pass. What neither passes nor fails the verdict, such as a waiver, is skipped.
    outcome: Literal["failure", "skipped"] | None
    message: str
    detail: str = ""


def _safe(words: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text.plain(redact(words)))


def _requirement(row: Proof | LivingRow, is_named: bool, failed: Sequence[Finding]) -> _Case:
    # The verdict names a failing test once, though it may hold several requirements.
    has_failed = is_named or bool(failed and row["status"] == "failing")
    holds = row["status"] in ("proven", "passed")
    return _Case(
        f"{row['id']}: {text.shorten(row['text'], 200)}",
        "failure" if has_failed else None if holds else "skipped",
        f"{row['status']}: {row['reason']}",
        "\n".join(row["tests"]),
    )


def _requirements(rows: Sequence[Proof], failed: Sequence[Finding]) -> Iterator[_Case]:
    for row in rows:
        about = (each["message"] for each in failed if each["message"].startswith(f"{row['id']} "))
        yield _requirement(row, any(f" {row['status']}: {row['reason']}" in each for each in about), failed)


def _living(rows: Sequence[LivingRow], failed: Sequence[Finding]) -> Iterator[_Case]:
    named = {each.get("requirement") for each in failed}
    for row in rows:
        yield _requirement(row, row["id"] in named, failed)


def _checks(verdict: Verdict) -> Iterator[_Case]:
    for each in verdict["checks"]:
        has_failed = not verdict["ok"] and each["status"] in ("failed", "timeout")
        yield _Case(
            each["name"],
            "failure" if has_failed else None if each["status"] == "passed" else "skipped",
            f"{each['status']}: {each['reason']}",
            each["command"],
        )


def _findings(findings: Sequence[Finding]) -> Iterator[_Case]:
    for each in findings:
        outcome: Literal["failure", "skipped"] = "failure" if each["severity"] == "error" else "skipped"
        yield _Case(f"{each['code']} {place(each)}".strip(), outcome, describe(each), f"Fix: {each['fix']}")


def _add_suite(parent: ElementTree.Element, name: str, given: Iterable[_Case]) -> None:
    if not (cases := list(given)):
        return
    outcomes, seen = Counter(each.outcome for each in cases), Counter[str]()
    counts = {"tests": len(cases), "failures": outcomes["failure"], "skipped": outcomes["skipped"]}
    suite = ElementTree.SubElement(
        parent,
        "testsuite",
        {key: str(n) for key, n in counts.items()},
        name=_safe(name),
        errors="0",
        time="0",
    )
    for each in cases:
        # Viewers show only one of the cases that share a name.
        seen[title := _safe(each.name)] += 1
        title += f" ({seen[title]})" * (seen[title] > 1)
        case = ElementTree.SubElement(suite, "testcase", name=title, classname=_safe(f"sia.{name}"), time="0")
        said = ElementTree.SubElement(case, each.outcome or "system-out")
        said.text = _safe(f"{each.message}\n{each.detail}".strip())
        if each.outcome:
            said.set("message", _safe(each.message))


def document(verdict: Verdict) -> str:
    top, failed = ElementTree.Element("testsuites", name="sia check"), errors(verdict["findings"])
    _add_suite(
        top, "verdict", [_Case("sia check", "failure" if failed else None, ci_check.in_words(verdict))]
    )
    for change in verdict["changes"]:
        _add_suite(top, f"requirements.{change['name']}", _requirements(change["requirements"], failed))
    _add_suite(top, "living", _living(verdict.get("living_requirements", []), failed))
    _add_suite(top, "checks", _checks(verdict))
    _add_suite(top, "findings", _findings(verdict["findings"]))
    for key in ("tests", "failures", "errors"):
        top.set(key, str(sum(int(suite.attrib[key]) for suite in top)))
    ElementTree.indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(top, "unicode")}\n'
