"""Citations of another spec's requirements, such as "FR-021 of the billing feature" or "FR-021 (specs/003-billing)".

Reading one can only spare a plan a refusal. The name is kept, since it may turn out to be this spec's own.
"""

from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents import ids

_ID = rf"(?:{ids.ANY_CODE}|(?i:requirements?) \d{{1,3}}(?:\.\d{{1,3}})*)"
_JOINT = r"(?: ?[,/&、–~-] ?|,? (?:and|or|to|through|und|y|e|et|en|и) |\.{2,3}| ?[和と] ?)"
_CITED = lazy_pattern(rf"(?<![A-Za-z\d_.-])`?{_ID}`?(?:{_JOINT}`?(?:{_ID}|0\d+)`?){{0,50}}(?![A-Za-z\d_])")

_SPEC = (
    r"spec(?:ification)?|prd|spezifikation|especificaci[oó]n|especificação|spécification|specifica(?:tie)?|"
    r"спецификаци[ия]"
)
_FEATURE = (
    rf"(?:{_SPEC}|features?|change|epic|capability|funktion|funcionalidade?|función|característica|"
    r"fonctionnalité|funzionalità|functie|функци[ия]|фичи)"
)
_ARTICLE = r"(?:(?:the|la|el|le|a|dem|der|des|het|de) )?"
_OF = (
    r"(?:(?:(?:as )?(?:defined|introduced|added|specified|delivered|shipped) (?:in|by)|"
    rf"of|from|aus|von|vom|des|der|del?|du|da|do|della|di|van|uit|из) {_ARTICLE})"
)
_IN = rf"(?:(?:in|im|en|dans|na|no|under|see|siehe|ver|voir|cf\.|в) {_ARTICLE})"
_SMALL = r"(?:the|an?|of|for|to|in|on|and|or|by|with|as|is|so|from|de|la|el|und|y|et)\b"
_WORD = rf"(?!{_SMALL})[`\"'“„«]?\w[\w-]*[`\"'”“»]?"
_WORDS = rf"{_WORD}(?: {_WORD}){{0,2}}?"
# After the noun, the sentence may simply go on, so a name must look like one or end the clause.
_PROPER = rf"(?:[`\"'“„«][^`\"'”“»]{{1,60}}[`\"'”“»]|#?\d[\w-]*|\w+-[\w-]+|(?-i:[A-ZÄÖÜ])\w+|{_WORD}(?= ?(?:[,.;:)(]|$)))"
_PATH = (
    r"`?(?P<path>(?:[\w.-]+/)*(?:specs?|changes|features|sdd)/[\w-]+(?:/[\w-]+)*(?:\.md|/)?(?![\w/-]|\.\w)"
    r"|(?:[\w.-]+/)+(?:spec|requirements|prd)\.md|\d{3}-[a-z][\w-]+(?![\w/-]|\.\w))`?"
)
_GAP = r"(?: \([^()]{1,80}\))?,? ?"
_AFTER = [
    lazy_pattern(f"(?i){pattern}")
    for pattern in (
        rf"{_GAP}(?:[(\[（](?:{_OF}|{_IN})?|{_OF}|{_IN})(?:{_FEATURE} )?{_PATH}",
        rf"{_GAP}\(?(?:{_OF}{_FEATURE}|{_IN}(?:{_SPEC})) "
        rf"(?:(?:de|del|da|do|di|du|für) (?P<named>{_WORD})|(?P<name>{_PROPER}))",
        rf"{_GAP}\(?(?:{_OF}|{_IN}(?={_WORDS}[ -](?:{_SPEC})))(?P<name>{_WORDS})[ -]{_FEATURE}(?![\w-])",
        rf" ?[(\[](?:{_FEATURE}:? (?P<named>{_PROPER})|(?P<name>{_WORDS})[ -]{_FEATURE})[)\]]",
    )
]
_BEFORE = [
    lazy_pattern(f"(?i){pattern}$")
    for pattern in (
        rf"(?<![\w/.-]){_PATH}(?:['’]s | ?[#:] ?| ?[的の의] ?| )",
        rf"\b{_FEATURE} (?P<name>#?\d[\w-]*|\w+-[\w-]+)(?:['’]s|:)? ",
        rf"(?<![\w-])(?P<name>{_WORD})(?: {_FEATURE})?['’]s ",
        rf"(?<![\w-])(?:the|see) (?P<name>{_WORD}) (?:{_SPEC}):? ",
        r"(?P<name>[A-Za-z\d-]+|[^\W\da-z]{1,8})[」”]? ?(?:功能|特性|规格|规范|機能|仕様|기능|명세)[中里]?[的の의] ?",
    )
]
_BUILDS_ON = lazy_pattern(r"(?i)\b(?:build(?:s|ing)? (?:up)?on|(?:depends|relies) on|extends?|reuses?) $")
_SOURCE = lazy_pattern(rf"(?i) (?:of|from|in) (?:the )?(?P<name>{_WORD})(?= ?(?:[,.;:)(]|$))")
_THIS = lazy_pattern(
    rf"(?i)\W*(?:(?:this|current|same|our|own|accepted|approved|present|new|above|attached|updated|amended|"
    rf"dies\w+|aktuell\w+|est[ae]|actual|atual|cette|questa|deze|этой|{_FEATURE})\b|"
    r".*(?:本|此|该|这个|当前|この|이|본)$)"
)


def _source(before: str, after: str) -> tuple[str, int] | None:
    """The other spec's name, and how much of `after` gives it."""
    for found in (
        *(each.match(after) for each in _AFTER),
        _SOURCE.match(after) if _BUILDS_ON.search(before) else None,
        *(each.search(before) for each in _BEFORE),
    ):
        if found:
            said = found.groupdict()
            name = said.get("path") or said.get("named") or said["name"]
            if said.get("path") or not _THIS.match(name):
                return name, found.end() if found.string is after else 0
    return None


def split(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text without such citations, and each of them after the name of its spec."""
    kept, found, at = [], [], 0
    for cited in _CITED.finditer(text):
        before, after = (
            text[max(at, cited.start() - 100) : cited.start()],
            text[cited.end() : cited.end() + 200],
        )
        if cited.start() >= at and (source := _source(before, after)):
            found.append((source[0], cited[0]))
            kept += [text[at : cited.start()], "…"]
            at = cited.end() + source[1]
    return "".join([*kept, text[at:]]), found
