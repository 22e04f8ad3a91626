"""Measuring how much of a document somebody wrote."""

import re
from dataclasses import dataclass
from itertools import pairwise

from sia.changes.documents.blocks import Block
from sia.changes.documents.layouts import Entry
from sia.changes.documents.placeholders import CLARIFICATION, is_blank, is_blank_title, is_prompt, is_unfilled
from sia.changes.documents.requirements import Definition
from sia.changes.documents.wording import plain, sentences, words

_TAGS = re.compile(
    r"</?(?:p|br|hr|div|span|details|summary|b|i|ul|li)\b[^<>]{0,200}>|&nbsp;|<h\d>[^<]{0,200}</h\d>"
)
_LEADING_ID = re.compile(r"(?:(?:N?FR|CR|R|T)-?\d+[a-z]?|\d+(?:\.\d+)+)\b")
_FORM_FIELD = re.compile(r"(?i)(?:status|date|created|author|owner|version|reviewer|branch|title) ?:.{0,30}")


@dataclass(slots=True)
class Substance:
    """A document's body, split into what is written and what still waits to be."""

    written: list[Block]
    unfilled: list[Block]
    prompts: list[Block]
    words: list[str]


def measure(blocks: list[Block]) -> Substance:
    body = [block for at, block in enumerate(blocks) if _is_body(blocks, at)]
    prose = [block for block in body if block.is_prose]
    unfilled = [block for block in prose or body if is_unfilled(block)]
    unfilled += [
        block for block in blocks if block.kind == "heading" and is_unfilled(block) and _has_slot(block)
    ]
    blank = {block.line for block in unfilled}
    written = [block for block in body if block.line not in blank and words(_content(block))]
    found = [word for block in written for word in words(_content(block))]
    unfilled.sort(key=lambda block: block.line)
    return Substance(written, unfilled, [block for block in written if is_prompt(block)], found)


def _has_slot(heading: Block) -> bool:
    """`## TODO` and `## Description` are ordinary titles."""
    return any(mark in heading.text for mark in "[{<:")


def _is_body(blocks: list[Block], at: int) -> bool:
    block = blocks[at]
    if block.kind == "row":
        return bool(at) and blocks[at - 1].kind == "row"
    is_title = block.kind == "text" and re.fullmatch(r"\*\*[^*.:：]{1,30}\*\*", block.text)
    return block.kind not in ("heading", "meta") and not (
        is_title and len(blocks) > 1 and not block.text.isupper()
    )


def _content(block: Block) -> str:
    """The block's text, unless it is a label with no value or a field such as the date."""
    text = CLARIFICATION.sub("", _TAGS.sub(" ", plain(block.text))).strip()
    is_label = text.endswith((":", "：")) and len(text) < 30
    return "" if is_label or (block.progress and _FORM_FIELD.fullmatch(text)) else text


def is_blank_requirement(one: Definition) -> bool:
    body = [block for block in one.body if block.kind not in ("heading", "code")]
    if one.block.kind != "heading" and words(one.statement):
        return is_blank(one.statement) or bool(
            re.fullmatch(r"(?i)(?:the )?system (?:must|shall)\W*", one.statement)
        )
    if not body:
        return is_blank(one.statement) or not words(one.statement)
    return sum(is_unfilled(block) or len(words(block.text)) < 2 for block in body) * 2 > len(body)


def is_blank_task(entry: Entry) -> bool:
    if words(entry.title):
        return is_blank_title(entry.title) or entry.title.startswith("TXXX")
    return all(is_unfilled(block) or not words(block.text) for block in entry.body)


def is_repetitive(blocks: list[Block], ignore_ids: bool) -> bool:
    """A few words or sentences, over and over."""
    texts = [plain(block.text) for block in blocks]
    if ignore_ids:
        texts = [_LEADING_ID.sub("", text, 1) for text in texts]
    said = [found for text in texts for sentence in sentences(text) if (found := tuple(words(sentence)))]
    if len(set(said)) <= 5 and len(said) >= 3 * len(set(said)) > 0:
        return True
    flat = [word for sentence in said for word in sentence]
    pairs = len(set(pairwise(flat)))
    return 0 < pairs <= 20 and len(flat) > 3 * pairs
