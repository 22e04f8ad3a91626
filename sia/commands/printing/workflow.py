"""Results in words, for a terminal."""

from sia.base.findings import count, errors
from sia.commands.printing import proof
from sia.commands.terminal import Lines, findings_of, styled
from sia.project.results import Verdict


def show_verdict(verdict: Verdict) -> Lines:
    for change in verdict["changes"]:
        rows = change["requirements"]
        yield styled(
            f"{change['name']} ({change['stage'] or change['state']})"
            + (
                f": {proof.tally(rows)}"
                if rows and change["stage"] in (None, "execution", "feedback")
                else ""
            ),
            "bold",
        )
    yield from findings_of(verdict["findings"])
    failed, warned = (
        len(errors(verdict["findings"])),
        len(verdict["findings"]) - len(errors(verdict["findings"])),
    )
    passed = "Passed" + (f", with {count(warned, 'warning')}." if warned else ".")
    yield (
        styled(passed, "bold green")
        if verdict["ok"]
        else styled(f"Failed, with {count(failed, 'error')}.", "bold red")
    )
