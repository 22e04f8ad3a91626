import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.extras.workspaces import contract_formats


def names(operations):
    return [each.name for each in operations]


def test_swagger_in_json_with_tabs():
    document = {"swagger": "2.0", "basePath": "/v2/", "paths": {"/pets": {"parameters": [], "post": {}}}}
    assert contract_formats.read_openapi(json.dumps(document, indent="\t")) == (
        "",
        "/v2",
        [("POST /pets", 7, "")],
    )
    assert contract_formats.read_openapi('{"dependencies": {"swagger": "2.0.1"}}') is None


@pytest.mark.parametrize(
    ("code", "is_meant"),
    [
        ('requests.get(f"{BASE}/orders/{order.id}?full=1")', True),
        ("fetch('/api/v1/orders/' + id)", True),
        ('fmt.Sprintf("%s/orders/%d", base, id)', True),
        ('get("https://shop.example/shop/orders/7")', True),
        ('get("/users/7/orders/7")', False),
        ('get("/orders")', False),
        ('import x from "./orders/list"', False),
    ],
)
def test_addresses(code, is_meant):
    spelled = [each.name.partition(" ")[2] for each in contract_formats.addresses(code)]
    assert any(contract_formats.means(each, "/shop", "/orders/{}") for each in spelled) == is_meant


def test_graphql_roots_and_requests():
    schema = '''schema { query: Root }
        type Root { """Say { this: too""" a(first: Int = 1): [A!]! @old(why: "x")\n b: B # c: C\n }
        extend type Mutation { save(input: In): A }'''
    assert names(contract_formats.graphql_defined(schema)) == ["Query.a", "Query.b", "Mutation.save"]
    assert contract_formats.graphql_defined("type Query = { a: string }") == []
    request = 'q = """mutation S($i: In) { done: save(input: {a: $i}) { id } ...More __typename }"""'
    assert names(contract_formats.graphql_asked(request, is_own_file=False)) == ["Mutation.save"]
    assert names(contract_formats.graphql_asked("{ a b }", is_own_file=True)) == ["Query.a", "Query.b"]


PIECES = [
    *"{}()[]:\"'`#/\n *&-",
    "type Query",
    "query",
    "openapi: 3.0\n",
    "paths:",
    "/a",
    "get",
    "servers:",
    "${",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_can_be_read(text):
    found = [
        *contract_formats.graphql_defined(text),
        *contract_formats.graphql_asked(text, is_own_file=True),
        *contract_formats.addresses(text),
    ]
    assert all(1 <= each.line <= text.count("\n") + 1 for each in found)
    with suppress(ValueError):
        contract_formats.read_openapi("openapi: 3.0.0\n" + text)
