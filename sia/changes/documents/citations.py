"""The requirements and other tasks that a task refers to."""

import re
from collections.abc import Iterator
from typing import Literal

from sia.changes.documents.ids import slug
from sia.changes.documents.spelling import respelled

Certainty = Literal["certain", "likely", "implied"]
"""`likely` is a lone `(R2)`, which may be a product. `implied` links a test but never refuses a plan."""

MAX_RANGE = 200

_ID = re.compile(
    r"(?<![A-Za-z\d_.-])(?<![a-z]/)(?P<prefix>(?P<kind>N?FR|CR|REQ|R)[-‑]?(?P<area>[A-Z]{1,12}-?)??)"
    r"(?P<number>\d{1,6})(?P<tail>[a-z]?(?:\.\d{1,3}){0,3})"
    r"(?:(?: ?(?:[-–—~]|\.{2,3}) ?(?P=prefix)| (?:to|through) (?P=prefix)|[-–~]|\.\.)(?P<last>\d{1,6}))?"
    r"(?P<more>(?:/\d{1,6})*)(?![A-Za-z\d_]|\.[a-z]|/[a-z])"
)
_INTRODUCERS = ("requirement", "requirements", "req", "reqs", "ref", "refs", "|")
_VERBS = ("covers", "satisfies", "implements", "fulfils", "fulfills", "addresses")
_LABEL = re.compile(
    r"(?i)(?:^|[(\[_|] ?|[.;—–-] |validates:? )(requirements?|reqs?|要件|需求)(?: ?[:：]| (?=\d))"
)
_SEPARATOR = re.compile(r" ?[,;、] ?| and ")
_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,2}"
_CRITERIA = re.compile(
    rf"(?i)(?:[a-z ]{{1,40}} for (?=\d+\.\d)|req(?:uirement)?s?\.? ?|and )?({_NUMBER})[a-z]?"
    rf"(?: ?(?:[-–~]|to) ?({_NUMBER}))?(?:\.[x*])?(?: ?\(.*|[)\]_.]+(?: .*)?| [-–—] .*)?"
)
_TASK_ID = r"(?:tasks? ?#?)?(T-?\d{1,6}[a-z]?|\d{1,4}(?:\.\d{1,3}){0,4}[a-z]?)(?![\w%]|\.\d)"
_DEPENDS = re.compile(
    r"(?i)(?<!not )(?<!no )\b(?:(?:depends(?: on)?|blocked by):? ?|"
    r"(?:dependenc(?:y|ies)|deps|prerequisites?): ?"
    r"|(?:after|requires|needs):? (?=T-?\d|tasks? ))"
)
_NEXT_TASK = re.compile(
    rf"(?i)(,? and |[,&+] ?| ?(?:[-–—~]|\.{{2,3}}) ?| to | through )?`?{_TASK_ID}`?(?: ?\([^()]{{0,80}}\))?"
)


def cited_requirements(text: str) -> Iterator[tuple[str, Certainty]]:
    """Citations in one block of plain text."""
    text = respelled(text)
    if "R" in text:
        for match in _ID.finditer(text):
            certainty = _certainty(match, text[max(0, match.start() - 80) : match.start()])
            if certainty:
                yield from _expanded(match, certainty)
    for label in _LABEL.finditer(text):
        yield from _listed(text[label.end() : label.end() + 4000].strip(), label[1].lower() == "requirement")


def _certainty(match: re.Match[str], before: str) -> Certainty | None:
    if match["area"] or match["kind"] == "REQ":
        return "implied" if match["kind"] in ("FR", "NFR", "REQ") else None
    if match["kind"] in ("FR", "NFR"):
        return "certain"
    lead = before.replace(" and ", ", ").rstrip(" ,`-NFRC0123456789")
    word = lead.rstrip(" :([").lower().rpartition(" ")[2].lstrip("([")
    if word in _INTRODUCERS or (word in _VERBS and (":" in lead[-3:] or match["number"][0] == "0")):
        return "certain"
    if word in _VERBS:  # "implements R2 uploads" may speak of a product
        return "implied"
    if re.search(r"(?i)research|risk|decision", before[-30:]):
        return None
    if match["number"].startswith("0"):
        return "certain"
    return "likely" if lead.endswith(("(", "[")) and match.string[match.end() :][:1] in ",)]`" else None


def _expanded(match: re.Match[str], certainty: Certainty) -> Iterator[tuple[str, Certainty]]:
    prefix, first = match["prefix"], match["number"]
    yield prefix + first + match["tail"], certainty
    if _is_range(match):
        for number, inside in _range(int(first), int(match["last"])):
            yield f"{prefix}{number:0{len(first)}}", "implied" if inside else certainty
    for other in match["more"].split("/")[1:]:
        yield prefix + other, certainty


def _is_range(match: re.Match[str]) -> bool:
    """`FR-003-1` is a part of one requirement, and `FR-001-2024` a date."""
    if not match["last"] or "." in match["tail"]:
        return False
    joint = match.string[match.end("tail") : match.start("last")]
    is_usual = 0 < int(match["last"]) - int(match["number"]) <= MAX_RANGE
    return is_usual or joint != "-" or len(match["last"]) == len(match["number"])


def _range(first: int, last: int) -> list[tuple[int, bool]]:
    """The numbers after `first`, and whether each is inside the range, where a spec may have a gap."""
    step = 1 if last > first else -1
    inside = range(first + step, last, step) if abs(last - first) <= MAX_RANGE else ()
    return [*((number, True) for number in inside), (last, False)]


def wide_ranges(text: str) -> Iterator[str]:
    """The ranges of requirements that are past the limit, of which only the ends are read."""
    text = respelled(text)
    for match in _ID.finditer(text):
        is_wide = _is_range(match) and abs(int(match["last"]) - int(match["number"])) > MAX_RANGE
        if is_wide and _certainty(match, text[max(0, match.start() - 80) : match.start()]):
            yield match[0]
    for label in _LABEL.finditer(text):
        for part in _SEPARATOR.split(text[label.end() : label.end() + 4000].strip()):
            if (criteria := _CRITERIA.fullmatch(part)) and criteria[2]:
                first, last = (int(each.partition(".")[0]) for each in criteria.groups())
                if abs(last - first) > MAX_RANGE:
                    yield f"{criteria[1]}–{criteria[2]}"
            elif not criteria and not _ID.match(part):
                break


def _listed(value: str, singular: bool) -> Iterator[tuple[str, Certainty]]:
    """Kiro's `1.1, 8.2`, or requirement names. Prose such as `Python 3.11, 3.12` ends the list."""
    for position, part in enumerate(_SEPARATOR.split(value)):
        if criteria := _CRITERIA.fullmatch(part):
            first = criteria[1].partition(".")[0]
            yield first, "certain"
            if criteria[2] and ("." in criteria[2]) == ("." in criteria[1]):
                for number, inside in _range(int(first), int(criteria[2].partition(".")[0])):
                    yield str(number), "implied" if inside else "certain"
        elif re.fullmatch(r"`?[a-z]+(?:-[a-z\d]+)+`?[.)]?", part):
            yield slug(part), "implied"
        elif not _ID.match(part):
            if singular and not position and not _ID.search(value) and slug(value):
                yield slug(value.partition(")")[0]), "implied"
            return


def cited_tasks(text: str) -> Iterator[tuple[str, bool]]:
    """Ids of the tasks this one depends on, and whether each ends a range begun by the one before."""
    text = respelled(text)
    for lead in _DEPENDS.finditer(text):
        at = lead.end()
        while (found := _NEXT_TASK.match(text, at)) and (found[1] or at == lead.end()):
            is_counting = found[0].isdigit() and re.match(
                r" (?!and |to |through )[a-z]", text[found.end() :][:9]
            )
            if is_counting and ":" not in lead[0]:  # "depends on 2 libraries"
                break
            yield found[2], (found[1] or "").strip() in ("-", "–", "—", "~", "..", "...", "to", "through")
            at = found.end()
