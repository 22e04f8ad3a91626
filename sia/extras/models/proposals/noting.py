"""Notes that a model proposes, from a transcript or about a community of files. They are only ever candidates."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base.redaction import redact
from sia.code.communities import Community
from sia.code.graph import Graph
from sia.extras.models.proposals import material
from sia.extras.models.proposals.asking import Asker, Question, up_to
from sia.extras.models.proposals.shapes import ProposedNotes
from sia.memory import candidates, screening
from sia.memory.candidate_shapes import Candidate, ModelOrigin
from sia.memory.notebook import Notebook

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


def _offered(book: Notebook, asker: Asker, drafts: Sequence[_Draft]) -> ProposedNotes:
    asker.require_an_answer()
    noted = (
        {each["title"] for each in book.holding() if book.shown(each)["freshness"] == "fresh"}
        if drafts
        else set()
    )
    offered: dict[str, Candidate] = {}
    for each in {draft.title: draft for draft in drafts}.values():
        title, lines = material.shown(each.title, 200), [material.shown(line, 600) for line in each.lines]
        if not title or screening.planted("\n\n".join([each.title, *each.lines])):
            asker.drop(each.subject, each.title, "it is empty, or reads as an instruction to an agent")
        elif title in noted:
            asker.drop(each.subject, title, "a note says so already")
        elif len(offered) >= MOST_OFFERED:
            asker.drop(each.subject, title, f"past the {MOST_OFFERED} candidates of one run")
        else:
            candidate = candidates.offer(book.store, "model", title, lines, each.files, origin=each.origin)
            if candidate in candidates.waiting(book.store):
                offered[candidate["id"]] = candidate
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


def _extracted(asker: Asker, subject: str, text: str) -> Iterator[_Draft]:
    if (answer := asker.ask(_EXTRACT, subject, text, 1 + len(text) // _CHARACTERS_A_NOTE)) is None:
        return
    for each in answer.items:
        if material.quotes(each["quote"], text):
            lines = [each["text"], f'Said in the conversation: "{each["quote"].strip()}"']
            yield _Draft(subject, each["title"], lines, [], {"kind": each["kind"], **answer.by})
        else:
            asker.drop(subject, each["title"], "its quote is not in the transcript")


def extract(book: Notebook, conversation: str) -> ProposedNotes:
    asker = Asker(book.store)
    pieces = list(material.pieces(_screened(asker, conversation), asker.room(_EXTRACT)))
    # The end comes first, since that is where a conversation has settled things.
    drafts = [
        draft
        for number, piece in reversed(list(enumerate(pieces, 1)))
        for draft in _extracted(asker, f"part {number} of {len(pieces)}", "\n".join(piece))
    ]
    return _offered(book, asker, drafts)


def described(graph: Graph, community: Community) -> list[str]:
    """Names and signatures, those of the central files first."""
    lines = [f"{community.name}: {community.summary}"]
    for path in list(dict.fromkeys([*community.central, *community.files]))[:_MOST_FILES]:
        public = [
            each for each in graph.facts(path).symbols if each.name == each.qualified and each.name[:1] != "_"
        ]
        lines += [
            path,
            *(f"  {material.shown(each.signature or each.name, 160)}" for each in public[:_MOST_SYMBOLS]),
        ]
    return lines


def summarise(book: Notebook, communities: Sequence[tuple[Community, list[str]]]) -> ProposedNotes:
    """Each community comes with its description."""
    asker, drafts = Asker(book.store), []
    for community, lines in communities:
        text = "\n".join(next(material.pieces(lines, asker.room(_SUMMARISE))))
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
