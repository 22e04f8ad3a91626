"""Give the one verdict for CI."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from sia.base import files, git, paths
from sia.base.errors import Refusal
from sia.commands.common.declare import ChangeName, Input, Tool, command
from sia.commands.common.proof_printers import proven_count
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.project import ci_check
from sia.project.caller import Context
from sia.project.ci_check import Verdict
from sia.project.session import Session

if TYPE_CHECKING:
    from sia.extras.reports.sections import Question

PANEL = "Every day"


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
    yield styled(ci_check.in_words(found), "bold green" if found["ok"] else "bold red")


def _destinations(context: Context, root: str, given: dict[str, str]) -> dict[str, str]:
    """By flag. They are vetted first, so that a long run does not end in a refusal."""
    from sia.commands.common import saving
    from sia.extras.reports import folded, junit, sarif

    marks = {"--sarif": sarif.MARK, "--junit": junit.MARK, "--report": folded.MARK}
    found: dict[str, str] = {}
    for flag, name in given.items():
        path = saving.target(context, root, name, flag=flag)
        if path in found.values():
            raise saving.blocked(name, "is named by two flags", flag)
        saving.replaceable(path, name, marks[flag], flag)
        found[flag] = path
    return found


def _write(context: Context, question: "Question", destinations: dict[str, str]) -> None:
    from sia.extras.reports import folded, junit, kinds, sarif

    documents: dict[str, Callable[[], str]] = {
        "--sarif": lambda: sarif.document(question.verdict()),
        "--junit": lambda: junit.document(question.verdict()),
        "--report": lambda: folded.body(kinds.build("pr", question, None)) + "\n",
    }
    # All are made before any is written, since a new file in the project would make the run look stale.
    made = {path: documents[flag]() for flag, path in destinations.items()}
    root = question.store.root
    for path, content in made.items():
        files.write(path, content)
        if (inside := paths.resolve(root, path)) and not git.line(root, "check-ignore", "--", inside):
            context.tell(
                f"{inside} makes this run stale. Write it outside the project, or have git ignore it."
            )


@command(
    "check",
    prints=show_verdict,
    tool=Tool(
        is_listed=True,
        only_reads=True,
        withheld=("rerun", "format", "sarif", "junit", "report"),
        rare=("change", "message", "staged", "strict"),
        description="Give the one verdict: `ok` when what is claimed is true and no rule is broken.",
    ),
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
    format: Annotated[
        Literal["text", "json", "github", "sarif", "junit"] | None,
        Input("How to print it. github prints workflow annotations."),
    ] = None,
    sarif: Annotated[
        str | None, Input("Also write the findings as SARIF, for code scanning.", "FILE")
    ] = None,
    junit: Annotated[str | None, Input("Also write the verdict as JUnit XML.", "FILE")] = None,
    report: Annotated[
        str | None, Input("Also write `sia report pr`, with this very verdict.", "FILE")
    ] = None,
) -> Verdict:
    """Give the one verdict for CI: exit 0 when what is claimed is true and no rule is broken, 2 when not.

    It takes the current change or, in a clone that has none, every open one.
    """
    if (staged or message is not None) and (base or change or report):
        raise Refusal.of(
            "bad-input", "--staged and --message judge one commit.", "Drop --base, --change and --report."
        )
    named = {
        flag: name for flag, name in (("--sarif", sarif), ("--junit", junit), ("--report", report)) if name
    }
    with Session(context, thorough=True) as store:
        destinations = _destinations(context, store.root, named) if named else {}
        verdict = ci_check.judge(
            context,
            store,
            rerun=rerun,
            strict=strict,
            base=base,
            staged=staged,
            message=message,
            change=change,
            list_living=bool(junit) or format == "junit",
        )
        is_shared = format in ("github", "sarif", "junit")
        if destinations or is_shared:
            from sia.extras.reports.sections import Question
            from sia.project import for_reviewers

            shared: Verdict = {**verdict, "findings": for_reviewers.findings(store, verdict["findings"])}
            _write(context, Question(store, lambda: shared, change, base), destinations)
            verdict = shared if is_shared else verdict
    if format != "junit":
        verdict.pop("living_requirements", None)
    return verdict
