"""Run the checks, and try the tests without the change."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.commands.common import packet_sections
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.proof_printers import proven_count, show_strength
from sia.commands.common.terminal import STYLES, Lines, findings_of, in_a_row, styled, table_of
from sia.project import check_runs
from sia.project.caller import Context
from sia.project.check_runs import RunReport
from sia.project.session import Session

PANEL = "Every day"
_DEEP_SECONDS = 120
Seconds = Annotated[float, Field(gt=0, le=86_400)]


def show_run(report: RunReport) -> Lines:
    for chosen in report["selections"]:
        tests = sorted(chosen["tests"], key=lambda each: each["reason"].startswith("it may"))
        what = {"all": "everything", "none": "nothing"}.get(chosen["scope"], count(len(tests), "test file"))
        yield styled(f"{chosen['check']}: ran {what}: {chosen['reason']}.", "none")
        yield from table_of([(each["path"], each["reason"]) for each in tests[:10]])
        if len(tests) > 10:
            yield styled(f"  and {len(tests) - 10} more; --json lists them", "none")
    for run in report["runs"]:
        first, _, rest = run["summary"].rstrip().partition("\n")
        yield in_a_row(styled(f"{run['check']}: ", "bold"), styled(first, STYLES[run["status"]]))
        yield from [styled(rest, "none")] if rest else []
    yield from packet_sections.sections(report, "notes")
    yield from [styled(proven_count(report["requirements"]), "bold")] if report["requirements"] else []
    yield from show_strength(report.get("strength"))
    yield from findings_of(report["findings"])


@command("run", prints=show_run, tool=Tool(is_listed=True, withheld=("with",), rare=("budget", "deep")))
def run(
    context: Context,
    check: Annotated[
        str | None, Input("One check's name. The default is all of them.", "CHECK", positional=True)
    ] = None,
    timeout: Annotated[
        Seconds | None, Input("A time limit in place of the configured one.", "SECONDS")
    ] = None,
    changed: Annotated[
        bool,
        Input("Run only the tests that edits since the last full pass can reach, and those that failed."),
    ] = False,
    base: Annotated[str | None, Input("With --changed, take the edits since this git ref.", "REF")] = None,
    patch: Annotated[
        str | None,
        Input("Try this patch file in a scratch worktree. It proves nothing.", "PATCH", flag="--with"),
    ] = None,
    deep: Annotated[
        bool, Input("Also break each changed line, and list the mutants that no test notices.")
    ] = False,
    budget: Annotated[
        Seconds | None, Input("With --deep, how long to go on. The default is 120.", "SECONDS")
    ] = None,
) -> RunReport:
    """Run the configured checks, and try the change's tests without the change.

    Each has a time limit, after which its whole process tree is ended. The full output stays in .sia/local/runs.
    A run of only some tests proves those tests, and never counts as a pass of the whole check.
    """
    if base is not None and not changed:
        raise Refusal.of("bad-input", "--base says where --changed starts from.", "Add --changed.")
    if patch is not None and changed:
        raise Refusal.of("bad-input", "--with runs whole checks.", "Leave out --changed, or name one check.")
    if (budget is not None and not deep) or (deep and (changed or patch is not None)):
        message = "--deep follows a whole run of the project as it is, and --budget limits it."
        raise Refusal.of("bad-input", message, "sia run --deep --budget 60")
    with Session(context) as store:
        if patch is not None:
            return check_runs.try_patch(context, store, patch, check, timeout)
        seconds = (budget or _DEEP_SECONDS) if deep else None
        return check_runs.run(context, store, check, timeout, changed=changed, base=base, deep=seconds)
