"""Run a script, and get back only the output that matters."""

import os
from typing import Annotated

from sia.base import paths
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import STYLES, Lines, findings_of, in_a_row, styled
from sia.context.packet import BUDGET
from sia.dispatch.scripts import script_output, script_runner
from sia.dispatch.scripts.script_output import ExecReport, Ran, report
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "Agents and models"

_TIMEOUT_SECONDS = 60
_MOST_SCRIPTS = 20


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


def _subject(context: Context, given: str) -> str:
    path = paths.real(os.path.join(context.cwd, given))
    if not os.path.exists(path):
        raise Refusal.of("file-missing", f"{given} does not exist.", "Check the path after --file.", given)
    if not os.path.isfile(path):
        raise Refusal.of("not-a-file", f"{given} is not a regular file.", "Give --file one file.", given)
    return path


@command("exec", prints=show_exec, tool=None)
def execute(
    context: Context,
    code: Annotated[
        str | None, Input("The script's text, or `-` for stdin.", "CODE", positional=True, piped=True)
    ] = None,
    also: Annotated[
        list[str] | None, Input("The text of another script. Repeat for a batch.", "CODE")
    ] = None,
    script: Annotated[list[str] | None, Input("A script in a file. Repeat for a batch.", "PATH")] = None,
    runtime: Annotated[
        str | None,
        Input("Such as python or node. The default is shell, or what a script's suffix says.", "NAME"),
    ] = None,
    file: Annotated[str | None, Input("A file to work on. Its path is in the variable FILE.", "PATH")] = None,
    intent: Annotated[str | None, Input("What to look for when the output is long.", "WORDS")] = None,
    earlier: Annotated[
        str | None, Input("Run nothing, and ask a kept output again: its id, or `last`.", "ID", flag="--from")
    ] = None,
    budget: Annotated[
        int,
        Field(ge=1000, le=1_000_000),
        Input(f"The most bytes of output. The default is {BUDGET}.", "BYTES"),
    ] = BUDGET,
    timeout: Annotated[
        float,
        Field(gt=0, le=86_400),
        Input(f"Each script's time limit. The default is {_TIMEOUT_SECONDS}.", "SECONDS"),
    ] = _TIMEOUT_SECONDS,
    isolated: Annotated[bool, Input("Refuse to run where the scripts cannot be isolated.")] = False,
) -> ExecReport:
    """Run a script or a batch, and get back only the output that matters.

    With bubblewrap a script has no network and a read-only project. Without, it is not isolated, and the result says so.
    The command guard judges every shell script first.
    """
    texts, named = [*([code] if code else []), *(also or ())], script or []
    if earlier is not None and (texts or named or runtime or file):
        fix = "Leave out --from, or give it only --intent and --budget."
        raise Refusal.of("bad-input", "--from asks an earlier output and runs nothing.", fix)
    if earlier is None and not 0 < len(texts) + len(named) <= _MOST_SCRIPTS:
        message = (
            f"A batch has at most {_MOST_SCRIPTS} scripts." if texts or named else "There is nothing to run."
        )
        raise Refusal.of("bad-input", message, 'sia exec "CODE", or sia exec --script PATH')
    with Session(context) as store:
        if earlier is not None:
            return {**report(script_output.find(store, earlier), intent, budget, []), "ok": True}
        root, subject = store.root, _subject(context, file) if file else None
        cwd = root if paths.resolve(root, context.cwd) is None else paths.real(context.cwd)
        scripts = [script_runner.of_code(root, text, runtime) for text in texts]
        scripts += [
            script_runner.of_file(root, os.path.join(context.cwd, name), name, runtime) for name in named
        ]
        run, findings = script_runner.run_guarded(
            store, cwd, scripts, subject, timeout, must_isolate=isolated
        )
        return report(run, intent, budget, findings)
