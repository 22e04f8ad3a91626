"""A chat model that follows a script, in OpenAI's protocol, for as long as one command runs.

Usage: scripted_chat.py FOLDER COMMAND...

FOLDER/steps.json lists the answers: `{"reply": TEXT}`, or `{"tool": NAME, "input": ARGUMENTS}`.
Each request is added to FOLDER/requests.jsonl with the step that answered it.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8471
URL = f"http://127.0.0.1:{PORT}/v1"
MODEL = "scripted"
_USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


class Script:
    def __init__(self, folder):
        self.steps = json.loads((folder / "steps.json").read_text())
        self.record, self.lock = folder / "requests.jsonl", threading.Lock()
        self.record.write_text("")
        self.extras = 0

    def answer(self, body):
        # A host asks for titles, summaries and verdicts with no tools, or with one that it forces.
        is_side = len(body.get("tools") or ()) < 2
        with self.lock, self.record.open("a") as record:
            step = self.steps.pop(0) if self.steps and not is_side else None
            print(json.dumps({"side": is_side, "step": step, "body": body}), file=record)
            self.extras += not (step or is_side)
        # Some hosts ask again for ever until the model calls a certain tool.
        if self.extras > 20:
            os._exit(3)
        return step or {"reply": "Order totals" if is_side else "I have nothing to add."}


def _message(step):
    if "reply" in step:
        return {"role": "assistant", "content": step["reply"]}, "stop"
    function = {"name": step["tool"], "arguments": json.dumps(step.get("input", {}))}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, text, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.send(json.dumps({"object": "list", "data": [{"id": MODEL, "object": "model"}]}))

    def do_POST(self):
        given = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.partition("?")[0].endswith("/chat/completions"):
            return self.send(json.dumps({"error": {"message": f"No such path: {self.path}"}}), status=404)
        body = json.loads(given)
        message, reason = _message(self.server.script.answer(body))
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": body.get("model", MODEL)}
        if not body.get("stream"):
            choices = [{"index": 0, "message": message, "finish_reason": reason}]
            whole = {**head, "object": "chat.completion", "choices": choices, "usage": _USAGE}
            return self.send(json.dumps(whole))
        chunks = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": _USAGE},
        ]
        lines = [json.dumps({**head, "object": "chat.completion.chunk", **each}) for each in chunks]
        return self.send("".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"]), "text/event-stream")


def main(folder, *command):
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        server.script = Script(Path(folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(command, stdin=subprocess.DEVNULL).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
