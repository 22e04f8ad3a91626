"""An OpenAI-compatible server on loopback that answers as it is told.

with MockModel(says("one"), fails(429)) as server:
    scratch.write(".sia/config.json", ... {"model": {"default": server.provider()}})

The answers are given in order, and the last is repeated. A string stands for `says(string)`.
"""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


class Exchange(BaseHTTPRequestHandler):
    server: "MockModel"
    body: dict[str, Any]

    def do_POST(self) -> None:
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        answer = self.server.answers[min(len(self.server.requests), len(self.server.answers)) - 1]
        with contextlib.suppress(OSError):
            (says(answer) if isinstance(answer, str) else answer)(self)

    @property
    def prompt(self) -> str:
        return "\n".join(message["content"] for message in self.body["messages"])

    def log_message(self, format: str, *args: Any) -> None:
        pass


Answer = Callable[[Exchange], None]


def raw(body: bytes, status: int = 200, headers: dict[str, str] | None = None) -> Answer:
    def answer(exchange: Exchange) -> None:
        exchange.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            exchange.send_header(name, value)
        exchange.end_headers()
        exchange.wfile.write(body)

    return answer


def completion(content: Any, finish: str = "stop", refusal: str | None = None) -> dict[str, Any]:
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": None}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25},
    }


def error(message: str = "No.", **fields: Any) -> dict[str, Any]:
    return {
        "error": {"message": message, "type": "invalid_request_error", "param": None, "code": None, **fields}
    }


def gives(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Answer:
    return raw(json.dumps(value).encode(), status, headers)


def says(content: Any, finish: str = "stop", refusal: str | None = None) -> Answer:
    return gives(completion(content, finish, refusal))


def fails(status: int, message: str = "No.", retry_after: str = "0", **fields: Any) -> Answer:
    return gives(error(message, **fields), status, {"Retry-After": retry_after})


def hangs(exchange: Exchange) -> None:
    exchange.server.closing.wait()


def trickles(start: bytes = b"HTTP/1.0 200 OK\r\n\r\n") -> Answer:
    def answer(exchange: Exchange) -> None:
        exchange.wfile.write(start)
        while not exchange.server.closing.wait(0.02):
            exchange.wfile.write(b" ")

    return answer


@contextlib.contextmanager
def down() -> Iterator[dict[str, Any]]:
    """A provider whose port is held, so that nobody else's server is on it, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield {"url": f"http://127.0.0.1:{held.getsockname()[1]}/v1", "name": "absent"}


class MockModel(ThreadingHTTPServer):
    def __init__(self, *answers: Answer | str) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answers = list(answers)
        self.requests: list[Exchange] = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def provider(self, **settings: Any) -> dict[str, Any]:
        return {"url": self.url, "name": "mock", **settings}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()
