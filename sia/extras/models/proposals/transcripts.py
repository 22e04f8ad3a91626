"""What the user and the agent said in a transcript. Tools' output and hidden reasoning are left out."""

import json
from collections.abc import Iterator

_SPEAKERS = {"user": "User", "assistant": "Agent", "gemini": "Agent"}
# Hosts record the output of a command that the user typed as words of the user.
_OUTPUT = ("<bash-stdout>", "<bash-stderr>", "<local-command-std", "<user_shell_command>")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _words(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = (each.get("text") for each in content if isinstance(each, dict) and not each.get("thought"))
    return "\n".join(each for each in parts if isinstance(each, str))


def _turn(record: object) -> str:
    """Claude Code wraps a message in `message`, and Codex in `payload`. Gemini CLI gives the speaker as `type`."""
    if not isinstance(record, dict) or record.get("isMeta"):
        return ""
    message = next(
        (record[key] for key in ("message", "payload") if isinstance(record.get(key), dict)), record
    )
    speaker, words = (
        _SPEAKERS.get(str(message.get("role") or message.get("type"))),
        _words(message.get("content")),
    )
    return (
        f"{speaker}: {words.strip()}"
        if speaker and words.strip() and not words.lstrip().startswith(_OUTPUT)
        else ""
    )


def _records(text: str) -> Iterator[object]:
    whole = _parsed(text)
    listed = whole.get("messages", [whole]) if isinstance(whole, dict) else whole
    yield from listed if isinstance(listed, list) else map(_parsed, text.split("\n"))


def conversation(text: str) -> str:
    """Text that is not JSON is taken as it is. The tail of a transcript may begin in the middle of a record."""
    first, _, rest = text.lstrip().partition("\n")
    is_tail = first.rstrip().endswith("}") and isinstance(_parsed(rest.partition("\n")[0]), dict)
    if not (first.startswith("{") or is_tail or isinstance(_parsed(text), list)):
        return text
    return "\n\n".join(dict.fromkeys(filter(None, map(_turn, _records(text)))))
