"""What a script printed, in words."""

from sia.base.findings import count
from sia.commands.terminal import STYLES, Lines, findings_of, in_a_row, styled
from sia.dispatch.scripts.shapes import ExecReport, Ran


def _outcome(ran: Ran) -> str:
    how = {"passed": "passed", "failed": f"failed with exit code {ran['exit_code']}", "timeout": "timed out"}
    cut = " (the rest was too long to keep)" if ran["truncated"] else ""
    return f"{how[ran['status']]} after {ran['seconds']:.1f} s, {count(ran['lines'], 'line')}{cut}"


def show_exec(report: ExecReport) -> Lines:
    for number, ran in enumerate(report["scripts"], 1):
        yield in_a_row(styled(f"{ran['name']}: ", "bold"), styled(_outcome(ran), STYLES[ran["status"]]))
        following = 1
        for excerpt in (each for each in report["excerpts"] if each["script"] == number):
            if excerpt["line"] != following:
                yield styled(f"... line {excerpt['line']}", "dim")
            yield styled(excerpt["text"], "none")
            following = excerpt["line"] + excerpt["text"].count("\n") + 1
    if not report["whole"]:
        more = (
            f"{count(cut, 'more excerpt')} did not fit. "
            if (cut := report["omitted"].get("excerpts"))
            else ""
        )
        yield styled(f"{more}The output is kept as {report['id']}, for --from.", "dim")
    if report["isolated"]:
        yield styled("Isolated: no network, and a read-only project.", "dim")
    yield from findings_of(report["findings"])
