"""One request to a model's server. No redirect is followed, so a prompt goes to the configured host alone."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sia.base import http_client
from sia.base.json_types import Json
from sia.base.version import __version__
from sia.extras.models.model_settings import Provider

MOST_BYTES = 2_000_000


@dataclass(frozen=True)
class Response:
    status: int
    retry_after: str | None
    # One byte over `MOST_BYTES` when there was more.
    body: bytes


def _admitted(host: str, addresses: Sequence[str]) -> Sequence[str]:
    """The name "localhost" needs no consent, but the resolver decides what it means."""
    if host != "localhost":
        return addresses
    if own := [each for each in addresses if each.startswith("127.") or each == "::1"]:
        return own
    raise OSError("localhost is not this machine")


def post(provider: Provider, key: str | None, request: Json) -> Response:
    headers = {"Content-Type": "application/json", "User-Agent": f"sia/{__version__}"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + provider.timeout_seconds
    url, body = urlsplit(f"{provider.url}/chat/completions"), json.dumps(request).encode()
    with http_client.request("POST", url, headers, body, deadline=deadline, admit=_admitted) as response:
        answer = http_client.read_body(response, MOST_BYTES)
        return Response(response.status, response.getheader("Retry-After"), answer)
