"""Whether a review or integration record approves or rejects."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from sia.workflow.documents import verdict_words as says
from sia.workflow.documents.blocks import Block, cells, parse
from sia.workflow.documents.wording import plain, sentences, without_code, words

Verdict = Literal["approved", "rejected"]


class Signal(NamedTuple):
    """One statement that bears on the verdict. An explicit one gives it; the rest only suggest it."""

    verdict: Verdict | None
    """None when it only says that what came before was fixed."""
    explicit: bool
    line: int
    text: str
    subject: str = ""
    """What a partial verdict is about, such as the `spec` of `Spec verdict:`."""


def verdict(text: str) -> Verdict | None:
    signal = deciding(signals(parse(text)))
    return signal.verdict if signal else None


def deciding(found: list[Signal]) -> Signal | None:
    """The last explicit verdict. Failing that, an open failure outweighs any number of passes."""
    explicit = [signal for signal in found if signal.explicit]
    if not explicit:
        return open_failure(found) or next((one for one in reversed(found) if one.verdict), None)
    if not explicit[-1].subject:
        return explicit[-1]
    latest = {signal.subject: signal for signal in explicit}
    return next((signal for signal in latest.values() if signal.verdict == "rejected"), explicit[-1])


def open_failure(found: list[Signal]) -> Signal | None:
    failure = None
    for signal in found:
        if signal.verdict == "rejected":
            failure = signal
        elif not signal.verdict or (signal.explicit and failure and failure.explicit):
            failure = None
    return failure


def signals(blocks: list[Block]) -> list[Signal]:
    found: list[Signal] = []
    label = ""
    header: list[str] = []
    title = blocks[0].text if blocks else ""
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.kind != "row":
            header = []
        if any(says.HISTORY_HEADING.search(above) for above in block.headings if above != title):
            continue
        if _introduces_objections(block, following):
            if following and following.kind == "item" and not _is_settled(following):
                found.append(Signal("rejected", False, block.line, plain(block.text)))
        elif block.kind == "code":
            found += _in_code(block, label)
        elif block.kind == "row":
            found += _in_row(block, header)
            header = header or [plain(cell) for cell in cells(block)]
        else:
            found += _in_prose(block, label)
        name = plain(block.text[:200]).strip(":： ")
        if says.LABEL.fullmatch(name):
            label = name
        elif not block.box:
            label = ""
    return found


def _introduces_objections(block: Block, following: Block | None) -> bool:
    """A heading such as "Changes requested" or "Blockers", whose meaning depends on what it lists."""
    if not following or not (block.kind == "heading" or block.text.rstrip("*").endswith(":")):
        return False
    name = plain(block.text[:100])
    is_empty = says.NOTHING.match(plain(following.text[:100]))
    return bool(says.BLOCKERS.fullmatch(name) or (is_empty and says.OPENS_REJECTING.match(name)))


def _is_settled(item: Block) -> bool:
    text = plain(item.text[:1000])
    return item.ticked or bool(says.NOTHING.match(text) or re.search(r"(?i)\b(?:fixed|resolved)\b", text))


def _in_code(block: Block, label: str) -> Iterator[Signal]:
    """Pasted test output. Only a runner's summary counts; the rest may be quoted source."""
    text = block.text[:300]
    if label or text.lower().startswith("verdict"):
        yield from _in_sentence(f"{label}: {text}" if label else text, block.line)
    elif says.RUN_FAILED.search(text):
        yield Signal("rejected", False, block.line, text)
    elif says.RUN_PASSED.search(text):
        yield Signal("approved", False, block.line, text)


def _in_row(block: Block, header: list[str]) -> Iterator[Signal]:
    row = [plain(cell) for cell in cells(block)]
    if len(row) > 1 and says.LABEL.fullmatch(row[0].rstrip(":")):
        yield from _in_sentence(f"{row[0].rstrip(':')}: {row[1]}", block.line)
        return
    if header and re.search(r"(?i)input|case|scenario|given", header[0]):
        row = ["" if says.DECISION.search(cell) else cell for cell in row]
    for name, cell in zip(header, row, strict=False):
        if name.lower() in ("failed", "failures", "failing") and re.fullmatch(r"[1-9]\d*", cell):
            yield Signal("rejected", False, block.line, " ".join(row))
        elif _states_outcome(name, cell) and (value := _value(cell)):
            is_round = bool(re.search(r"(?i)round|attempt|date", header[0]))
            yield Signal(value, is_round, block.line, " ".join(row))


@lru_cache(maxsize=4096)
def _states_outcome(column: str, cell: str) -> bool:
    if re.search(r"(?i)expect|before|previous|input", column):
        return False
    return bool(says.LABEL.fullmatch(column) or says.BARE.fullmatch(cell))


def _in_prose(block: Block, label: str) -> Iterator[Signal]:
    text = plain(block.text.replace("\n", " ¶ "))
    if block.box == " " or not text:
        return
    text = re.sub(r"~~[^~]{1,300}~~", "", text)
    if "[ ]" in text:
        text = re.sub(r"\[ \][^\[]*|\[[xX]\]", "", text)
    lines = [line.strip() for line in text.split("¶")]
    alone = {line for line in lines[:-1] if says.BARE.fullmatch(line) or says.SHORT_FIELD.fullmatch(line)}
    alone |= {above for above, line in pairwise(lines) if line[:1].isupper() and says.BARE.fullmatch(line)}
    parts = sentences(" ".join(f"{line}." if line in alone else line for line in lines))
    for at, sentence in enumerate(parts):
        asked = parts[at - 1] if at and says.LABEL.fullmatch(parts[at - 1]) else ""
        lead = asked or (label if not at else "")
        is_answer = lead and not says.LABELLED.match(sentence) and _value(sentence)
        for signal in _in_sentence(f"{lead}: {sentence}" if is_answer else sentence, block.line):
            # A quoted approval may be someone else's, so it cannot overrule the writer.
            yield signal._replace(explicit=False) if block.quoted and signal.verdict == "approved" else signal


def _in_sentence(sentence: str, line: int) -> Iterator[Signal]:
    sentence = sentence[:1000].replace("’", "'")
    labelled = says.LABELLED.search(sentence) if says.LABEL_END.search(sentence) else None
    if labelled and not says.PAST.search(sentence[: labelled.end()].rpartition(",")[2]):
        answer = sentence[labelled.end() :].replace("`", "")
        if says.MENU.match(answer):
            return
        lead = words(sentence[: labelled.start()].rpartition(",")[2])
        is_partial = says.PARTIAL_LABEL.match(labelled["label"])
        if is_partial and len(lead) > 2 and not says.CHECK.search(sentence[: labelled.start()]):
            return
        if value := _value(answer):
            is_final = not is_partial or says.DECISION.search(answer[:40])
            is_aspect = 0 < len(lead) <= 2 and says.ASPECT.fullmatch(lead[-1])
            yield Signal(value, bool(is_final), line, sentence, lead[-1] if is_aspect else "")
            return
    if says.MENU.match(sentence):
        return
    text = says.QUOTATION.sub(" ", without_code(sentence, " code "))
    if says.RESOLVED.search(text):
        yield Signal(None, False, line, sentence)
    for clause in re.split(r"; |, (?=but |so |and |now )| but (?=now )", text):
        if found := _in_clause(clause, text):
            yield Signal(found[0], found[1], line, sentence)


def _in_clause(clause: str, sentence: str) -> tuple[Verdict, bool] | None:
    if clause.isascii() and not says.CUE.search(clause.lower()):
        return None
    if says.OPENS_REJECTING.match(clause) and not says.NOW_SETTLED.search(sentence):
        # "Rejected: a cache" may name an alternative, so it cannot overrule a stated verdict.
        return "rejected", not clause.startswith("Rejected: ")
    refusal = says.REFUSES.search(clause)
    if refusal and not says.PAST.search(clause[: refusal.start()]) and not _is_denied(clause, refusal):
        return "rejected", True
    failure = says.FAILS.search(clause)
    if failure and not _is_denied(clause, failure) and not _is_history(clause, failure, sentence):
        return "rejected", False
    if says.CONDITION.search(clause):
        return None
    if says.APPROVES.search(clause):
        return "approved", True
    praise = says.PASSES.search(clause)
    return ("approved", False) if praise and not _is_denied(clause, praise) else None


def _is_history(clause: str, failure: re.Match[str], sentence: str) -> bool:
    later = sentence[sentence.find(clause) + failure.end() :]
    is_past = says.PAST.search(clause) and "still" not in clause
    return bool(is_past or says.RESOLVED.search(later) or says.INTENDED.search(sentence))


def _is_denied(clause: str, match: re.Match[str]) -> bool:
    before = re.split(r"\b(?:and|but|so)\b", clause[: match.start()][-100:])[-1]
    return bool(says.DENIAL.search(before) or says.NONE_AFTER.match(clause, match.end()))


def _value(answer: str) -> Verdict | None:
    """The verdict in what follows a label. Its opening words decide."""
    answer = answer[:300].replace("_", " ")
    if says.MENU.match(answer) or "{{" in answer:
        return None
    if says.NO.match(answer) or says.TURNS_TO_NO.search(answer):
        return "rejected"
    if says.YES.match(answer):
        return None if says.CONDITION.search(re.split(r"[,;(—–]", answer)[0]) else "approved"
    found = _in_clause(answer, answer)
    return found[0] if found else None
