"""Give the one verdict for CI."""

from typing import Annotated, Literal

from sia.base.errors import Refusal
from sia.base.findings import count, errors
from sia.commands.common.declare import ChangeName, Input, Parameter, Tool, command
from sia.commands.common.proof_printers import proven_count
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.project import ci_check
from sia.project.caller import Context
from sia.project.ci_check import Verdict
from sia.project.session import Session

PANEL = "Every day"


_FORMAT = Parameter(
    "format", Literal["text", "json", "github"] | None, None, Input("github prints workflow annotations.")
)


def show_verdict(found: Verdict) -> Lines:
    for change in found["changes"]:
        rows = change["requirements"]
        yield styled(
            f"{change['name']} ({change['stage'] or change['state']})"
            + (
                f": {proven_count(rows)}"
                if rows and change["stage"] in (None, "execution", "feedback")
                else ""
            ),
            "bold",
        )
    if found["living"]:
        yield styled(
            "Living requirements: " + ", ".join(f"{n} {each}" for each, n in found["living"].items()), "bold"
        )
    yield from findings_of(found["findings"])
    failed = len(errors(found["findings"]))
    warned = len(found["findings"]) - failed
    passed = "Passed" + (f", with {count(warned, 'warning')}." if warned else ".")
    yield (
        styled(passed, "bold green")
        if found["ok"]
        else styled(f"Failed, with {count(failed, 'error')}.", "bold red")
    )


@command(
    "check",
    prints=show_verdict,
    tool=Tool(
        is_listed=True,
        only_reads=True,
        withheld=("rerun",),
        rare=("change", "message", "staged", "strict"),
        description="Give the one verdict: `ok` when what is claimed is true and no rule is broken.",
    ),
    options=[_FORMAT],
)
def check(
    context: Context,
    rerun: Annotated[bool, Input("Run every check now and trust no stored receipt. Use this in CI.")] = False,
    strict: Annotated[bool, Input("Fail on warnings too.")] = False,
    base: Annotated[
        str | None, Input("Judge the diff, the commits and the changes since this git ref.", "REF")
    ] = None,
    staged: Annotated[bool, Input("Judge only what is staged, against the rules.")] = False,
    message: Annotated[
        str | None, Input("Judge only this commit message, or it and what is staged.", "FILE")
    ] = None,
    change: ChangeName = None,
) -> Verdict:
    """Give the one verdict for CI: exit 0 when what is claimed is true and no rule is broken, 2 when not.

    It takes the current change or, in a clone that has none, every open one.
    """
    if (staged or message is not None) and (base or change):
        raise Refusal.of("bad-input", "--staged and --message judge one commit.", "Drop --base and --change.")
    with Session(context, thorough=True) as store:
        return ci_check.judge(
            context,
            store,
            rerun=rerun,
            strict=strict,
            base=base,
            staged=staged,
            message=message,
            change=change,
        )
