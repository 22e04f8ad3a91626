"""One file, from its bytes to everything that the index keeps of it. Nothing in a file can make this fail."""

from __future__ import annotations

import hashlib
import json
import os
from typing import TYPE_CHECKING, NamedTuple

from sia.base import text as texts
from sia.code import facts, graph, roles
from sia.code.graph import File, Rows
from sia.search import passages, terms

if TYPE_CHECKING:
    from sia.code.languages import Languages

# Past this a file is searched by chunks and not parsed. What a tool wrote is worth less of the time.
_MOST_PARSED = {roles.GENERATED: 200_000}
_MOST_PARSED_OTHERWISE = 1_000_000


class Job(NamedTuple):
    path: str
    size: int
    signature: int
    # That of the content which the index holds now.
    hash: str = ""
    # Why the file is skipped, when that is known without opening it.
    fault: str = ""
    parse: bool = True


class Reading(NamedTuple):
    signature: int
    file: File
    is_new: bool = True
    rows: Rows | None = None
    passages: str = ""
    # One line for each passage.
    terms: str = ""


def _skipped(job: Job, fault: str, digest: str = "") -> Reading:
    return Reading(job.signature, File(0, job.path, "", "", 0, fault, digest))


def read(root: str, languages: Languages, job: Job) -> Reading:
    if fault := job.fault or roles.reason_to_skip(job.path):
        return _skipped(job, fault)
    try:
        with open(os.path.join(root, job.path), "rb", buffering=0) as file:
            data = file.read(texts.MAX_TEXT_BYTES + 1 if job.size > 60_000 else 65_536)
            data += file.read(texts.MAX_TEXT_BYTES) if len(data) > job.size else b""
    except OSError:
        return _skipped(job, "unreadable")
    digest = hashlib.sha256(data).hexdigest()[:16]
    if digest == job.hash:
        return _skipped(job, "", digest)._replace(is_new=False)
    text = texts.decode(data)
    if text is None:
        return _skipped(job, "binary", digest)
    language = languages.of(job.path, text[:200].partition("\n")[0])
    if language is None and "PRIVATE KEY-----" in text[:200]:
        return _skipped(job, "secret", digest)
    if roles.is_adapter(text) or (job.path.endswith(".md") and roles.is_exported(text)):
        return _skipped(job, "generated", digest)
    role = roles.role(job.path, language is not None, text)
    if role != roles.DOC and roles.is_minified(text):
        return _skipped(job, "minified", digest)
    lines, found, fault = text.removesuffix("\n").split("\n"), None, ""
    if language and (language.grammar or language.name == "prisma"):
        if job.parse and len(text) <= _MOST_PARSED.get(role, _MOST_PARSED_OTHERWISE):
            from sia.code.extraction import extract

            found = extract(language, text, job.path)
        fault = "unparsed" if found is None else "syntax-errors" if found.has_errors else ""
    if found:
        cut = passages.of_code(lines, found.symbols)
    else:
        cut = passages.of_prose(text, len(lines)) if role == roles.DOC else passages.of_text(len(lines))
    held = [terms.joined("\n".join(lines[each.line - 1 : each.end_line])) for each in cut]
    return Reading(
        job.signature,
        File(0, job.path, language.name if language else "", role, len(lines), fault, digest),
        rows=graph.rows(found, facts.pack(found)) if found else None,
        passages=json.dumps(cut),
        terms="\n".join([*held, terms.joined(os.path.splitext(job.path)[0] if language else job.path)]),
    )
