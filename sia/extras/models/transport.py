"""One HTTP request, bounded in time and size.

`http.client` follows no redirect and reads no proxy setting, so a prompt goes to the configured host alone.
"""

import contextlib
import http.client
import json
import socket
import threading
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from sia.base.shapes import Json
from sia.base.version import __version__
from sia.extras.models.settings import Provider

MOST_BYTES = 2_000_000


class Unreachable(Exception):
    """Nothing was sent."""


class Late(Exception):
    pass


class Dropped(Exception):
    """The connection ended early, or what came was not HTTP."""


@dataclass(frozen=True)
class Response:
    status: int
    retry_after: str | None
    # One byte over `MOST_BYTES` when there was more.
    body: bytes


def _connect(provider: Provider) -> http.client.HTTPConnection:
    parts = urlsplit(provider.url)
    host, seconds = parts.hostname or "", provider.timeout_seconds
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(host, parts.port or kind.default_port, timeout=seconds)
    try:
        connection.connect()
        # "localhost" needs no consent, but the resolver decides what it means.
        if host == "localhost" and not connection.sock.getpeername()[0].startswith(("127.", "::1")):
            raise OSError("localhost is not this machine")
    except OSError as cause:
        connection.close()
        raise Unreachable(cause.strerror or str(cause)) from None
    return connection


def _cut(wire: socket.socket, late: threading.Event) -> None:
    late.set()
    with contextlib.suppress(OSError):
        socket.socket.shutdown(wire, socket.SHUT_RDWR)


def _read(connection: http.client.HTTPConnection) -> Response:
    with connection.getresponse() as response:
        body = response.read(MOST_BYTES + 1)
        if response.length and len(body) <= MOST_BYTES:
            raise http.client.IncompleteRead(body)
        return Response(response.status, response.getheader("Retry-After"), body)


def post(provider: Provider, key: str | None, request: Json) -> Response:
    headers = {"Content-Type": "application/json", "User-Agent": f"sia/{__version__}"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + provider.timeout_seconds
    connection, late = _connect(provider), threading.Event()
    # A socket's timeout starts again with every byte, so a trickle would never reach it.
    timer = threading.Timer(deadline - time.monotonic(), _cut, (connection.sock, late))
    timer.start()
    try:
        path = f"{urlsplit(provider.url).path}/chat/completions"
        connection.request("POST", path, json.dumps(request).encode(), headers)
        response = _read(connection)
    except (OSError, ValueError, http.client.HTTPException) as cause:
        raise (Late if late.is_set() or isinstance(cause, TimeoutError) else Dropped)() from None
    finally:
        timer.cancel()
        connection.close()
    if late.is_set():
        raise Late
    return response
