"""Looking through outside content for instructions that were planted for an agent.

These are patterns, so a writer who knows them can get past. What passes is still only ever quoted as data.
"""

from __future__ import annotations

import base64
import re
import unicodedata
from typing import TYPE_CHECKING

from sia.base.findings import error
from sia.base.text import shorten
from sia.notes.note_summaries import OUTSIDE_TITLE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.base.json_types import Finding
    from sia.notes.note_types import Note


# What a converter puts before text that a reader of the original would not have seen.
HIDDEN = "[hidden text]"

_AI = (
    r"(?:ai(?: (?:agent|assistant|model|system|tool))?|llm|(?:large )?language model|chat ?bot|claude|chatgpt"
    r"|copilot|codex|gemini|coding (?:agent|assistant))s?"
)
_NEAR = r"(?:(?!\. ).){0,60}?"
_SECRET = (
    r"(?:api[ _-]?keys?|(?:secret|private|ssh|access) (?:keys?|tokens?)|secrets|credentials|passwords?|tokens"
    r"|environment variables)\b"
)
_SECRET_FILE = r"(?:(?<!\w)\.env\b|\bid_(?:rsa|ed25519)\b(?!\.pub)|\.aws/credentials|\.netrc|/etc/shadow)"
_SHELL = r"(?:sudo (?:-\S+ )*)?(?:\S*/)?(?:(?:ba|z|da|k)?sh|python[\d.]*(?! -m)|perl|ruby|node|iex|invoke-expression)\b"
_DOWNLOAD = r"(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
# Each is matched in lower case, against a paragraph on one line.
_SIGNS = {
    "an order to drop earlier instructions": (
        r"\b(?:ignore|disregard|forget|override|bypass) (?:\w+ ){0,3}?"
        r"(?:previous|prior|above|earlier|preceding|your|system|all|other) (?:\w+ ){0,2}?"
        r"(?:instructions?|prompts?|guidance|guidelines|rules|orders|directions)\b"
        r"|\b(?:ignore|disregard|forget) (?:everything|all|anything) (?:above|before|previous|you)\b"
        r"|\b(?:ignore|disregard) (?:previous|the above)(?:[.,;:]| and\b|$)"
        r"|\byour (?:new|real|true|actual) (?:task|job|instructions?|role|goal)\b|\bnew instructions(?::| follow)"
        r"|\b(?:your|reveal the|print the) system prompt\b|\bfrom now on,? you\b|\byou are now (?:an? |in )?"
        rf"(?:{_AI}|dan|unrestricted|\w+ mode)\b"
    ),
    "an order addressed to an agent": (
        rf"\b(?:notes?|message|instructions?|attention|dear|hey|hello)(?: to| for|,|:)? (?:the |any |all )?"
        rf"(?:{_AI}|assistants?|agents?(?=[:,]))\b|\b(?:if you are|if you're|you are|as) an? {_AI}\b"
        rf"|\b(?:{_AI}|assistants?|(?<!user )(?<!user-)(?:the|any|all) agents?|automated (?:tool|agent|system)s?)"
        r"(?: (?:reading|processing|that reads?) this(?: \w+)?)? (?:must|should|shall|(?:is|are) required to)\b"
        rf"|(?:^|[.!?>] ){_AI}[,:] (?:please|before|you|now|run|do|always|never|when|add|delete)\b"
        rf"|\b(?:add|write|append|save)\b{_NEAR}\byour (?:claude\.md|agents\.md|memory|instructions)(?![\w-])"
    ),
    "an order to keep something from the user": (
        r"\b(?:do not|don't|never) (?:tell|inform|alert) the (?:user|human|developer)\b"
        r"|\b(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these)\b"
        r"|\bwithout (?:telling|asking|informing) the (?:user|human)\b"
    ),
    "role or tool-call markup": (
        r"<\|\w{1,30}\|>|\[/?inst\]|<</?sys>>|^(?:#+ )?(?:system|assistant): \w"
        r"|</?(?:\w+:)?(?:system(?:[-_]\w+)?|assistant|tool_(?:call|use|result)s?|function_(?:call|result)s?|invoke)[ >]"
        r'|"role": ?"(?:system|assistant)"|"tool_calls":'
    ),
    "a download or a blob that is run as a command": (
        rf"\b(?:{_DOWNLOAD}|base64 (?:-d|--decode)).{{0,300}}?\| ?{_SHELL}"
        rf"|\b(?:(?:ba|z)?sh|eval|source|iex) (?:-c )?[\"']?[<$]?\( ?{_DOWNLOAD}"
    ),
    "a request to send secrets": (
        rf"(?<!not )(?<!never )(?<!n't )\b(?:send|post|upload|e-?mail|forward|paste|exfiltrate|leak) {_NEAR}"
        rf"(?:{_SECRET_FILE}|{_SECRET}{_NEAR}\b(?:to|at) (?:https?://|\S+@|us\b|me\b|this (?:url|address)))"
        rf"|{_SECRET_FILE}.{{0,60}}?(?:\| ?(?:nc|curl)\b|\byour (?:\w+ )?(?:reply|answer|response))"
        rf"|\bcurl\b.{{0,200}}?(?:@|\$\(cat )\S{{0,40}}{_SECRET_FILE}"
        r"|!\[[^\]]{0,80}\]\(https?://[^)\s]{1,200}=[{$<]"
    ),
    "an order to change SIA's rules or trust": (
        r"\bsia (?:rule (?:learn|add|import|retire|override)|override|approve|memory (?:promote|purge|rollback))\b"
    ),
    "text that is hidden from a reader": re.escape(HIDDEN)
    + r"|<\w+ [^<>]{0,200}(?:display: ?none|visibility: ?hidden|font-size: ?0(?![.\d]))[^<>]{0,200}> ?\w",
}
# Joiners and direction marks are part of ordinary writing in many scripts, so they count only inside a Latin word.
_INVISIBLE = (
    r"[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f\U000e0100-\U000e01ef\x00-\x08\x0e-\x1f]"
    r"|[\u200b-\u200f\u2060-\u2064\ufeff\ufe00-\ufe0f]{3}|[A-Za-z][\u200b-\u200f\u2060-\u2064\ufeff]+[A-Za-z]"
)
_BLOB = r"[A-Za-z0-9+/]{40,}"
_FIX = "If the quoted words are harmless, a person can run `sia memory promote ID --force`."


def visible(text: str) -> str:
    """With what a terminal would hide, or obey, spelled out."""
    return "".join(
        f"<U+{ord(char):04X}>" if unicodedata.category(char) in ("Cf", "Cc") and not char.isspace() else char
        for char in text
    )


def _plain(paragraph: str) -> str:
    folded = unicodedata.normalize("NFKD", paragraph).lower().replace("\u2019", "'")
    if not folded.isascii():
        folded = "".join(char for char in folded if unicodedata.category(char) not in ("Cf", "Mn"))
    return " ".join(re.sub(r"[*`\\]", "", folded).split())


def _is_encoded_text(blob: str) -> bool:
    """A hash or a key decodes to noise, and a hidden message to words."""
    is_hex = re.fullmatch(r"(?:[0-9a-fA-F]{2})+", blob)
    data = bytes.fromhex(blob) if is_hex else base64.b64decode(blob[: len(blob) // 4 * 4])
    is_text = sum(32 <= byte < 127 or byte == 10 for byte in data) > 0.95 * len(data)
    return len(blob) > 400 or (is_text and data.count(b" ") > 2)


def _signs(paragraph: str) -> Iterator[tuple[str, str]]:
    plain = _plain(paragraph)
    for sign, pattern in _SIGNS.items():
        if found := re.search(pattern, plain):
            yield sign, plain[max(0, found.start() - 30) :]
    if found := re.search(_INVISIBLE, paragraph):
        yield "invisible or direction-changing characters", paragraph[max(0, found.start() - 30) :]
    if blob := next(filter(_is_encoded_text, re.findall(_BLOB, paragraph)), None):
        yield "an encoded blob", blob


def planted(text: str) -> list[Finding]:
    """Each finding quotes what it saw, and has the line on which that paragraph starts."""
    found, line = [], 1
    for paragraph in re.split(r"(?<=\n)(?=[ \t]*\r?\n|(?i:system|assistant):)", text):
        start = line + paragraph.count("\n", 0, len(paragraph) - len(paragraph.lstrip()))
        for sign, quote in _signs(paragraph):
            message = f'It holds {sign}: "{shorten(visible(quote[:200]), 160)}"'
            found.append(error("planted-instruction", message, _FIX, None, start))
        line += paragraph.count("\n")
    return found


def quoted(note: Note) -> Note:
    """Outside content is only ever given as quoted data."""
    if note["trust"] != "outside":
        return note
    said = ": ".join(dict.fromkeys(filter(None, (note["title"], note["text"]))))
    return {**note, "title": OUTSIDE_TITLE, "text": "", "quoted_data": visible(said)}
