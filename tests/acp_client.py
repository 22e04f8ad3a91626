"""An editor that holds one conversation with a host, over the Agent Client Protocol, and approves every tool.

Usage: acp_client.py FOLDER PROMPTS COMMAND...

FOLDER is that of `scripted_chat`. PROMPTS is a JSON list, in which null stands for the first `sia allow` line
that the model was told of.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path


class Editor:
    def __init__(self, command):
        self.host = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.host.stdin, flush=True)

    def ask(self, method, **params):
        self.send(id=method, method=method, params=params)
        for message in (json.loads(line) for line in self.host.stdout if line.startswith("{")):
            if message.get("method") == "session/request_permission":
                once = next(each for each in message["params"]["options"] if each["kind"] == "allow_once")
                self.send(
                    id=message["id"],
                    result={"outcome": {"outcome": "selected", "optionId": once["optionId"]}},
                )
            elif message.get("id") == method:
                return message["result"] if "result" in message else sys.exit(str(message))
            elif "id" in message:
                self.send(id=message["id"], result={})
        return sys.exit(f"The host ended during {method}.")


def main(folder, prompts, *command):
    editor, record = Editor(command), Path(folder, "requests.jsonl")
    editor.ask("initialize", protocolVersion=1, clientCapabilities={})
    session = editor.ask("session/new", cwd=os.getcwd(), mcpServers=[])["sessionId"]
    for prompt in json.loads(prompts):
        text = prompt or re.search(r"sia allow [0-9a-f]{6}", record.read_text())[0]
        editor.ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])
    # A reply that is sent back may start a turn that the editor did not ask for.
    steps, deadline = json.loads(Path(folder, "steps.json").read_text()), time.monotonic() + 60
    while record.read_text().count('"step": {') < len(steps) and time.monotonic() < deadline:
        time.sleep(0.1)
    time.sleep(1)
    editor.host.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
