"""The one HTTP client: a single request to an address that the caller admits, within a deadline.

It follows no redirect and uses no proxy, whatever the environment says: a proxy would look the name up again,
past the caller's check.
"""

import contextlib
import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import SplitResult

# Given a host's name and its addresses, it gives those that may be connected to, or raises.
Admit = Callable[[str, Sequence[str]], Sequence[str]]


class Unreachable(OSError):
    """Nothing was sent."""


class Late(OSError):
    """The deadline passed before the whole answer had come."""


class Dropped(OSError):
    """The connection ended early, or what came was not HTTP."""


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


def _addresses(host: str, port: int, deadline: float) -> list[str]:
    """The system's resolver takes no time limit, so it is waited for from outside."""
    found: list[str] = []

    def resolve() -> None:
        with contextlib.suppress(OSError, ValueError):
            found.extend(str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))

    resolver = threading.Thread(target=resolve, daemon=True)
    resolver.start()
    resolver.join(_left(deadline))
    _left(deadline)
    if not found:
        raise OSError(f"the name {host} is not known")
    return found


def _connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    for address in addresses[:-1]:
        with contextlib.suppress(OSError):
            return socket.create_connection((address, port), min(5, _left(deadline)))
    return socket.create_connection((addresses[-1], port), _left(deadline))


@contextlib.contextmanager
def _cut_off(line: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so a slow drip would never meet it."""

    def cut() -> None:
        with contextlib.suppress(OSError):
            twin.shutdown(socket.SHUT_RDWR)

    with line, line.dup() as twin:
        timer = threading.Timer(_left(deadline), cut)
        line.settimeout(_left(deadline))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            _left(deadline)


@contextlib.contextmanager
def request(
    method: str,
    url: SplitResult,
    headers: Mapping[str, str],
    body: bytes | None = None,
    *,
    deadline: float,
    admit: Admit,
) -> Iterator[http.client.HTTPResponse]:
    """The response, with its body unread. `deadline` is on the monotonic clock, and covers reading the body too."""
    is_secure, is_sent = url.scheme == "https", False
    try:
        host, usual_port = (url.hostname or "").encode("idna").decode(), 443 if is_secure else 80
        connection = http.client.HTTPConnection(host, url.port or usual_port)
        connection.default_port = usual_port
        line = _connect(admit(host, _addresses(host, connection.port, deadline)), connection.port, deadline)
        with _cut_off(line, deadline), contextlib.closing(connection):
            connection.sock = (
                ssl.create_default_context().wrap_socket(line, server_hostname=host) if is_secure else line
            )
            is_sent, target = True, (url.path or "/") + (f"?{url.query}" if url.query else "")
            connection.request(method, target, body, headers)
            with connection.getresponse() as response:
                yield response
    except OSError as cause:
        failure = Unreachable if not is_sent else Late if isinstance(cause, TimeoutError) else Dropped
        raise failure(cause.strerror or str(cause)) from None
    except (http.client.HTTPException, ValueError):
        raise (Dropped if is_sent else Unreachable)("the address or the answer is malformed") from None


def read_body(response: http.client.HTTPResponse, most_bytes: int) -> bytes:
    """One byte over `most_bytes` when there was more."""
    body = response.read(most_bytes + 1)
    if response.length and len(body) <= most_bytes:
        raise OSError("the answer was cut short")
    return body
