"""Show whether mistakes came back after their rules."""

from sia.base.findings import count
from sia.commands.common.declare import Tool, command
from sia.commands.common.terminal import Lines, styled, table_of
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules.convergence import Convergence, report

PANEL = "Rules and feedback"


def show_convergence(report: Convergence) -> Lines:
    yield styled(
        f"{count(report['total_proposals'], 'proposal')}, {count(report['deviations'], 'deviation')}.", "bold"
    )
    rows = []
    for name, rate in report["by_error_class"].items():
        since = "no rule" if rate["since_rule"] is None else f"{rate['since_rule']} since its rule"
        rows.append((name, count(rate["deviations"], "deviation"), since))
    for name, rule in report["by_rule"].items():
        outcome = f"came back {count(rule['recurrences'], 'time')}" if rule["came_back"] else "held"
        rows.append((name, outcome, f"{rule['text']} (fired {count(rule['fired'], 'time')})"))
    yield from table_of(rows)


@command("convergence", prints=show_convergence, tool=Tool(only_reads=True))
def convergence(context: Context) -> Convergence:
    """Show how often proposals deviate, and whether each mistake came back after its rule."""
    with Session(context) as store:
        return report(store)
