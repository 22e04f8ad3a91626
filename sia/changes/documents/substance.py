"""How much of a document somebody wrote, as against placeholders, filler and text copied from another."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

from sia.base import resources
from sia.base.lazy_pattern import lazy_pattern
from sia.base.sentences import sentences
from sia.changes.documents.blocks import Block, cells, plain, without_code, words
from sia.changes.documents.fingerprint import split, untick, without_managed
from sia.changes.documents.plan_formats import Entry
from sia.changes.documents.spec_formats import Definition

CLARIFICATION = lazy_pattern(r"(?i)\[(?:needs?[ _]clarification|clarify|open question)\b[^\]]{0,400}\]?")

_SLOT_WORDS = lazy_pattern(
    r"(?i)(?<![a-z])(?:name|title|date|description|describe|summary|feature|event|system|action|trigger|"
    r"(?:pre)?condition|response|entity|service|endpoint|language|framework|role|benefit|goal|component|"
    r"capability|outcome|placeholder|insert|your|todo|tbd|author|reason|requirement|criteria|e\.g)(?![a-z])"
)
_SLOT = lazy_pattern(
    r"\{\{(?![.$])[^{}]{1,300}\}\}|\$ARGUMENTS|\bTXXX\b|\b(?:FR|NFR)-X{2,}\b|\(AC: ?#\)|_{4,}|YYYY-MM-DD$"
    r"|(?<![\w\]\[/!\\])\[(?P<square>[^\[\]]{2,500})"
    r"\](?![(\[\]/:])|(?<![\w<])<(?P<angle>[^<>=/@\s][^<>=@]{1,200})>"
    r"|(?<![\w${/])\{(?P<curly>[A-Za-z][\w ,./-]{2,100})\}"
)
_SLOT_MARK = lazy_pattern(r"[\[{<$#]|XX|__|YY")
_SAMPLE_PATH = lazy_pattern(
    r"(?:^|: |\bin )`?(?:\w+/){0,2}path/to/|_\[name\]|/\[(?:file|entity\d?|service)\]\."
)
_NOT_A_SLOT = lazy_pattern(
    r"(?i)source:|[A-Z]{1,4}[-: ]?#?\d|[\^!\"'{]|\w+://|[^\"]*(?:=|\w\()|"
    r"(?:br|hr|p|b|i|em|ul|ol|li|div|pre|code|span|table|t[rdh]|details|summary|strong|kbd|su[bp]|center)$"
)
_LABEL = lazy_pattern(r"[^:：.。]{1,40}[:：]\s*")
_DUMMY = (
    r"todo|tbd|tba|tbc|fixme|wip|x{3,}|placeholders?|lorem|ipsum|asdf\w*|qwer\w*|bla+h?|foo|bar|baz|filler|"
    r"dummy|stub|待定|待补|待補|未定|미정"
)
_FILLER_WORD = lazy_pattern(rf"{_DUMMY}|(.)\1{{3,}}")
_EMPTY_WORD = lazy_pattern(
    r"text|here|content|goes|go|this|is|a|an|the|some|just|only|later|for|now|in|to|be|file|document|section|"
    r"spec|plan|review|report|more|real|sample|test|system|must|shall|\d+|充"
)
_TODO_LEAD = lazy_pattern(
    r"\W*(?:(?:TODO|TBD|FIXME)\b(?! comments?| lists?| items?| marker)|(?i:todo|tbd|fixme) ?:)"
)
# A closed list of marks, like TBD, which count only as the whole of a line or of a field's value.
_PART = r"(?:content|text|details?|description|section|document|spec|plan|review|report|requirements?|tasks?)"
_STOCK = lazy_pattern(
    rf"(?i)\W*(?:(?:(?:this |the )?{_PART} |this |it )?(?:to|will) be (?:determined|defined|decided|written|done|"
    r"added|completed|filled(?: in| out)?|provided|confirmed)(?: later| soon| here)?|"
    rf"(?:more )?(?:{_PART} )?coming soon|work in progress|under construction|nothing (?:here )?yet|"
    r"(?:i )?(?:will )?(?:fill|write) (?:this |me |it )?(?:in|out|later|in later)|to do|"
    rf"(?:(?:add|insert|enter|write|put|paste) )?(?:your |the )?{_PART} (?:goes |go )?here|"
    rf"this (?:{_PART} )?is (?:just |only )?a placeholder(?: for the (?:real )?{_PART}\b.{{0,40}})?|"
    r"(?:sub)?task [\d.]+|task description)\W*"
)
_PROMISE = lazy_pattern(
    r"(?i)\W*(?:(?:(?:this|the|it|content|details?|\w+) ){0,2}(?:to|will) be "
    r"(?:determined|defined|decided|written|done|added|completed|filled(?: in| out)?|provided|confirmed)"
    r"(?: later| soon| here)?|(?:\w+ ){0,2}coming soon|work in progress|under construction|"
    r"nothing (?:here )?yet|"
    r"(?:i )?(?:will )?(?:fill|write) (?:this |me |it )?(?:in|out|later|in later)|to do|"
    r"(?:\w+ ){1,4}(?:goes|go) here|(?:your|add|insert|enter|write|put|describe|list|paste)"
    r" (?:\w+ ){1,6}here|"
    r"(?:this (?:\w+ )?is )(?:just |only )?an? (?:placeholder|stub|dummy)\b.*|"
    r"replace this (?:text|line|section|with)\b.*|(?:sub)?task [\d.]+|task description)\W*"
)
_LOREM = lazy_pattern(
    r"lorem|ipsum|dolor\w*|amet|consectetur|adipis\w+|elit|eiusmod|tempor|incididunt|labore|aliqu\w+|veniam|"
    r"nostrud|ullamco|laboris|commodo|consequat|voluptate|cillum|fugiat|pariatur|excepteur|occaecat|proident"
)
_PROMPT = lazy_pattern(
    r"(?i)\W*(?:(?:please |briefly )?(?:describe|explain|summari[sz]e|outline|list|state|provide)"
    r" (?:the|any|all|what|why|how|your|an?|each|here)\b|a (?:clear|short|brief)\b[\w ]{0,20} description\b)"
)

MAX_WORDS_AROUND_SLOT = 6


def is_placeholder(text: str) -> bool:
    """Whether the text only says that something belongs here."""
    text = without_code(text, " code span ")
    label = _LABEL.match(text)
    if _is_stand_in(text):
        return True
    value = text[label.end() :] if label else ""
    return bool(value) and _is_stand_in(value)


def _is_stand_in(text: str) -> bool:
    found = words(text)
    if not found:
        return text.strip() in ("...", "…", "???", "……")
    if (len(found) < 25 and _TODO_LEAD.match(text)) or (len(found) < 20 and _STOCK.fullmatch(text)):
        return True
    if "lorem" in found or "ut" in found or "dolor" in found:
        return sum(bool(_LOREM.fullmatch(word)) for word in found) * 3 > len(found)
    is_dummy = all(_FILLER_WORD.fullmatch(word) or _EMPTY_WORD.fullmatch(word) for word in found)
    return is_dummy and any(_FILLER_WORD.fullmatch(word) and not word.isdigit() for word in found)


def has_open_slot(text: str) -> bool:
    """Whether template slots carry the text's meaning. A full sentence about `{{name}}` is not one."""
    if _SAMPLE_PATH.search(text) and len(words(text)) < 16:
        return True
    if text.rpartition(": ")[2].lower().rstrip(".") in _own_prompts():
        return True
    if not _SLOT_MARK.search(text):
        return False
    text = re.sub(r"`(\{\{[^{}`]* [^{}`]*\w\}\})`", r"\1", text)
    text = CLARIFICATION.sub(" ", without_code(text, " code "))
    slots = [slot for slot in _SLOT.finditer(text) if _is_slot(slot)]
    if not slots:
        return False
    edges = [0, *(edge for slot in slots for edge in slot.span()), len(text)]
    around = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return len(words(around)) <= MAX_WORDS_AROUND_SLOT + 2 * (len(slots) - 1)


@cache
def _own_prompts() -> frozenset[str]:
    """What the slots of SIA's templates say, since deleting the braces fills nothing in."""
    templates = "".join(resources.read(f"templates/{name}") for name in resources.names("templates"))
    return frozenset(slot.lower().rstrip(".") for slot in re.findall(r"\{\{(.+?)\}\}", templates))


def _is_slot(slot: re.Match[str]) -> bool:
    inner = slot["square"] or slot["angle"] or slot["curly"]
    if not inner:
        return True
    if _NOT_A_SLOT.match(inner) or not re.search(r"[^\W\d_]{2}", inner):
        return False
    before, after = (
        slot.string[max(0, slot.start() - 60) : slot.start()].rstrip(),
        slot.string[slot.end() :][:9],
    )
    if not words(after) and (not before or before[-1] in ":："):
        return not re.fullmatch(r"(?i)approved|pass(?:ed)?|ok|done|none|\S+(?:, \S+)+", inner)
    if not before or before.endswith("]"):
        return len(inner.split()) > 2
    return bool(_SLOT_WORDS.search(inner)) or (
        len(inner.split()) > 1 and inner.islower() and "," not in inner
    )


def is_unfilled(block: Block) -> bool:
    if block.kind == "row":
        filled = [plain(cell) for cell in cells(block) if cell]
        return sum(map(is_blank, filled)) * 2 >= len(filled) > 0
    return is_blank_title(plain(block.text)) if block.box else is_blank(plain(block.text))


def is_blank_title(text: str) -> bool:
    """A task may begin with TODO and go on to say what to do."""
    lead = _TODO_LEAD.match(text)
    return is_blank(text[lead.end() :] if lead and len(words(text)) > 4 else text)


@lru_cache(maxsize=4096)
def is_blank(text: str) -> bool:
    return is_placeholder(text) or has_open_slot(text)


def is_prompt(block: Block) -> bool:
    """Whether it reads like "Describe the problem" or "Prices will be added later". A guess, which may only warn."""
    text = plain(block.text[:400])
    if not block.is_prose or "`" in text:
        return False
    is_promise = len(text) < 150 and _PROMISE.fullmatch(text)
    return bool(is_promise or (block.kind == "text" and _PROMPT.match(text)))


_TAGS = lazy_pattern(
    r"</?(?:p|br|hr|div|span|details|summary|b|i|ul|li)\b[^<>]{0,200}>|&nbsp;|<h\d>[^<]{0,200}</h\d>"
)
_LEADING_ID = lazy_pattern(r"(?:(?:N?FR|CR|R|T)-?\d+[a-z]?|\d+(?:\.\d+)+)\b")
_FORM_FIELD = lazy_pattern(
    r"(?i)(?:status|date|created|author|owner|version|reviewer|branch|title) ?:.{0,30}"
)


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
    closed = {
        name for block in prose if "</" in block.text for name in re.findall(r"</([\w-]+)>", block.text)
    }
    unfilled = [block for block in prose or body if is_unfilled(_without_tags(block, closed))]
    unfilled += [
        block for block in blocks if block.kind == "heading" and is_unfilled(block) and _has_slot(block)
    ]
    blank = {block.line for block in unfilled}
    written = [block for block in body if block.line not in blank and words(_content(block))]
    found = [word for block in written for word in words(_content(block))]
    unfilled.sort(key=lambda block: block.line)
    return Substance(written, unfilled, [block for block in written if is_prompt(block)], found)


def _without_tags(block: Block, closed: set[str]) -> Block:
    """`<action>` is a tag, and no slot, in a document that has `</action>`."""
    if not closed or "<" not in block.text:
        return block
    return replace(
        block, text=re.sub(r"</?([\w-]+)>", lambda tag: " " if tag[1] in closed else tag[0], block.text)
    )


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


RUN = 3
"""Words in a row that count as taken from the other document."""
MAX_OWN_WORDS = 6
MIN_EXCERPT = 20
"""Below this, an honest writer may well report the same test run in the same words."""

_ASIDE = lazy_pattern(r"(?i)\W{0,6}(?:verdict|status|reviewer|reviewed by|date|author)\W{0,3}:.{0,40}")


def is_copy(text: str, other: str) -> bool:
    """True when `text` is most of `other`, or a long excerpt, with next to nothing of its own."""
    ours, theirs = _compared_words(text), _compared_words(other)
    if not ours or not theirs:
        return text.split() == other.split()
    if ours == theirs:
        return True
    own, dropped = _unshared(ours, theirs), _unshared(theirs, ours)
    if not own and len(ours) >= MIN_EXCERPT:
        return True
    allowed = max(min(MAX_OWN_WORDS, len(ours) // 4), min(len(ours) // 50, 12))
    return own <= allowed and dropped * 2 <= len(theirs) and not _adds_work(text, other)


def _compared_words(text: str) -> list[str]:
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
