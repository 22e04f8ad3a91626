"""Whether a review or integration record approves or rejects."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sia.workflow.documents import verdict_words as says
from sia.workflow.documents.blocks import Block, cells, parse
from sia.workflow.documents.wording import plain, sentences, without_code

Verdict = Literal["approved", "rejected"]


class Signal(NamedTuple):
    """One statement that bears on the verdict. An explicit one gives it; the rest only suggest it."""

    verdict: Verdict
    explicit: bool
    line: int
    text: str


def verdict(text: str) -> Verdict | None:
    signal = deciding(signals(parse(text)))
    return signal.verdict if signal else None


def deciding(found: list[Signal]) -> Signal | None:
    """The last explicit verdict. Failing that, an open failure outweighs any number of passes."""
    explicit = [signal for signal in found if signal.explicit]
    return explicit[-1] if explicit else open_failure(found) or (found[-1] if found else None)


def open_failure(found: list[Signal]) -> Signal | None:
    failure = None
    for signal in found:
        if signal.verdict == "rejected":
            failure = signal
        elif (signal.explicit and failure and failure.explicit) or says.RESOLVED.search(signal.text):
            failure = None
    return failure


def signals(blocks: list[Block]) -> list[Signal]:
    found: list[Signal] = []
    label = ""
    header: list[str] = []
    for block in blocks:
        if block.kind != "row":
            header = []
        if any(map(says.HISTORY_HEADING.search, block.headings[1:])):
            continue
        if block.kind == "code":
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
    for name, cell in zip(header, row, strict=False):
        if re.fullmatch(r"(?i)fail(?:ed|ures|ing)", name) and re.fullmatch(r"[1-9]\d*", cell):
            yield Signal("rejected", False, block.line, " ".join(row))
        elif _states_outcome(name, cell) and (value := _value(cell)):
            is_round = bool(re.search(r"(?i)round|attempt|date", header[0]))
            yield Signal(value, is_round, block.line, " ".join(row))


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
    alone = [line for line in lines if says.BARE.fullmatch(line)] if len(lines) > 1 else []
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
    labelled = says.LABELLED.search(sentence)
    if labelled and not says.PAST.search(sentence[: labelled.end()]):
        answer = sentence[labelled.end() :].replace("`", "")
        if says.MENU.match(answer):
            return
        if value := _value(answer):
            is_final = not says.PARTIAL_LABEL.match(labelled["label"]) or says.DECISION.search(answer[:40])
            yield Signal(value, bool(is_final), line, sentence)
            return
    if says.MENU.match(sentence):
        return
    text = says.QUOTATION.sub(" ", without_code(sentence, " code "))
    for clause in re.split(r"; |, (?=but |so |and now |now )| but (?=now )", text):
        if found := _in_clause(clause, text):
            yield Signal(found[0], found[1], line, sentence)


def _in_clause(clause: str, sentence: str) -> tuple[Verdict, bool] | None:
    is_past = says.PAST.search(clause) or (says.RESOLVED.search(sentence) and not says.STILL.search(clause))
    if says.OPENS_REJECTING.match(clause) and not says.RESOLVED.search(sentence):
        return "rejected", True
    refusal = says.REFUSES.search(clause)
    if refusal and not says.PAST.search(clause[: refusal.start()]) and not _is_denied(clause, refusal):
        return "rejected", True
    failure = says.FAILS.search(clause)
    if failure and not is_past and not _is_denied(clause, failure) and not says.INTENDED.search(sentence):
        return "rejected", False
    if says.CONDITION.search(clause):
        return None
    if says.APPROVES.search(clause):
        return "approved", True
    praise = says.PASSES.search(clause)
    return ("approved", False) if praise and not _is_denied(clause, praise) else None


def _is_denied(clause: str, match: re.Match[str]) -> bool:
    return bool(says.DENIAL.search(clause[: match.start()]) or says.NONE_AFTER.match(clause, match.end()))


def _value(answer: str) -> Verdict | None:
    """The verdict in what follows a label. Its opening words decide."""
    answer = answer[:300].replace("_", " ")
    if says.MENU.match(answer) or "{{" in answer:
        return None
    if says.NO.match(answer):
        return "rejected"
    if says.YES.match(answer):
        return None if says.CONDITION.search(re.split(r"[,;(—–]", answer)[0]) else "approved"
    found = _in_clause(answer, answer)
    return found[0] if found else None
