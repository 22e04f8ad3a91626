"""The exact commands that would give a repository a rule or a decision. Nothing here runs them."""

from collections.abc import Sequence

from sia.base.paths import quoted
from sia.memory.shapes import Kept
from sia.rules.shapes import Rule


def _command(*words: str) -> str:
    return " ".join(map(quoted, ("sia", *words)))


def rule(root: str, model: Rule) -> str:
    quote = model["evidence"] if model["source_event"] and model["evidence"].strip() else model["text"]
    words = ["--text", model["text"], "--user-quote", quote, "--scope", model["scope"]]
    words += ["--severity", model["severity"], "--error-class", model["error_class"]]
    if check := model["check"]:
        words += [f"--{check['kind']}", *([check["value"]] if "value" in check else [])]
        words += ["--only-in", check["only_in"]] if "only_in" in check else []
        for flag, examples in (("--bad", model["examples"]["bad"]), ("--good", model["examples"]["good"])):
            words += [word for each in examples for word in (flag, each)]
    return _command("rule", "learn", "--root", root, *words)


def decision(root: str, model: Kept, holders: Sequence[str]) -> str:
    text = ["--text", model["text"]] if model["text"] not in (model["title"], "", "-") else []
    words = ["--kind", "decision", "--title", model["title"], *text]
    return _command("note", "add", "--root", root, *words, "--source", f"Learned in {', '.join(holders)}")
