"""What SIA sends, and what the mock answers, against the types that the makers generate from their APIs."""

import copy
from importlib import import_module

import jsonschema
import pytest
from mock_model import completion, error
from pydantic import TypeAdapter

from sia.extras.models import (
    chat,
    complaints,
    diff_review,
    file_summary,
    model_client,
    note_proposals,
    note_recheck,
)
from sia.extras.models.model_settings import Provider
from sia.extras.models.questions import Question

pytestmark = pytest.mark.slow

SCHEMAS = [model_client._PROBE_SCHEMA] + [
    each.schema(each.most)
    for module in (diff_review, file_summary, note_proposals, note_recheck)
    for each in vars(module).values()
    if isinstance(each, Question)
]
OBJECTIONS = [
    ("maxItems", "response_format"),
    ("json_schema", "response_format"),
    ("", "response_format"),
    ("", "max_tokens"),
    ("", "temperature"),
    ("", "messages[0].role"),
]


def requests(schema):
    """The first request, and each plainer one."""
    body = chat.request(Provider(url="http://127.0.0.1/v1", name="m"), chat.prompt("Do.", "This.", schema, 9))
    yield body
    for said, param in OBJECTIONS:
        complaint = complaints.Complaint(said, param, "unsupported_parameter", None, "")
        yield (body := complaints.adapted(body, complaint) or body)


def closed(shape):
    """Its JSON schema, which here admits no field that the maker does not name."""
    schema = TypeAdapter(shape).json_schema()
    for each in (schema, *schema.get("$defs", {}).values()):
        if "properties" in each:
            each["additionalProperties"] = False
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize(
    ("maker", "name"), [("openai", "CompletionCreateParamsNonStreaming"), ("groq", "CompletionCreateParams")]
)
def test_every_request_is_one_that_the_maker_describes(maker, name):
    described = closed(getattr(import_module(f"{maker}.types.chat.completion_create_params"), name))
    for schema in (None, *SCHEMAS):
        for body in requests(schema):
            described.validate(body)
    assert not described.is_valid({**body, "max_token": 9})
    assert not described.is_valid({**body, "response_format": {"type": "json_schema", "strict": True}})


@pytest.mark.parametrize("maker", ["openai", "groq"])
def test_the_mock_answers_as_the_maker_describes(maker):
    answers = [completion("Hi"), completion("{", "length")]
    if maker == "openai":
        answers += [completion(None, refusal="No."), completion(None, "content_filter")]
    shape = import_module(f"{maker}.types.chat").ChatCompletion
    for answer in answers:
        shape.model_validate(answer, strict=True)
        if maker == "openai":
            closed(shape).validate(answer)
    for each in (error(), error(param="response_format", code="unsupported_parameter")):
        closed(import_module(f"{maker}.types.shared").ErrorObject).validate(each["error"])


def test_every_schema_meets_the_rules_of_strict_mode():
    from anthropic import transform_schema
    from openai.lib._pydantic import _ensure_strict_json_schema

    assert len(SCHEMAS) >= 7
    for schema in SCHEMAS:
        mended = copy.deepcopy(schema)
        assert _ensure_strict_json_schema(mended, path=(), root=mended) == schema
        # Anthropic's subset is the narrowest. Its SDK moves a keyword that is outside it into a description.
        unbounded = list(requests(schema))[1 if "maxItems" in str(schema) else 0]["response_format"]
        assert "description" not in str(transform_schema(unbounded["json_schema"]["schema"]))
