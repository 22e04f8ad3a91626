"""The findings of `sia check` as SARIF 2.1.0, in the part of it that GitHub's code scanning reads."""

import json
import os
import re
from collections import Counter
from functools import cache
from urllib.parse import quote

from sia.base import git, paths, text
from sia.base.findings import catalogue
from sia.base.hashes import digest
from sia.base.json_types import Finding, Json
from sia.base.redaction import redact
from sia.base.version import __version__
from sia.project.ci_check import Verdict
from sia.store.layout import CONFIG_PATH

MARK = '"name": "SIA"'
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub refuses a run with more.
_MOST_RESULTS = 25_000


def _message(words: str) -> Json:
    """In SARIF, `{0}` is a placeholder and `[a](b)` is a link."""
    safe = text.plain(text.encodable(redact(words)))
    return {"text": safe.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _rule(code: str, entry: Json) -> Json:
    title, why = entry.get("title", code), entry.get("why", code)
    return {
        "id": code,
        "shortDescription": _message(title),
        "fullDescription": _message(why),
        "help": _message(f"{why}\n\nFix: {entry['fix']}" if entry else why),
    }


def _place(root: str, finding: Finding) -> tuple[str, int | None]:
    """GitHub drops a result with no location, so one about the whole project is put on its config."""
    inside = finding["path"] and paths.relative(root, os.path.normpath(os.path.join(root, finding["path"])))
    return (inside, finding["line"]) if inside else (CONFIG_PATH, None)


def _subject(finding: Finding) -> str:
    """What it is about. Counts, times and a test's output follow the first colon, and differ from run to run."""
    named = dict(finding).get("rule") or finding.get("requirement")
    return str(named or re.sub(r"(?<![\w.-])\d[\d,.]*", "", finding["message"].partition(": ")[0]))


def document(verdict: Verdict) -> str:
    root, known = verdict["root"], catalogue()
    prefix = git.prefix(root) if git.directory(root) else ""
    findings = sorted(verdict["findings"], key=lambda each: each["severity"] != "error")[:_MOST_RESULTS]
    codes = sorted({each["code"] for each in findings})
    seen = Counter[str]()

    @cache
    def lines_of(path: str) -> list[str]:
        content = paths.resolve(root, path) and text.try_read(os.path.join(root, path))
        return (content or "").split("\n")

    def result(finding: Finding) -> Json:
        path, line = _place(root, finding)
        # The line's text and not its number, so that an alert survives an edit above it.
        source = redact("".join(lines_of(path)[line - 1 : line]).strip()) if line else ""
        identity = digest(json.dumps([finding["code"], prefix + path, _subject(finding), source]), 16)
        seen[identity] += 1
        location = {
            "artifactLocation": {"uri": quote(os.fsencode(prefix + path)), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line or 1},
        }
        return {
            "ruleId": finding["code"],
            "ruleIndex": codes.index(finding["code"]),
            "level": finding["severity"],
            "message": _message(f"{finding['message']}\nFix: {finding['fix']}"),
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"primaryLocationLineHash": f"{identity}:{seen[identity]}"},
        }

    rules = [_rule(code, known.get(code, {})) for code in codes]
    run = {
        "tool": {"driver": {"name": "SIA", "semanticVersion": __version__, "rules": rules}},
        "results": list(map(result, findings)),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
