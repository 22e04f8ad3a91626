"""The redacted output of the latest `sia exec` runs, and the parts of it that match an intent or fit a budget."""

import contextlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.search import packets, terms
from sia.search.lexicon import rarity
from sia.store.records import RunStatus
from sia.store.store import Store

KEPT = 20
# Of one run, shared among its scripts.
MAX_BYTES = 8_000_000
MAX_LINES = 200_000
_ID = r"[0-9a-f]{12}"
# A long line, such as minified JSON, is cut between words.
_PIECES = r".{0,200}\n|.{1,200}\Z|.{100,200}\b|.{1,200}"
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32)])
_EXCERPT_BYTES = 600
_BEFORE, _AFTER, _END = 2, 3, 12
# A match that scores less than this share of the best has only words that are everywhere.
_WEAKEST = 0.15
_WRAPPING = 60


class Ran(TypedDict):
    """One script. `output` is the file that holds what it printed, and `truncated` says that its middle is lost."""

    name: str
    status: RunStatus
    exit_code: int | None
    seconds: float
    lines: int
    truncated: bool
    output: str


class Excerpt(TypedDict):
    """`script` counts from 1."""

    script: int
    line: int
    text: str


class ExecReport(TypedDict):
    """`whole` says that the excerpts are all of the output. `omitted` counts those that did not fit the budget."""

    ok: bool
    id: str
    isolated: bool
    scripts: list[Ran]
    excerpts: list[Excerpt]
    whole: bool
    omitted: dict[str, int]
    findings: list[Finding]


class Kept(NamedTuple):
    id: str
    isolated: bool
    scripts: list[Ran]
    texts: list[str]


def new_id() -> str:
    return os.urandom(6).hex()


def path(run_id: str, number: int) -> str:
    return f".sia/local/exec/{run_id}/{number}.log"


def _newest_first(store: Store) -> list[str]:
    times = {}
    with contextlib.suppress(OSError):
        for name in os.listdir(store.path("local", "exec")):
            with contextlib.suppress(OSError):
                times[name] = os.lstat(store.path("local", "exec", name)).st_mtime_ns
    return sorted((name for name in times if re.fullmatch(_ID, name)), key=lambda name: -times[name])


def keep(store: Store, run: Kept) -> None:
    for ran, text in zip(run.scripts, run.texts, strict=True):
        store.write(ran["output"].removeprefix(".sia/"), text, durable=False)
    store.write_local(f"exec/{run.id}/run.json", {"isolated": run.isolated, "scripts": run.scripts})
    for old in [each for each in _newest_first(store) if each != run.id][KEPT - 1 :]:
        shutil.rmtree(store.path("local", "exec", old), ignore_errors=True)


def find(store: Store, name: str) -> Kept:
    """By its id, or `last`."""
    known = _newest_first(store)
    run_id = known[0] if name == "last" and known else name
    if run_id in known and (held := store.read_local(f"exec/{run_id}/run.json")):
        scripts: Sequence[Ran] = held["scripts"]
        with contextlib.suppress(OSError):
            files = (Path(store.root, path(run_id, number)) for number, _ in enumerate(scripts, 1))
            texts = [file.read_text("utf-8", "replace") for file in files]
            return Kept(run_id, held["isolated"], list(scripts), texts)
    others = some([each for each in known if each != run_id], 3) or "none"
    message = f"No output is kept as {name!r}. The latest: {others}."
    raise Refusal.of("unknown-output", message, f"Run the script again. The last {KEPT} outputs are kept.")


def lines(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def bounded(text: str, most: int) -> str:
    """`text` without the middle of its lines, when it has more than `most`. Ranking takes time for each."""
    if (surplus := lines(text) - most) <= 0:
        return text
    *head, rest = text.split("\n", most // 2)
    return "\n".join([*head, f"[... {surplus + 1} lines left out ...]", rest.split("\n", surplus + 1)[-1]])


class Chosen(NamedTuple):
    excerpts: list[Excerpt]
    whole: bool
    omitted: dict[str, int]
    is_unmatched: bool = False


class _Output:
    """One script's output, which gives out each piece once."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.pieces: list[str] = re.findall(_PIECES, text.translate(_CONTROLS))
        self.lines = [1]
        for piece in self.pieces:
            self.lines.append(self.lines[-1] + piece.endswith("\n"))
        self.taken: set[int] = set()

    def around(self, at: int, before: int, after: int) -> Iterator[Excerpt]:
        if at in self.taken or not 0 <= at < len(self.pieces):
            return
        held, size = [at], len(packets.compact(self.pieces[at]))
        for side in (range(at + 1, at + after + 1), range(at - 1, at - before - 1, -1)):
            for each in side:
                if each in self.taken or not 0 <= each < len(self.pieces):
                    break
                if size + (cost := len(packets.compact(self.pieces[each]))) > _EXCERPT_BYTES:
                    break
                size += cost
                held.append(each)
        self.taken.update(held)
        text = "".join(self.pieces[min(held) : max(held) + 1]).removesuffix("\n")
        yield {"script": self.number, "line": self.lines[min(held)], "text": text}

    def ends(self) -> Iterator[Excerpt]:
        """From both ends inwards. The last lines come first, since a result or an error is usually there."""
        first, last = 0, len(self.pieces) - 1
        while first <= last:
            yield from self.around(last, _END, 0)
            yield from self.around(first, 0, _END)
            while first in self.taken:
                first += 1
            while last in self.taken:
                last -= 1


def _matches(large: Iterable[_Output], intent: str) -> list[tuple[_Output, int]]:
    """Pieces by the rarity of the intent's terms in them. One that repeats another but for numbers waits its turn."""
    wanted, phrase = set(terms.of(intent)), intent.strip().casefold()
    found, total = [], 0
    for output in large:
        total += len(output.pieces)
        for at, piece in enumerate(output.pieces):
            shared = wanted.intersection(terms.of(piece))
            if phrase in piece.casefold():
                shared.add("")
            if shared:
                found.append((output, at, shared))
    holders = Counter(term for _, _, shared in found for term in shared)
    worth = {term: rarity(number, total) for term, number in holders.items()}
    scored = [(sum(worth[term] for term in sorted(shared)), output, at) for output, at, shared in found]
    scored.sort(key=lambda each: -each[0])
    seen, turns = Counter[str](), []
    for score, output, at in scored:
        if score >= scored[0][0] * _WEAKEST:
            seen[shape := re.sub(r"\d+", "0", output.pieces[at])] += 1
            turns.append((seen[shape], output, at))
    return [(output, at) for _, output, at in sorted(turns, key=lambda each: each[0])]


def _fit(excerpts: Iterable[Excerpt], budget: int) -> tuple[list[Excerpt], dict[str, int]]:
    packet = packets.fit({"excerpts": []}, (("excerpts", each) for each in excerpts), budget)
    return sorted(packet["excerpts"], key=lambda each: (each["script"], each["line"])), packet["omitted"]


def choose_excerpts(run: Kept, intent: str | None, budget: int) -> Chosen:
    entire: list[Excerpt] = [
        {"script": number, "line": 1, "text": text.removesuffix("\n")}
        for number, text in enumerate(run.texts, 1)
        if text
    ]
    if not _fit(entire, budget)[1]:
        return Chosen(entire, True, {})
    # A short output is not crowded out by a long one beside it.
    share = budget // 2 // len(entire) - _WRAPPING
    wanted = [each for each in entire if len(packets.compact(each["text"])) <= share]
    large = [_Output(each["script"], each["text"]) for each in entire if each not in wanted]
    matches = _matches(large, intent) if intent else []
    if intent is None:
        wanted += [each for row in zip_longest(*(each.ends() for each in large)) for each in row if each]
    else:
        wanted += [each for output, at in matches[:1] for each in output.around(at, _BEFORE, _AFTER)]
        for output in (each for each in large if run.scripts[each.number - 1]["status"] != "passed"):
            wanted += output.around(len(output.pieces) - 1, _BEFORE + _AFTER, 0)
        wanted += [each for output, at in matches[1:] for each in output.around(at, _BEFORE, _AFTER)]
    excerpts, omitted = _fit(wanted, budget)
    return Chosen(excerpts, False, omitted, intent is not None and not matches)


def _remarks(run: Kept, chosen: Chosen, intent: str | None) -> Iterator[Finding]:
    again = f'sia exec --from {run.id} --intent "WORDS"'
    if any(each["truncated"] for each in run.scripts):
        message = "The output was too long to keep whole, and what is lost was not searched."
        yield warning("output-lost", message, "Filter it in the script, as with grep.")
    if chosen.is_unmatched:
        yield warning(
            "intent-unmatched", f"No line of the long output matches {redact(intent or '')!r}.", again
        )
    elif not chosen.whole and intent is None:
        yield warning("output-cut", "The output is over the budget, so only its ends are shown.", again)


def report(run: Kept, intent: str | None, budget: int, findings: list[Finding]) -> ExecReport:
    chosen = choose_excerpts(run, intent, budget)
    return {
        "ok": all(each["status"] == "passed" for each in run.scripts),
        "id": run.id,
        "isolated": run.isolated,
        "scripts": run.scripts,
        "excerpts": chosen.excerpts,
        "whole": chosen.whole,
        "omitted": chosen.omitted,
        "findings": [*findings, *_remarks(run, chosen, intent)],
    }
