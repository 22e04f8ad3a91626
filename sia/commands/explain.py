"""Explain a finding."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base.findings import catalogue
from sia.commands.common.declare import Input, Tool, command, unknown_name
from sia.commands.common.terminal import Lines, styled
from sia.project.caller import Context

PANEL = "Look up"


class Explanation(TypedDict):
    code: str
    title: str
    why: str
    fix: str


def show_explanation(found: Explanation) -> Lines:
    yield from (
        styled(f"{found['code']}: {found['title']}", "bold"),
        styled(found["why"]),
        styled(f"Fix: {found['fix']}"),
    )


@command("explain", prints=show_explanation, tool=Tool(only_reads=True, needs_project=False))
def explain(
    context: Context,
    code: Annotated[str, Input("The code in a finding's brackets.", "CODE", positional=True)],
) -> Explanation:
    """Explain a finding: why SIA raises it and what to do."""
    known, code = catalogue(), code.strip("[] ").lower().replace("_", "-")
    if code not in known:
        raise unknown_name("finding", code, list(known))
    return {"code": code, "title": known[code]["title"], "why": known[code]["why"], "fix": known[code]["fix"]}
