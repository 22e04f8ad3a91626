"""The command that gives a rule other words and keeps the rest of it."""

import shlex
from collections.abc import Iterator

from sia.rules.shapes import Rule


def _flags(rule: Rule, text: str) -> Iterator[str]:
    yield from ("--text", text, "--scope", rule["scope"], "--severity", rule["severity"])
    yield from ("--error-class", rule["error_class"])
    if check := rule["check"]:
        yield f"--{check['kind']}"
        yield from [check["value"]] if "value" in check else []
        yield from ["--only-in", check["only_in"]] if "only_in" in check else []
    yield from (word for each in rule["examples"]["bad"] for word in ("--bad", each))
    yield from (word for each in rule["examples"]["good"] for word in ("--good", each))


def command(rule: Rule, text: str) -> str | None:
    """None for a rule of the policy, which is edited by hand."""
    if rule["origin"] == "policy":
        return None
    retire = ["sia", "rule", "retire", "--id", rule["id"], "--reason", "Other words did better in the bench"]
    if rule["origin"] == "project" and rule["source_event"]:
        # The old rule goes last, so that a refusal of the new one loses nothing.
        steps = [["sia", "rule", "add", *_flags(rule, text), "--source-event", rule["source_event"]], retire]
    else:
        # While the old rule stands, `learn` would only strengthen it.
        learn = ["sia", "rule", "learn", *_flags(rule, text), "--user-quote", rule["evidence"]]
        steps = [retire, learn + ["--personal"] * (rule["origin"] == "user")]
    return " && ".join(map(shlex.join, steps))
