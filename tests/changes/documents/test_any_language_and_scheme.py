"""Requirements in any language and with any ids, and citations of other specs."""

import json
import random
import re

import pytest

from sia.changes import evidence
from sia.changes.documents import ids
from sia.changes.documents.judge import judge
from sia.changes.documents.reader import read


def column(text, field="id"):
    return [each[field] for each in read(text)["requirements"]]


def file(path, text):
    return evidence.Evidence(path, text, read(text), b"")


def cites(task, spec="- FR-001: Export it.\n- FR-021: Quote it.\n", path="specs/004-export/spec.md"):
    """What the task counts as citing, and what it cites that the spec lacks."""
    plan, known = file("plan.md", f"- [ ] T001 {task}\n"), evidence.requirements([file(path, spec)])
    citing = evidence.citations(evidence.tasks([plan]), known)
    unknown = evidence.unknown_citations(plan, known)
    return [name for name, tasks in citing.items() if tasks], [each["id"] for each in unknown]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **RF-01**: Exporta los pedidos.\n- RNF-02: Tarda un segundo.", ["RF-01", "RNF-02"]),
        ("# T\n## Requisitos\n| Código | Descrição |\n|-|-|\n| RF01 | Gerar a carteira |", ["RF01"]),
        ("# T\n## Anforderungen\nFA1.1 Es lädt Daten.\nFA1.2 Es prüft Daten.", ["FA1.1", "FA1.2"]),
        ("# T\n## Anforderungen\n/F10/ Es lädt Daten.\n\n/F20/ Es prüft Daten.", ["F10", "F20"]),
        ("# T\n## Требования\n- ФТ-01: Система выгружает заказы.", ["ФТ-01"]),
        ("# T\n## 功能需求\n- 需求-01：导出订单。\n- DD-02：保存订单。", ["需求-01", "DD-02"]),
        ("# T\n## Mahitaji\n- AUTH-001: Ingia kwa barua pepe.", ["AUTH-001"]),
        ("# T\n## Requirements\n### A11Y-1: Keys\nEvery control takes focus.", ["A11Y-1"]),
        (
            "# T\n## Requirements\n- [ ] **UI-NAV-12**: Show a menu.\n- [ ] **NFR-01**: Be quick.",
            ["UI-NAV-12", "NFR-01"],
        ),
        ("# T\n## Requirements\n### Tasks\n- [ ] **TASK-01**: User can add a task", ["TASK-01"]),
        ("# T\n## Requirements\n- FR-1: Send mail.\n  - SEC-01: Sign it.\n  - SEC-02: Seal it.", ["FR-1"]),
        (
            "- UTF-8: the encoding\n- SHA-256: the hash\n- RFC-2119: the words\n- PROJ-1234: why\n- PROJ-1235: how",
            [],
        ),
        ("- US-01: As a buyer I pay.\n- SC-001: Half pay.\n- RISK-01: None pay.\n- T001 Make it pay.", []),
        ("# T\n## Riesgos\n- RG-01: Nadie paga.\n## Decisions\n- DB-01: Use SQLite.", []),
        ("# T\n## Requisitos\n- RF-01: Paga.\n## Fuera de alcance\n- RF-02: Devuelve.", ["RF-01"]),
        ("# T\n## Requisitos\n- RF-01: Paga.\n- UTF-8: la codificación\n- SHOP-4711: el ticket", ["RF-01"]),
        ("# T\n## v2.0 Requirements\n- PAY-01: Pay.\n## Future Requirements\n- PAY-02: Refund.", ["PAY-01"]),
    ],
)
def test_an_id_of_any_scheme_is_a_requirement_where_requirements_stand(text, expected):
    assert column(text) == expected


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("Requirements", "The export quotes commas.", "The export ends with a newline."),
        (
            "3. Funktionale Anforderungen",
            "Das System muss Kommas maskieren.",
            "Das System muss UTF-8 schreiben.",
        ),
        ("Requisitos funcionales", "El sistema debe exportar pedidos.", "El sistema debe citar comas."),
        ("二、功能需求", "系统必须导出订单。", "系统必须转义逗号。"),
        ("Exigences", "Le système doit exporter.", "Le système doit citer les virgules."),
        ("機能要件", "注文を出力すること。", "カンマを引用すること。"),
        ("기능 요구사항", "주문을 내보내야 한다.", "쉼표를 인용해야 한다."),
    ],
)
@pytest.mark.parametrize("layout", ["- {}\n- {}", "1. {}\n2. {}", "{}\n\n{}"])
def test_statements_under_a_heading_for_requirements_are_requirements(heading, first, second, layout):
    spec = f"# Export\n\nWhy we want it.\n\n## {heading}\n\n{layout.format(first, second)}\n\n## X\n\n- Ask Ann.\n"
    assert column(spec, "text") == [first, second]
    assert judge(spec, "spec", "spec.md") == []
    inserted = spec.replace(layout.format(first, second), layout.format(f"API: {first}", first))
    assert column(inserted)[1] == column(spec)[0]


def test_what_only_introduces_or_surrounds_statements_is_not_one():
    spec = (
        "# Export\n## Anforderungen\nHier steht alles Wichtige.\n\nDas System muss laden.\nDas System muss prüfen.\n\n"
        "**Akzeptanzkriterien:**\n- Es geht schnell.\n### Risiken\n- Niemand will es.\n### Leistung\n- N/A\n"
    )
    assert column(spec, "text") == ["Das System muss laden.", "Das System muss prüfen."]


def test_the_id_of_a_statement_can_be_cited():
    spec = "## 需求\n\n- 系统必须导出订单。\n- 系统必须转义逗号。\n"
    first, second = column(spec)
    assert ids.mentions(f"test_{second.lower().replace('-', '_')}_quotes", [first, second]) == [second]
    assert cites(f"Export ({first})", spec) == ([first], [])
    assert cites("Export (REQ-100000)", spec) == ([], ["REQ-100000"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("test_rf_01_exporta", ["RF-01"]),
        ("TestRF01Exporta", ["RF-01"]),
        ("# MEM-01, mem-11", ["MEM-01", "MEM-11"]),
        ("test_rnf_01, MEM-011", ["MEM-11"]),
        ("test_mem_1_gb with f1", []),
        ("# F-01", ["F-01"]),
        ("# billing/FR-001, billing/MEM-01, 003-tax/fr-002/FR-001, billing/due-mail", []),
        ("# FR-001/FR-002", ["FR-001", "FR-002"]),
        ("# US1/FR-002 MEM-01/MEM-11", ["MEM-01", "MEM-11", "FR-002"]),
        ("TestExport/FR-001_quotes", ["FR-001"]),
        ("# api/FR-001", ["api/FR-001"]),
        ("# open-api/FR-001, FR-002", ["FR-002"]),
    ],
)
def test_a_test_names_only_the_ids_that_it_means(text, expected):
    known = ["RF-01", "MEM-01", "MEM-11", "F-01", "FR-001", "FR-002", "api/FR-001", "due-mail"]
    assert ids.mentions(text, known) == expected


def test_a_plan_cites_the_scheme_of_its_spec():
    spec = "## Requirements\n" + "".join(f"- MEM-{n}: Keep note {n}.\n" for n in ("01", "02", "04", "12"))
    assert cites("Store it\n  - covers MEM-01–MEM-04 and MEM-12", spec) == (column(spec), [])
    assert cites("Store it (MEM-09) as UTF-8, see SHOP-17 and D-01", spec) == ([], ["MEM-09"])


@pytest.mark.parametrize(
    "said",
    [
        "builds on {} of the billing feature",
        "builds on {} from billing",
        "extends {} (specs/003-billing)",
        "see {} in `specs/003-billing/spec.md`",
        "needs billing/{}",
        "as {} of spec 003 does",
        "after 003-billing {}",
        "keeps the billing feature's {} true",
        "keeps {} and FR-022 (billing spec)",
        'uses {} from feature "Billing"',
        "baut auf {} aus dem Feature Abrechnung auf",
        "baut auf {} der Abrechnungs-Spezifikation auf",
        "se basa en {} de la funcionalidad de facturación",
        "基于计费功能的 {}",
        "請求機能の{}を使う",
    ],
)
@pytest.mark.parametrize("id", ["FR-021", "FR-099"])
def test_another_specs_requirement_is_neither_cited_nor_unknown(said, id):
    assert cites(f"Export it (FR-001), {said.format(id)}") == (["FR-001"], [])


@pytest.mark.parametrize(
    "said",
    [
        "builds on {}",
        "meets {} of the spec by quoting",
        "meets {} of this feature",
        "add {} to the billing feature",
        "test {} in specs/export_spec.rb",
        "meets {} (specs/004-export/spec.md)",
        "实现本功能的 {}",
    ],
)
def test_a_plain_citation_is_this_specs(said):
    assert cites(said.format("FR-021")) == (["FR-021"], [])
    assert cites(said.format("FR-099")) == ([], ["FR-099"])


def test_an_id_that_two_spec_files_share_is_cited_by_its_file():
    spec = evidence.requirements([file("ui.md", "- FR-1: Show it."), file("api.md", "- FR-1: Send it.")])
    citing = evidence.citations(evidence.tasks([file("plan.md", "- [ ] T1 Send\n  - for api/FR-1\n")]), spec)
    assert {name: len(tasks) for name, tasks in citing.items()} == {"FR-1": 0, "api/FR-1": 1}


def test_any_mixture_of_these_forms_is_read_or_refused_with_a_reason():
    pieces = re.split(
        " ",
        "<task> </task> <name> </name> <files> </files> <tasks> --- requirements: RF-01 billing/ FR-1 of the feature "
        '| Requirement Phase Status ## Requirements - ** ``` ( ) : \n \n \n muss 。 {"tasks":[ {"title":"a"} , ]}',
    )
    chance = random.Random(5)
    for _ in range(400):
        text = "".join(each + chance.choice(["", " ", "\n"]) for each in chance.choices(pieces, k=25))
        found = [each for kind in ("spec", "plan") for each in judge(text, kind, "a.md")]
        if all(each["code"] != "plan-malformed" for each in found):
            document = json.loads(json.dumps(read(text)))
            assert all(0 < each["line"] <= text.count("\n") + 1 for each in document["tasks"]), text
