"""A host's side of a conversation with `sia hook`."""

import contextlib
import json
import re
from unittest import mock

from sia.hooks import responder

HOSTS = ["claude", "codex", "gemini"]
_GEMINI = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}


class Heard:
    """An answer, read as the host would read it."""

    def __init__(self, host, output):
        self.output, specific = output, output.get("hookSpecificOutput", {})
        assert output.keys() <= {"hookSpecificOutput", "decision", "reason", "systemMessage"}
        assert host != "gemini" or "permissionDecision" not in specific
        reason = output.get("reason") or specific.get("permissionDecisionReason") or ""
        self.question, self.refusal = (
            (reason, "") if specific.get("permissionDecision") == "ask" else ("", reason)
        )
        self.context = specific.get("additionalContext", "")
        self.notice = output.get("systemMessage", "")

    @property
    def line(self):
        """What the person would send to allow it."""
        return re.search(r"sia allow \w+", self.refusal or self.question)[0]


class Conversation:
    def __init__(self, project, host="claude"):
        self.project, self.host = project, host

    def payload(self, event, **fields):
        name = _GEMINI.get(event, event) if self.host == "gemini" else event
        return {"session_id": "one", "cwd": str(self.project.root), "hook_event_name": name, **fields}

    def send(self, event, /, **fields):
        with mock.patch("sia.base.actor._host", None), contextlib.chdir(self.project.root):
            reply = responder.respond(self.host, json.loads(json.dumps(self.payload(event, **fields))))
        assert (reply.exit_code, reply.error) == (0, "")
        return Heard(self.host, reply.output or {})

    def writing(self, path, content="x = 1\n"):
        if self.host == "codex":
            added = "".join(f"+{line}\n" for line in content.splitlines())
            return {
                "tool_name": "apply_patch",
                "tool_input": {"command": f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"},
            }
        path = path if self.host == "gemini" else str(self.project / path)
        return {
            "tool_name": "write_file" if self.host == "gemini" else "Write",
            "tool_input": {"file_path": path, "content": content},
        }

    def running(self, command):
        return {
            "tool_name": "run_shell_command" if self.host == "gemini" else "Bash",
            "tool_input": {"command": command},
        }

    def write(self, path, content="x = 1\n", **fields):
        return self.send("PreToolUse", **self.writing(path, content), **fields)

    def edit(self, path, old, new):
        if self.host == "codex":
            hunk = "".join(
                f"{sign}{line}\n" for sign, side in (("-", old), ("+", new)) for line in side.splitlines()
            )
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}*** End Patch\n"
            return self.send("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
        given = {"file_path": str(self.project / path), "old_string": old, "new_string": new}
        return self.send(
            "PreToolUse", tool_name="replace" if self.host == "gemini" else "Edit", tool_input=given
        )

    def shell(self, command, **fields):
        return self.send("PreToolUse", **self.running(command), **fields)

    def wrote(self, path):
        return self.send(
            "PostToolUse",
            **self.writing(path),
            tool_response="" if self.host == "codex" else {"llmContent": ""},
        )

    def ran(self, command, output="", failed=False):
        if self.host == "claude" and failed:
            return self.send("PostToolUseFailure", **self.running(command), error=f"Exit code 1\n{output}")
        shapes = {
            "claude": {"stdout": output},
            "codex": output,
            "gemini": {"llmContent": output + "\nExit Code: 1" * failed},
        }
        return self.send("PostToolUse", **self.running(command), tool_response=shapes[self.host])

    def prompt(self, text, **fields):
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def stop(self, reply, retry=False, **fields):
        key = "prompt_response" if self.host == "gemini" else "last_assistant_message"
        return self.send("Stop", **{key: reply}, stop_hook_active=retry, **fields)
