"""The commits whose messages explain a decision, a revert or a hard bug. It reads English, so it only suggests."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base import clock, git, paths, text
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.sentences import sentences
from sia.code import roles
from sia.notes import contents, quotes, screening
from sia.notes.candidates import Offer
from sia.notes.documents.offering import opening
from sia.notes.note_types import CandidateSource
from sia.store.records import NoteAnchor, NoteKind

MOST_READ, MOST_FILES, MOST_MESSAGE = 2_000, 15, 4_000
_LOG = ("-c", "log.showSignature=false", "log", "--no-color", "--no-merges", "--encoding=UTF-8")
_BOT = lazy_pattern(r"(?i)\[bot\]|\bbot\b|dependabot|renovate|greenkeeper|github-actions|semantic-release")
_ROUTINE = lazy_pattern(
    r"(?i)^(?:revert:? \W*)?(?:(?:docs?|chore|ci|tests?|style|deps|release|changelog|readme)\b(?:\(.*?\))?!?:"
    r"|\w+\((?:deps|deps-dev|docs?|ci|tests?|release)\)|(?:bump(?:ed)?|release|merge|wip|fixup|squash|amend)\b"
    r"|(?:version |v)?\d+\.\d+)|\b(?:typos?|spelling|reword|wording|lint(?:er|ing)?|changelog|readme|docstrings?)\b"
    r"|\b(?:in|the|add|fix|more) (?:unit )?tests?\b"
)
_REVERT = lazy_pattern(r"(?i)^(?:[\w/()-]+: )?(?:partial(?:ly)? )?(?:revert|roll ?back|back out)(?![\w-])")
_REVERTED = lazy_pattern(r"(?i)(?:this )?reverts (?:commit )?([0-9a-f]{7,64})\b\.?")
_NOT_PROSE = lazy_pattern(
    r"(?i)^(?:[\w-]+-(?:by|id|url|to|session):|(?:closes?|fix(?:es)?|resolves?|refs?|see|cc):? +\S+$|\W*$|#+ "
    r"|\W*generated with|\(cherry picked|\W*https?://\S+$|[-*] \[[ x]\]|\* \w+(?:\(.*\))?!?: )"
)
_CHOICE = lazy_pattern(
    r"(?i)\b(?:instead|rather than|in favou?r of|decided?|chose|opted|deliberate(?:ly)?|intentional(?:ly)?"
    r"|on purpose|trade-?offs?|alternative(?:ly)?|(?:we|I) (?:considered|tried|prefer))\b"
)
_DELIBERATE = lazy_pattern(
    r"(?i)\b(?:(?:we|I)(?:'ve| have)? (?:decided|chose|opted|considered|tried)|deliberately|on purpose|trade-?offs?)\b"
)
_BECAUSE = lazy_pattern(r"(?i)\b(?:because|to (?:avoid|prevent)|the reason|rationale)\b")
_REASON = lazy_pattern(
    r"(?i)\b(?:because|since(?! v?\d)|so that|otherwise|to (?:avoid|prevent)|avoids|due to|the reason"
    r"|caus(?:e[sd]?|ing)|led to|leads to|result(?:s|ed|ing) in|broke|breaks|turn(?:s|ed) out)\b|, so\b"
)
_HARD = lazy_pattern(
    r"(?i)\b(?:root cause|race|racy|deadlocks?|leak(?:s|ed|ing)?|regression(?! (?:test|cover|case))|corrupt\w*"
    r"|hangs?|hung|crash\w*|segfault|overflow\w*|infinite (?:loop|recursion)|data loss|silently|subtle"
    r"|panic(?:s|ked)?|unsound\w*|quadratic)\b"
)
_MENDS = lazy_pattern(r"(?i)\b(?:(?:bug|hot|quick)?fix(?:e[sd])?|bugs?|regression)\b")
_FIX = lazy_pattern(
    r"(?i)\b(?:(?:bug|hot|quick)?fix\w*|work(?:s|ed)?[ -]?arounds?|repair\w*|regression|bugs"
    r"|correct(?:ly)?|prevent|avoid|stop|guard|handle|don'?t|do not|never|bug)\b"
)


class Explained(NamedTuple):
    """What one commit explains. It `weighs` more the more reasons it gives."""

    commit: str
    kind: NoteKind
    title: str
    paragraphs: list[str]
    quote: str
    weighs: int


def _paragraphs(body: str) -> list[str]:
    """Without trailers, code, and the subjects that a squash lists."""
    body = re.sub(r"(?s)```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)", "\n\n", _REVERTED.sub("\n\n", body))
    lines = (
        "" if line.startswith(("    ", "\t", ">")) or _NOT_PROSE.match(line) else line.strip()
        for line in body.split("\n")
    )
    parts = re.split(r"\n\n+|\n(?=[-*] )", "\n".join(lines))
    return [" ".join(each.split()) for each in parts if len(each.split()) > (12 if each[:2] == "* " else 3)]


def explained(commit: str, message: str) -> Explained | None:
    subject, _, body = message.strip()[:MOST_MESSAGE].partition("\n")
    # A squash of several commits explains its parts, which its subject does not name.
    if _ROUTINE.search(subject) or len(re.findall(r"(?m)^\* .*\n\n", body + "\n\n")) > 3:
        return None
    paragraphs = _paragraphs(body)
    prose = " ".join(paragraphs)
    size, reasons = len(prose.split()), len(_REASON.findall(f"{subject} {prose}"))
    is_fix, is_hard = _FIX.search(subject), _HARD.search(f"{subject} {prose}")
    # A fix says "instead of" about its fault, which is no option that was weighed.
    is_weighed = any(_CHOICE.search(each) and _REASON.search(each) for each in paragraphs) and size >= 12
    is_reasoned = size >= (20 if _BECAUSE.search(prose) else 50) and reasons
    kind: NoteKind
    if _REVERT.match(subject) and size >= (8 if reasons else 20):
        kind, cue = "lesson", _REASON
    elif is_fix and size >= (15 if is_hard and reasons else 40) and (is_hard or reasons):
        kind, cue = "bug", _HARD
    elif (_DELIBERATE.search(prose) and reasons) or (not is_fix and (is_weighed or is_reasoned)):
        kind, cue = "bug" if is_fix and _MENDS.search(subject) else "decision", _CHOICE
    else:
        return None
    said = [each for paragraph in paragraphs for each in sentences(paragraph)]
    telling = [each for each in said if not re.search(r"\btests?\b", each)] or said
    quote = max(telling, key=lambda each: sum(bool(one.search(each)) for one in (cue, _REASON, _BECAUSE)))
    weighs = min(reasons, 2) + min(len(cue.findall(prose)), 2) + 2 * (kind == "lesson") + (size >= 40)
    return Explained(commit, kind, re.sub(r" \(#\d+\)$", "", subject.strip()), paragraphs, quote, weighs)


def _messages(root: str, revisions: Sequence[str]) -> dict[str, str]:
    """Those that people or agents wrote, and that no later one reverts."""
    printed = git.output(root, *_LOG, f"-{MOST_READ}", "-z", "--format=%H %an %ae%n%B", *revisions, "--")
    found, undone = {}, set()
    for entry in filter(None, (printed or b"").decode("utf-8", "replace").split("\0")):
        head, _, message = entry.partition("\n")
        commit, _, author = head.partition(" ")
        if commit[:7] not in undone:
            undone |= {each[:7].lower() for each in _REVERTED.findall(message)}
            if not _BOT.search(author):
                found[commit] = message
    return found


def _is_product(path: str) -> bool:
    is_code = "." in path.rpartition("/")[2] and not path.endswith(paths.PROSE)
    is_aside = roles.reason_to_skip(path) or roles.is_tooling(path)
    return not is_aside and roles.role(path, is_code) in (roles.SOURCE, roles.CONFIG)


def _where_now(root: str, path: str) -> str | None:
    """A package often moves whole into `src/`."""
    places = (path, f"src/{path}") if "/" in path else (path,)
    return next((each for each in places if os.path.isfile(os.path.join(root, each))), None)


def _files(root: str, commits: Sequence[str]) -> dict[str, list[str]]:
    """Of each commit that is not sweeping: the product's files that it changed and that are still there."""
    form = ("--no-walk=unsorted", "--stdin", "--name-only", "--no-renames", "--relative", "--format=%x01%H")
    printed = git.output(root, *_LOG, *form, feed="\n".join(commits).encode()) if commits else None
    found = {}
    for entry in os.fsdecode(printed or b"").split("\1")[1:]:
        commit, *names = (each for each in entry.split("\n") if each and not paths.keeper(each))
        if len(names) <= MOST_FILES:
            found[commit] = [now for name in names if _is_product(name) and (now := _where_now(root, name))]
    return found


def _against_today(root: str, commit: str, files: Sequence[str]) -> tuple[str | None, list[NoteAnchor]]:
    """Its date and, as it left them, the files that have since lost a third of the lines that it wrote."""
    form = ("-1", "--format=%at", "-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-renames", "--relative")
    printed = git.output(root, *_LOG, *form, "--no-prefix", commit, "--") or b""
    head, *patches = re.split(r"(?m)^\+\+\+ ", printed.decode("utf-8", "replace"))
    outdated: list[NoteAnchor] = []
    for patch in patches:
        name, *lines = patch.split("\n")
        if (path := _where_now(root, name.strip())) is None or path not in files:
            continue
        wrote = {each[1:].strip() for each in lines if each.startswith("+") and len(each[1:].strip()) > 3}
        today = {each.strip() for each in (text.try_read(os.path.join(root, path)) or "").split("\n")}
        if wrote and 3 * len(wrote - today) >= len(wrote):
            held = git.contents(root, commit, [name.strip()]).get(name.strip(), b"")
            then = contents.of_text(held.decode("utf-8-sig", "replace"))
            outdated.append({"path": path, "hash": then.hash, "sketch": then.sketch})
    seconds = head.partition("\n")[0]
    return clock.stamp(min(int(seconds), time.time())) if seconds.isdigit() else None, outdated


def offers(
    root: str, revisions: Sequence[str], source: CandidateSource, most: int, change: str | None = None
) -> Iterator[Offer]:
    """The `most` that explain best, and of equals the newest. Anyone may have written one, so each is screened."""
    messages = _messages(root, revisions)
    read = filter(None, (explained(commit, message) for commit, message in messages.items()))
    best = sorted(read, key=lambda each: -each.weighs)[: 6 * most]
    files, titles = _files(root, [each.commit for each in best]), set[str]()
    for each in best:
        if len(titles) == most or each.title in titles or not files.get(each.commit):
            continue
        quote = quotes.found(opening(each.quote), messages[each.commit], "commit", each.commit)
        if quote and not screening.planted(redact("\n\n".join([each.title, *each.paragraphs]))):
            titles.add(each.title)
            about = files[each.commit]
            dated, outdated = _against_today(root, each.commit, about) if source == "seed" else (None, [])
            yield Offer(
                source,
                each.title,
                each.paragraphs,
                about,
                kind=each.kind,
                quote=quote,
                change=change,
                dated=dated,
                outdated=outdated,
            )
