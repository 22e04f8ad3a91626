"""What a spec's headings and table columns say that they hold, in the common languages."""

import re
from functools import lru_cache
from typing import Literal

from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents.blocks import Block, plain

Section = Literal["requirements", "titled", "other", "excluded", "unknown"]
"""`titled` has only the document's title to say so. `excluded` is what is out of scope or put off."""

_REQUIREMENTS = lazy_pattern(
    r"\brequirements\b(?! (?!(?:for|and|of|by|to|in|document|spec\w*|list|summary|v\d+)\b)[a-z])|"
    r"anforderungen|\brequisit[io]|\brequerim[ie]+ntos|\bexigences|eisen\b|vereisten|"
    r"\bwymagani[ae]|požadavky|požiadavky|требовани[яй]|вимоги|изисквания|gereksinim|krav(?:en|ene)?\b|vaatimukset|"
    r"követelmény|cerin[țţt]e|απαιτήσεις|yêu cầu|persyaratan|\bkebutuhan|需求|要求|要件|요구 ?사항|요건|"
    r"متطلبات|نیازمندی|דרישות|आवश्यकता|ข้อกำหนด|ความต้องการ"
)
_EXCLUDED = lazy_pattern(
    r"^dev notes$|out[ -]of[ -]scope|not in scope|\bnon[ -]?(?:goals|requirements)|won.?t (?:have|do)|"
    r"(?:^|\()(?:future|deferred|later|backlog|postponed|excluded|rejected|removed|renamed|dropped|post[ -]mvp)"
    r"(?:$|\)| ?[/(:—–-]| (?:requirements|work|scope|features|enhancements|considerations|items|milestones?|to|v\d))|"
    r"nicht[ -]?(?:ziele|anforderungen|im (?:umfang|scope))|abgrenzung|zukünftige|fuera de(?:l)? alcance|"
    r"fora d[eo] escopo|\bfutur[oae]s\b|hors (?:du )?(?:périmètre|champ)|fuori (?:ambito|scope)|buiten (?:de )?scope|"
    r"poza zakresem|вне (?:рамок|объ[её]ма)|не входит|范围之?外|範圍之?外|不在范围|非目标|未来需求|后续需求|"
    r"対象外|スコープ外|将来|범위 ?(?:외|밖)|향후"
)
_OTHER = lazy_pattern(
    r"(?:user (?:stor(?:y|ies)|scenarios|journeys?|flows?)|use cases?|(?:success|acceptance) (?:criteria|metrics)|"
    r"(?:acceptance )?scenarios?|measurable outcomes|(?:known |key )?risks|assumptions|(?:open )?questions|glossary|"
    r"references|(?:key |design )?decisions|key entities|examples?|notes|rationale|background|introduction|overview|"
    r"(?:implementation )?tasks|milestones|(?:related )?(?:tickets|issues)|test (?:cases|plan)|dependencies|"
    r"stakeholders|actors|personas|change ?log|table of contents|"
    r"(?:akzeptanz|abnahme|erfolgs)kriterien|risiken|annahmen|offene (?:fragen|punkte)|anwendungsfälle|aufgaben|"
    r"einleitung|glossar|hist[oó]rias? de usu[aá]rios?|casos? de uso|crit[eé]rios? de (?:acepta|aceit|éxito|sucesso)\w*|"
    r"riesgos|riscos|supuestos|premissas|tareas|tarefas|introduc\w+|introdução|glos+[aá]rio|"
    r"critères d.acceptation|cas d.utilisation|risques|hypothèses|tâches|rischi|criteri di accettazione|"
    r"риски|критерии при[её]мки|пользовательские истории|задачи)(?:$| ?[&/,:(—–-]| (?:\d|and|und|y|e|et|и)\b| \d)|"
    r".*(?:traceab|trazabilidad|rastreabilidade|traçabilité|rückverfolg|(?:requirements? coverage)|追溯|追踪矩阵)|"
    r"(?:需求)?(?:用户故事|验收标准|驗收標準|成功标准|风险|風險|假设|背景|概述|术语|用例|任务列表|任务|场景)"
    r"(?:$|[与和及:：( \d])|"
    r"受け?入れ?(?:基準|条件)|ユーザーストーリー|リスク|概要|用語|사용자 스토리|(?:인수|수용|성공) ?(?:기준|조건)|위험|개요"
)
_COLUMN = lazy_pattern(
    r"(?i)requirement|descri|statement|anforderung|beschreibung|requisit|requerim|exigence|enunciado|omschrijving|"
    r"opis|описание|опис|требование|açıklama|deskripsi|mô tả|要件|需求|描述|説明|说明|内容|설명|요구"
)
_DEMAND = lazy_pattern(
    r"(?i)\b(?:must|shall|should|muss|müssen|soll(?:en|te)?|darf|debe(?:n|rá|rán)?|deve(?:m|rá|rão)?|doit|doivent|"
    r"devra|devono|moet(?:en)?|musi|muszą|musí|долж(?:ен|на|но|ны)|повин\w+|ska|skal|måste|harus|phải)\b|"
    r"必须|必須|应当|应该|應|应(?!用)|不得|なければ|こと。?$|야 ?(?:한다|합니다|함)|يجب|باید|חייב|चाहिए|ต้อง|m[ae]l[ıi]d[ıi]r"
)
_VERSION = lazy_pattern(r"\bv(\d{1,3}(?:\.\d{1,3})*)\b")
_LABEL = lazy_pattern(r"\*\*[^*\n]{1,60}\*\*[:：]?|[^\n.。]{1,40}[:：]")
_MOST_WORDS = 8


def names_statements(cell: str) -> bool:
    return bool(_COLUMN.search(cell))


def is_demand(text: str) -> bool:
    """Whether it has a word such as "must"."""
    return bool(_DEMAND.search(text))


def is_label(block: Block) -> bool:
    """A line in bold, or a few words and a colon, which serves as a heading."""
    return block.kind == "text" and not block.level and bool(_LABEL.fullmatch(block.text))


@lru_cache(maxsize=1024)
def _named(heading: str) -> Section:
    name = re.sub(r"^(?:[\W\d_]|[ivx]+\. |[一二三四五六七八九十]+、)+", "", plain(heading).lower()).rstrip(
        ":： "
    )
    if _EXCLUDED.search(name):
        return "excluded"
    if _OTHER.match(name):
        return "other"
    is_short = len(re.split(r"[(:—–]", name)[0].split()) <= _MOST_WORDS
    return "requirements" if is_short and _REQUIREMENTS.search(name) else "unknown"


def _later_versions(headings: list[Block]) -> set[str]:
    """GSD keeps what is put off under `v2 Requirements`, after `v1 Requirements`."""
    versions = [
        ([int(part) for part in found[1].split(".")], block.text[:200])
        for block in headings
        if _named(block.text) == "requirements" and (found := _VERSION.search(block.text.lower()))
    ]
    return {text for number, text in versions if number > versions[0][0]}


def sections(blocks: list[Block]) -> list[Section]:
    """The section that each block is in. The nearest heading or label that says anything decides."""
    headings = [block for block in blocks if block.kind == "heading" and not block.quoted]
    has_title = bool(headings) and all(block.level > headings[0].level for block in headings[1:])
    later = _later_versions(headings[has_title:])
    found: list[Section] = []
    label: Section = "unknown"
    in_task = False
    for block in blocks:
        in_task = bool(block.declared) or (in_task and block.kind != "heading" and block.level > 0)
        if in_task:
            found.append("other")
            continue
        if block.kind == "heading" or is_label(block):
            label = "unknown" if block.kind == "heading" else _named(block.text)
        said = [*map(_named, block.headings), label]
        if has_title and block.headings:
            is_alone = len(block.headings) == 1 and len(headings) == 1
            said[0] = "unknown" if said[0] != "requirements" else "requirements" if is_alone else "titled"
        nearest: Section = next((each for each in reversed(said) if each != "unknown"), "unknown")
        if "excluded" in said or (not block.box and not later.isdisjoint(block.headings)):
            nearest = "excluded"
        elif nearest == "other" and "requirements" in said and block.box and block.text.startswith("**"):
            # GSD's areas have any name, and `### Tasks` may be one.
            nearest = "requirements"
        found.append(nearest)
    return found
