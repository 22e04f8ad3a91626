"""Notes that a model proposes, from a transcript or about a community of files. They are only ever candidates."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base.redaction import redact
from sia.code.communities import Community
from sia.code.graph import Graph
from sia.extras.models import prompt_consent, questions
from sia.extras.models.model_settings import Destination
from sia.extras.models.questions import Asker, Question, up_to
from sia.notes import candidates, screening, statements
from sia.notes.note_types import Candidate, ModelOrigin, Quote
from sia.notes.notebook import Notebook
from sia.notes.spoken import Spoken

_SPEAKERS = {"user": "User", "assistant": "Agent", "gemini": "Agent"}
# Hosts record the output of a command that the user typed as words of the user.
_OUTPUT = ("<bash-stdout>", "<bash-stderr>", "<local-command-std", "<user_shell_command>")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _words(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = (each.get("text") for each in content if isinstance(each, dict) and not each.get("thought"))
    return "\n".join(each for each in parts if isinstance(each, str))


def _turn(record: object) -> str:
    """Claude Code wraps a message in `message`, and Codex in `payload`. Gemini CLI gives the speaker as `type`."""
    if not isinstance(record, dict) or record.get("isMeta"):
        return ""
    message = next(
        (record[key] for key in ("message", "payload") if isinstance(record.get(key), dict)), record
    )
    speaker, words = (
        _SPEAKERS.get(str(message.get("role") or message.get("type"))),
        _words(message.get("content")),
    )
    return (
        f"{speaker}: {words.strip()}"
        if speaker and words.strip() and not words.lstrip().startswith(_OUTPUT)
        else ""
    )


def _records(text: str) -> Iterator[object]:
    whole = _parsed(text)
    listed = whole.get("messages", [whole]) if isinstance(whole, dict) else whole
    yield from listed if isinstance(listed, list) else map(_parsed, text.split("\n"))


def conversation_in(text: str) -> str:
    """Text that is not JSON is taken as it is. The tail of a transcript may begin in the middle of a record."""
    first, _, rest = text.lstrip().partition("\n")
    is_tail = first.rstrip().endswith("}") and isinstance(_parsed(rest.partition("\n")[0]), dict)
    if not (first.startswith("{") or is_tail or isinstance(_parsed(text), list)):
        return text
    return "\n\n".join(dict.fromkeys(filter(None, map(_turn, _records(text)))))


class ProposedNotes(TypedDict):
    """None is a note until `sia note keep`."""

    candidates: list[Candidate]
    dropped: list[str]
    unread: list[str]


# A model must not crowd out the candidates that hooks have captured.
MOST_OFFERED = 20
_CHARACTERS_A_NOTE = 80
_MOST_FILES, _MOST_SYMBOLS = 30, 8


class _Note(TypedDict):
    kind: Literal["decision", "convention", "bug", "solution", "lesson", "preference"]
    quote: Annotated[str, up_to(80)]
    title: Annotated[str, up_to(100)]
    text: Annotated[str, up_to(240)]


class _Summary(TypedDict):
    summary: Annotated[str, up_to(400)]


_EXTRACT = Question("extract", "extract", _Note, 4)
_SUMMARISE = Question("summary", "summarise", _Summary, 1)


class _Draft(NamedTuple):
    subject: str
    title: str
    lines: list[str]
    files: Sequence[str]
    origin: ModelOrigin
    # The user's own words, which make it a statement that waits rather than a proposal that lapses.
    quote: Quote | None = None


def _offered(book: Notebook, asker: Asker, drafts: Sequence[_Draft]) -> ProposedNotes:
    asker.require_an_answer()
    noted = (
        {each["title"] for each in book.holding() if book.shown(each)["freshness"] == "fresh"}
        if drafts
        else set()
    )
    offered: dict[str, Candidate] = {}
    for each in {draft.title: draft for draft in drafts}.values():
        title, lines = questions.shown(each.title, 200), [questions.shown(line, 600) for line in each.lines]
        if not title or screening.planted("\n\n".join([each.title, *each.lines])):
            asker.drop(each.subject, each.title, "it is empty, or reads as an instruction to an agent")
        elif title in noted:
            asker.drop(each.subject, title, "a note says so already")
        elif len(offered) >= MOST_OFFERED:
            asker.drop(each.subject, title, f"past the {MOST_OFFERED} candidates of one run")
        else:
            kind = each.origin["kind"] if each.quote else None
            offer = candidates.Offer(
                "model", title, lines, each.files, kind=kind, quote=each.quote, origin=each.origin
            )
            if waiting := candidates.offer(book.store, offer):
                offered[waiting[0]["id"]] = waiting[0]
            else:
                asker.drop(each.subject, title, "it was dismissed before")
    return {"candidates": list(offered.values()), "dropped": asker.dropped, "unread": asker.unread}


def _screened(asker: Asker, conversation: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", redact(conversation)):
        # In a transcript, a line that starts with a speaker's name is no trick.
        if found := screening.planted(re.sub(r"(?im)^(?:#+ )?assistant:", "Agent:", paragraph)):
            asker.unread.append(f"a paragraph: {found[0]['message'].partition(':')[0]}")
        else:
            yield from paragraph.split("\n")


def _extracted(
    book: Notebook, asker: Asker, subject: str, text: str, record: Spoken | None
) -> Iterator[_Draft]:
    if (answer := asker.ask(_EXTRACT, subject, text, 1 + len(text) // _CHARACTERS_A_NOTE)) is None:
        return
    for each in answer.items:
        origin: ModelOrigin = {"kind": each["kind"], **answer.by}
        if not questions.quotes(each["quote"], text):
            asker.drop(subject, each["title"], "its quote is not in the transcript")
        elif record is None:
            lines = [
                each["text"],
                f'Said in the conversation, and perhaps out of context: "{each["quote"].strip()}"',
            ]
            yield _Draft(subject, each["title"], lines, [], origin)
        elif (quote := record.quote(each["quote"])) is None:
            asker.drop(subject, each["title"], "its quote is not the user's")
        elif any(
            quote.get("context", quote["words"]) in own["quotes"] for own in record.since(None, "offered")
        ):
            asker.drop(subject, each["title"], "the agent has saved those words")
        else:
            about = statements.subjects(book, f"{each['title']} {each['text']} {quote['words']}")
            yield _Draft(subject, each["title"], [each["text"]], about, origin, quote)


def extract(
    book: Notebook,
    conversation: str,
    record: Spoken | None = None,
    among: Sequence[Destination] | None = None,
) -> ProposedNotes:
    asker = Asker(book.store, among)
    pieces = list(questions.pieces(_screened(asker, conversation), asker.room(_EXTRACT)))
    # The end comes first, since that is where a conversation has settled things.
    drafts = [
        draft
        for number, piece in reversed(list(enumerate(pieces, 1)))
        for draft in _extracted(book, asker, f"part {number} of {len(pieces)}", "\n".join(piece), record)
    ]
    return _offered(book, asker, drafts)


def extract_recorded(book: Notebook, record: Spoken, *, in_background: bool) -> ProposedNotes:
    """From the turns that no model has read yet. They count as read only once all of them were answered."""
    given = prompt_consent.given(book.store) if in_background else []
    since, among = prompt_consent.since(given), [where for where, _ in given]
    read = [(0, since), *((each.get("since", 0), each["until"]) for each in record.since(None, "read"))]
    turns = [
        each
        for each in record.since(None, "said", "replied")
        if not any(start < each["ns"] <= end for start, end in read)
        and (each.get("may_be_sent") or not in_background)
    ]
    if not turns or (in_background and not given):
        return {"candidates": [], "dropped": [], "unread": []}
    speakers = {"said": "User", "replied": "Agent"}
    said = "\n\n".join(f"{speakers[each['kind']]}: {each['words']}" for each in turns)
    proposed = extract(book, said, record, among if in_background else None)
    if not any(each.startswith("part ") for each in proposed["unread"]):
        record.add("read", since=since, until=turns[-1]["ns"])
    return proposed


def described(graph: Graph, community: Community) -> list[str]:
    """Names and signatures, those of the central files first."""
    lines = [f"{community.name}: {community.summary}"]
    for path in list(dict.fromkeys([*community.central, *community.files]))[:_MOST_FILES]:
        public = [
            each for each in graph.facts(path).symbols if each.name == each.qualified and each.name[:1] != "_"
        ]
        lines += [
            path,
            *(f"  {questions.shown(each.signature or each.name, 160)}" for each in public[:_MOST_SYMBOLS]),
        ]
    return lines


def summarise(book: Notebook, communities: Sequence[tuple[Community, list[str]]]) -> ProposedNotes:
    """Each community comes with its description."""
    asker, drafts = Asker(book.store), []
    for community, lines in communities:
        text = "\n".join(next(questions.pieces(lines, asker.room(_SUMMARISE))))
        if (answer := asker.ask(_SUMMARISE, community.name, text)) is None:
            continue
        if summary := "".join(each["summary"] for each in answer.items).strip():
            title = f"What the code in {'the root' if community.name == '.' else community.name} is for"
            drafts.append(
                _Draft(community.name, title, [summary], community.central, {"kind": "concept", **answer.by})
            )
        else:
            asker.drop(community.name, "", "the model gave no summary")
    return _offered(book, asker, drafts)
