"""Whether one document is another with trivial changes."""

import re

from sia.changes.documents.fingerprint import split, untick, without_managed
from sia.changes.documents.wording import words

RUN = 3
"""Words in a row that count as taken from the other document."""
MAX_OWN_WORDS = 6
MIN_EXCERPT = 20
"""Below this, an honest writer may well report the same test run in the same words."""

_ASIDE = re.compile(r"(?i)\W{0,6}(?:verdict|status|reviewer|reviewed by|date|author)\W{0,3}:.{0,40}")


def is_copy(text: str, other: str) -> bool:
    """True when `text` is most of `other`, or a long excerpt, with next to nothing of its own."""
    ours, theirs = _body(text), _body(other)
    if not ours or not theirs:
        return text.split() == other.split()
    if ours == theirs:
        return True
    own, dropped = _unshared(ours, theirs), _unshared(theirs, ours)
    if not own and len(ours) >= MIN_EXCERPT:
        return True
    allowed = max(min(MAX_OWN_WORDS, len(ours) // 4), min(len(ours) // 50, 12))
    return own <= allowed and dropped * 2 <= len(theirs) and not _adds_work(text, other)


def _body(text: str) -> list[str]:
    """The words of a document, without its title, comments, list numbers and one-line fields."""
    first, *rest = without_managed(text).split("<!--")
    lines = [line for line in split(first + "".join(part.split("-->", 1)[-1] for part in rest)) if line]
    if lines[:1] == ["---"] and "---" in lines[1:]:
        lines = lines[lines.index("---", 1) + 1 :]
    if lines and lines[0].startswith("#") and len(lines[0]) < 100:
        lines = lines[1:]
    kept = (re.sub(r"^\s*\d+[.)] ", "", untick(line)) for line in lines if not _ASIDE.fullmatch(line))
    # Unspaced scripts are cut into single characters, since re-wrapping would shift pairs.
    return [piece for word in words(" ".join(kept)) for piece in (word if word >= "\u0e00" else [word])]


def _unshared(ours: list[str], theirs: list[str]) -> int:
    """How many of our words are in no run that the other document has too."""
    size = min(RUN, len(theirs))
    runs = set(zip(*(theirs[at:] for at in range(size)), strict=False))
    covered = shared = 0
    for at, run in enumerate(zip(*(ours[at:] for at in range(size)), strict=False)):
        if run in runs:
            shared += at + size - max(at, covered)
            covered = at + size
    return len(ours) - shared


def _adds_work(text: str, other: str) -> bool:
    """A plan may quote its whole spec and add one short task."""
    task = re.compile(r"(?im)^[ \t]{0,8}(?:[-*+] \[[ x]\] |#+ task \d)")
    return bool(task.search(text)) and not task.search(other)
