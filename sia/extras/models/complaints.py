"""What a server says is wrong with a request, and the plainer request that it may take."""

import json
import re
from typing import Any, NamedTuple

from sia.base.json_types import Json

# The makers' names for a fault, in an error's `code` or `type`, by the finding that it becomes.
_FAULTS = {
    "model-quota": {
        "insufficient_quota",
        "billing_error",
        "credit_balance_exhausted",
        "organization_spend_limit_exceeded",
        "project_spend_limit_exceeded",
    },
    "model-too-long": {"context_length_exceeded", "exceed_context_size_error"},
    "model-refused": {"content_filter", "content_policy_violation", "invalid_prompt"},
    "unusable-answer": {"json_validate_failed"},
}
_STATUS_FAULTS = {402: "model-quota", 413: "model-too-long"}
# They bring a small model to an end, but some strict modes do not take them.
_BOUNDS = ("maxItems", "maxLength")


def at(value: Any, *steps: str | int) -> Any:
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def decoded(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


class Complaint(NamedTuple):
    message: str
    # The part of the request that is at fault.
    param: str
    code: str
    # The finding, when neither a wait nor a plainer request can help.
    fault: str | None
    # Google gives its wait here, in seconds, and not in a header.
    retry_delay: str


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def read(status: int, body: bytes) -> Complaint:
    """Some servers wrap the error in a list, some give a bare string, and some give its fields at the top."""
    value = decoded(body)
    error = at(value, "error") or at(value, 0, "error") or value
    param, code, kind = (_text(at(error, name)) for name in ("param", "code", "type"))
    named = (fault for fault, names in _FAULTS.items() if code in names or kind in names)
    details = at(error, "details")
    delays = [_text(at(each, "retryDelay")) for each in details] if isinstance(details, list) else []
    return Complaint(
        _text(at(error, "message") or at(error, "detail") or error),
        param,
        code,
        next(named, _STATUS_FAULTS.get(status)),
        next(filter(None, delays), "").removesuffix("s"),
    )


def _unbounded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _unbounded(value) for key, value in schema.items() if key not in _BOUNDS}


def _plainer_format(form: Json, said: str) -> Json | None:
    """The schema without its bounds, then any JSON, then no format. The prompt shows the schema all along."""
    if any(each in said for each in _BOUNDS) and (unbounded := _unbounded(form)) != form:
        return dict(unbounded)
    return {"type": "json_object"} if form["type"] == "json_schema" and "json_schema" in said else None


def adapted(body: Json, complaint: Complaint) -> Json | None:
    """The request without what the server named in refusing it. None when that would change nothing."""

    def without(option: str) -> Json:
        return {name: value for name, value in body.items() if name != option}

    said, param = complaint.message, re.split(r"[.\[/]", complaint.param)[0]

    def names(option: str, *signs: str) -> bool:
        return option in body and (param == option if param in body else any(each in said for each in signs))

    if names("max_tokens", "max_completion_tokens") and (
        complaint.code == "unsupported_parameter" or "max_completion_tokens" in said
    ):
        return {**without("max_tokens"), "max_completion_tokens": body["max_tokens"]}
    if names("temperature", "temperature"):
        return without("temperature")
    if names("response_format", "response_format", "response format", "json_schema", *_BOUNDS):
        form = _plainer_format(body["response_format"], said)
        return {**body, "response_format": form} if form else without("response_format")
    if complaint.param == "messages[0].role" and len(body["messages"]) > 1:
        whole = "\n\n".join(each["content"] for each in body["messages"])
        return {**body, "messages": [{"role": "user", "content": whole}]}
    return None
