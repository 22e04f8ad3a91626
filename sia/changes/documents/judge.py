"""Whether a document is evidence. It refuses only what plainly is not, and warns about the rest."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from sia.base.errors import Refusal
from sia.base.fences import fenced
from sia.base.findings import count, error, some, warning
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.changes.documents import substance, task_master, unread, verdict_field
from sia.changes.documents.blocks import Block, markdown, parse, plain, without_code, words
from sia.changes.documents.fingerprint import managed_lines, split
from sia.changes.documents.plan_formats import Entry, entries
from sia.changes.documents.spec_formats import Definition, definitions
from sia.changes.documents.substance import CLARIFICATION, is_placeholder

MIN_WORDS = 3
MIN_WORDS_OF_PROSE_SPEC_OR_PLAN = 8
_MOST_LINES = 20

_PURPOSES = {
    "intake": "what is wanted, for whom, and what is out of scope",
    "spec": "what the change must do, one testable requirement at a time",
    "project-instructions": "how to build and test this project, and what to leave alone",
    "skills": "which project skills the change needs, or why it needs none",
    "plan": "the tasks, each with its files and the requirements it serves",
    "brief": "what the task must do, which files it owns, and when it is done",
    "report": "what you changed and how you checked it",
    "review": "what you read and ran, what you found, and your verdict",
    "integration": "what you combined, what you ran, and the result",
}


@dataclass
class Reading:
    """A document under judgement. Each reading is made when a check first asks for it."""

    lines: list[str]
    blocks: list[Block]
    kind: str
    path: str
    flag: verdict_field.Verdict | None = None

    @cached_property
    def body(self) -> substance.Substance:
        return substance.measure(self.blocks)

    @cached_property
    def requirements(self) -> list[list[Definition]]:
        return definitions(self.blocks) if self.kind == "spec" else []

    @cached_property
    def tasks(self) -> list[Entry]:
        return entries(self.blocks) if self.kind == "plan" else []

    @cached_property
    def verdicts(self) -> list[verdict_field.Stated]:
        return verdict_field.stated(self.blocks, self.flag) if self.needs_verdict else []

    @property
    def needs_verdict(self) -> bool:
        return self.kind in ("review", "integration")

    @property
    def purpose(self) -> str:
        return _PURPOSES.get(self.kind, "what was done and what came of it")


Check = Callable[[Reading], Iterator[Finding]]


REFUSALS: list[Check] = []
WARNINGS: list[Check] = []


def refuses(check: Check) -> Check:
    """Add a reason to refuse. Only the first that applies is reported, in the order in which they are written."""
    REFUSALS.append(check)
    return check


def warns(check: Check) -> Check:
    WARNINGS.append(check)
    return check


def judge(text: str, kind: str, path: str, flag: verdict_field.Verdict | None = None) -> list[Finding]:
    """The first reason to refuse `text` as evidence of `kind`, or else every warning. Never raises.

    `flag` is the verdict that was given with the document, in `--verdict`.
    """
    lines = split(text)
    managed = managed_lines(lines)
    lines = ["" if at in managed else line for at, line in enumerate(lines)]
    try:
        evidence = Reading(lines, parse("\n".join(lines)), kind, path, flag)
    except Refusal as refusal:
        return [{**finding, "path": path} for finding in refusal.findings]
    for check in REFUSALS:
        for finding in check(evidence):
            return [finding]
    return [finding for check in WARNINGS for finding in check(evidence)]


@refuses
def is_valid_json(doc: Reading) -> Iterator[Finding]:
    """A file that breaks off before its tasks is known only by its name."""
    if doc.kind == "plan" and doc.path.endswith(".json") and any(doc.lines):
        try:
            task_master.parsed("\n".join(doc.lines))
        except Refusal as refusal:
            yield {**refusal.findings[0], "path": doc.path}


@refuses
def is_not_empty(doc: Reading) -> Iterator[Finding]:
    if not any(block.kind != "meta" and block.text.strip("\u200c\u200d ") for block in doc.blocks):
        rest = " apart from comments, front matter or markup" if any(doc.lines) else ""
        yield error("document-empty", f"{doc.path} is empty{rest}.", f"Write {doc.purpose}.", doc.path)


@refuses
def has_no_conflict(doc: Reading) -> Iterator[Finding]:
    code = {block.line for block in doc.blocks if block.kind == "code"}
    marks = [
        (number, line[0])
        for number, line in enumerate(doc.lines, 1)
        if number not in code and line.startswith(("<<<<<<< ", ">>>>>>> ")) and line[8:9] not in "<>"
    ]
    if any(mark == "<" for _, mark in marks) or (marks and "=======" in doc.lines):
        message = f"{doc.path} holds an unresolved merge conflict."
        fix = "Keep the right side of each conflict and delete the markers."
        yield error("document-conflict", message, fix, doc.path, marks[0][0])


@refuses
def does_not_reject(doc: Reading) -> Iterator[Finding]:
    if {each.verdict for each in doc.verdicts} == {"rejected"}:
        first = doc.verdicts[0]
        message = f"{doc.path} does not approve the work: {first.shown}."
        fix = f"Fix what it found, then repeat the {doc.kind} and end it with the new verdict."
        yield error("verdict-rejected", message, fix, doc.path, first.line)


@refuses
def is_filled_in(doc: Reading) -> Iterator[Finding]:
    blank = _blank_items(doc) or (doc.body.unfilled if _is_mostly_blank(doc) else [])
    if not blank:
        return
    first = blank[0]
    shown = f', such as "{shorten(plain(first.text), 60)}"' if first.text else ""
    fix = f"Write {doc.purpose}. Delete the parts that do not apply."
    if all(is_placeholder(plain(block.text)) for block in blank[:20]):
        message = f"{doc.path} has placeholders where its content should be{shown}."
        yield error("document-placeholder", message, fix, doc.path, first.line)
    else:
        message = f"{doc.path} is a template with {count(len(blank), 'part')} not filled in{shown}."
        yield error("document-template", message, fix, doc.path, first.line)


def _blank_items(doc: Reading) -> list[Block]:
    """The blank requirements or tasks, when they are at least half of all."""
    blank = [group[0].block for group in doc.requirements if substance.is_blank_requirement(group[0])]
    blank += [entry.block for entry in doc.tasks if substance.is_blank_task(entry)]
    total = len(doc.requirements) + len(doc.tasks)
    return blank if len(blank) * 2 >= total + (total == 2) else []


def _is_mostly_blank(doc: Reading) -> bool:
    body = doc.body
    blank, written = len(body.unfilled), len(body.written)
    if not blank:
        return False
    if len(set(body.words)) < max(MIN_WORDS, min(3 * blank, 8)):
        return True
    # Some templates are mostly instructions, which would pass for content.
    has_items = any(group[0].has_written_id for group in doc.requirements) or any(
        entry.id
        for entry in doc.tasks
        if entry.block.kind == "heading" or entry.block.box or entry.block.declared
    )
    is_untitled = body.unfilled[0] is doc.blocks[0] and doc.blocks[0].kind == "heading"
    if (
        not has_items
        and len({block.text for block in body.unfilled}) >= (5 if is_untitled else 10)
        and blank * 8 >= written
    ):
        return True
    return blank >= 3 and blank * 3 >= written * 2 and len(body.words) < 25 * blank


@refuses
def has_a_body(doc: Reading) -> Iterator[Finding]:
    if not doc.body.words and any(words(block.text) for block in doc.blocks):
        message = f"{doc.path} has only headings and labels."
        yield error("document-only-headings", message, f"Under them, write {doc.purpose}.", doc.path)


@refuses
def is_not_filler(doc: Reading) -> Iterator[Finding]:
    titles = [entry.block for entry in doc.tasks] + [group[0].block for group in doc.requirements]
    blocks = doc.body.written + [block for block in titles if block.kind == "heading"]
    if substance.is_repetitive(blocks, ignore_ids=doc.kind in ("spec", "plan")):
        message = f"{doc.path} only repeats the same few words."
        yield error("document-filler", message, f"Write {doc.purpose}.", doc.path)


@refuses
def gives_one_verdict(doc: Reading) -> Iterator[Finding]:
    lines = "`Verdict: approved` or `Verdict: changes requested`"
    if doc.needs_verdict and not doc.verdicts:
        fix = f"End it with a line {lines}, or give `--verdict approved` or `--verdict rejected`."
        yield error("verdict-missing", f"{doc.path} gives no verdict.", fix, doc.path)
    elif unknown := [each for each in doc.verdicts if not each.verdict]:
        message = f"{doc.path} has a verdict that is neither approved nor rejected: {unknown[0].shown}."
        fix = f"Make that line {lines}, and put remarks on another."
        yield error("verdict-unknown", message, fix, doc.path, unknown[0].line)
    elif others := [each for each in doc.verdicts if each.verdict != doc.verdicts[0].verdict]:
        message = f"{doc.path} has verdicts that disagree: {doc.verdicts[0].shown} and {others[0].shown}."
        fix = "Keep the one that holds. Label one from an earlier round `Previous verdict:`."
        yield error("verdict-conflict", message, fix, doc.path, others[0].line or doc.verdicts[0].line)


@refuses
def says_enough(doc: Reading) -> Iterator[Finding]:
    is_prose = doc.kind in ("spec", "plan") and not doc.requirements and not doc.tasks
    needed = MIN_WORDS_OF_PROSE_SPEC_OR_PLAN if is_prose else MIN_WORDS
    said = len(set(doc.body.words))
    if said < needed and not (said and doc.verdicts):
        message = f"{doc.path} says too little to be evidence: {count(said, 'word')}."
        yield error("document-too-short", message, f"Write {doc.purpose}.", doc.path)


@refuses
def has_bounded_ranges(doc: Reading) -> Iterator[Finding]:
    return unread.ranges(doc.tasks, doc.path)


@warns
def has_requirements(doc: Reading) -> Iterator[Finding]:
    if doc.kind == "spec" and not doc.requirements:
        message = f"No requirement was recognised in {doc.path}, so none can be traced to a test."
        fix = "Start each requirement on its own line with an id, as in `- FR-001: The export must ...`."
        yield warning("spec-no-requirements", message, fix, doc.path)


@warns
def has_distinct_ids(doc: Reading) -> Iterator[Finding]:
    repeated = [
        group for group in doc.requirements if len({one.statement for one in group}) > 1 or _twice(group)
    ]
    if repeated:
        message = f"{doc.path} defines {some([group[0].id for group in repeated])} more than once."
        fix = "Give each requirement its own id."
        yield warning("requirement-duplicate", message, fix, doc.path, repeated[0][1].block.line)


def _twice(group: list[Definition]) -> bool:
    return sum(one.block.kind == "heading" for one in group) > 1


@warns
def has_tasks(doc: Reading) -> Iterator[Finding]:
    if doc.kind == "plan" and not doc.tasks:
        message = f"No task was recognised in {doc.path}, so progress cannot be followed."
        fix = "Write each task as a checkbox, as in `- [ ] T001 Create src/export.py (FR-001)`."
        yield warning("plan-no-tasks", message, fix, doc.path)


@warns
def has_one_tag(doc: Reading) -> Iterator[Finding]:
    tags = task_master.filled_tags("\n".join(doc.lines)) if doc.kind == "plan" else []
    if len(tags) > 1:
        message = f"Only the tag {tags[0]} of {doc.path} was read, and not {some(tags[1:])}."
        fix = f"Name the tag that this change is for, as in `{doc.path}#{tags[0]}`."
        yield warning("plan-tag-assumed", message, fix, doc.path)


@warns
def has_no_open_questions(doc: Reading) -> Iterator[Finding]:
    marked = [b for b in doc.blocks if b.is_prose and not b.ticked and _asks(without_code(b.text))]
    if marked:
        message = f"{doc.path} has {count(len(marked), 'open question')} marked for clarification."
        fix = "Ask the user, then replace each mark with the answer."
        yield warning("open-clarification", message, fix, doc.path, marked[0].line)


def _asks(text: str) -> bool:
    is_marked = CLARIFICATION.search(text) or "NEEDS CLARIFICATION" in text
    return bool(is_marked) and not re.search(r"(?i)clarification\]? mark", text)


@warns
def has_no_leftovers(doc: Reading) -> Iterator[Finding]:
    if left := doc.body.unfilled:
        shown = shorten(plain(left[0].text), 60)
        message = f'{doc.path} still has {count(len(left), "placeholder")}, such as "{shown}".'
        yield warning("leftover-placeholder", message, "Fill in or delete each one.", doc.path, left[0].line)


@warns
def seems_written(doc: Reading) -> Iterator[Finding]:
    prompts = doc.body.prompts
    if len(prompts) * 3 > len(doc.body.written) * 2:
        shown = shorten(plain(prompts[0].text), 60)
        message = f'{doc.path} reads like a form that nobody filled in: "{shown}"'
        yield warning("document-unfinished", message, f"Write {doc.purpose}.", doc.path, prompts[0].line)


@warns
def is_read_in_full(doc: Reading) -> Iterator[Finding]:
    if doc.kind == "spec":
        yield from islice(unread.requirements(doc.blocks, doc.requirements, doc.path), _MOST_LINES)
    if doc.kind == "plan" and not any(entry.block.declared for entry in doc.tasks):
        yield from islice(unread.tasks(doc.blocks, doc.tasks, doc.path), _MOST_LINES)
        yield from islice(unread.dependencies(doc.tasks, doc.path), _MOST_LINES)
    elif doc.kind == "plan":
        yield from islice(unread.declared_dependencies(doc.tasks, doc.path), _MOST_LINES)


@warns
def hides_no_work(doc: Reading) -> Iterator[Finding]:
    if doc.kind not in ("spec", "plan"):
        return
    for start, end in fenced(doc.lines).items():
        hidden = markdown([line.lstrip() for line in doc.lines[start + 1 :]]) if end == len(doc.lines) else []
        if definitions(hidden) if doc.kind == "spec" else entries(hidden):
            message = f"A code fence in {doc.path} never closes, so what follows it was not read."
            yield warning("fence-unclosed", message, "Close the fence.", doc.path, start + 1)


@warns
def supports_its_verdict(doc: Reading) -> Iterator[Finding]:
    if doc.verdicts and len(set(doc.body.words)) < MIN_WORDS:
        message = f"{doc.path} approves without saying what was checked."
        yield warning("verdict-unsupported", message, f"Write {doc.purpose}.", doc.path)
