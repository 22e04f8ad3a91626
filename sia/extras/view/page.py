"""The page as one document: saved with all its data, or served on loopback to whoever knows its address."""

import base64
import hashlib
import json
import secrets
import socketserver
import sys
import threading
from collections.abc import Callable, Iterable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import resources
from typing import Any
from urllib.parse import unquote

from sia.base import system
from sia.base.errors import Refusal, SiaError

MARK = '<meta name="generator" content="sia view">'
_STYLES = ("page.css", "review.css", "views.css")
# In the order in which they run. They share one scope, so that a saved file needs no module loader.
_SCRIPTS = (
    "vendor/cytoscape.min.js",
    "elements.js",
    "address.js",
    "parts.js",
    "tests.js",
    "verdict.js",
    "diff.js",
    "change.js",
    "living.js",
    "rules.js",
    "timeline.js",
    "grouping.js",
    "drawing.js",
    "explorer.js",
    "words.js",
    "knowledge.js",
    "code.js",
    "app.js",
)


def _asset(name: str) -> str:
    return resources.files("sia.extras.view").joinpath("assets", *name.split("/")).read_text(encoding="utf-8")


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


def encoded(value: object) -> str:
    """JSON in which nothing can end the element that holds it."""
    return json.dumps(value, separators=(",", ":"), check_circular=False).replace("<", "\\u003c")


def render(parts: Iterable[tuple[str, object]] | None = None) -> str:
    """Only the shipped scripts and style may run, and none of them may turn a string into markup."""
    style, scripts = "".join(map(_asset, _STYLES)), [_asset(name) for name in _SCRIPTS]
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_source, scripts))}; style-src {_source(style)}; "
        f"""connect-src '{"self" if parts is None else "none"}'; img-src data:; base-uri 'none'; """
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    held = [
        f'<script type="application/json" data-part="{name.encode().hex()}">{encoded(value)}</script>'
        for name, value in parts or ()
    ]
    return _asset("page.html").format(
        mark=MARK,
        policy=policy,
        style=style,
        scripts="\n".join([*held, *(f"<script>{each}</script>" for each in scripts)]),
    )


_LOOPBACK = "127.0.0.1"
_FIRST_SCREEN = ("project", "verdict", "change")
_HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of its policy, but this part holds only as a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class PageServer(socketserver.ThreadingTCPServer):
    """`part` gives the data of that name, or None. `HTTPServer` is not used, since it asks DNS for its name."""

    daemon_threads = True
    allow_reuse_address = system.MAY_REUSE_ADDRESS

    def __init__(self, port: int, part: Callable[[str], object]) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as cause:
            fix = "Leave out --port to take a free one, or write a file with --output."
            raise Refusal.of("view-port", f"Port {port} cannot be used: {cause.strerror}.", fix) from None
        port = self.server_address[1]
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://{_LOOPBACK}:{port}/{self.token}/"
        self.hosts = {name + f":{port}" * (port != 80) for name in (_LOOPBACK, "localhost")}
        self.page = render()
        self.part = part
        # The first screen has a queue of its own, so that it never waits for a graph.
        self.queues = {is_first: threading.Lock() for is_first in (True, False)}

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 30

    def do_GET(self) -> None:
        token, slash, rest = self.path.partition("?")[0].removeprefix("/").partition("/")
        # A site that points its own name at this machine still sends that name.
        if self.headers.get("Host", "").lower() not in self.server.hosts:
            self._send(HTTPStatus.FORBIDDEN, "text/plain", "This page is served to this machine only.")
        elif not slash or not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._send(HTTPStatus.NOT_FOUND, "text/plain", "Open the whole address that `sia view` printed.")
        elif rest:
            self._send_part(unquote(rest))
        else:
            self._send(HTTPStatus.OK, "text/html", self.server.page)

    def _send_part(self, name: str) -> None:
        try:
            with self.server.queues[name.partition("/")[0] in _FIRST_SCREEN]:
                found = self.server.part(name)
        except SiaError as failure:
            found = {"failure": failure.findings}
        if found is None:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", "The page has no such part.")
        else:
            self._send(HTTPStatus.OK, "application/json", encoded(found))

    def _send(self, status: HTTPStatus, kind: str, content: str) -> None:
        body = content.encode()
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Each line would repeat the token."""
