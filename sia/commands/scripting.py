"""Running a script for its answer."""

import os
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import errors, warning
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.commands.declare import Input, command
from sia.commands.printing.exec import show_exec
from sia.context.packet import BUDGET
from sia.dispatch.scripts import excerpts, guard, outputs, running, runtimes, sandbox
from sia.dispatch.scripts.shapes import ExecReport
from sia.project.context import Context
from sia.project.session import Session

_TIMEOUT_SECONDS = 60
_MOST_SCRIPTS = 20
_ISOLATE = "On Linux, install bubblewrap and allow user namespaces."


def _subject(context: Context, given: str) -> str:
    path = paths.real(os.path.join(context.cwd, given))
    if not os.path.exists(path):
        raise Refusal.of("file-missing", f"{given} does not exist.", "Check the path after --file.", given)
    if not os.path.isfile(path):
        raise Refusal.of("not-a-file", f"{given} is not a regular file.", "Give --file one file.", given)
    return path


def _remarks(run: outputs.Kept, chosen: excerpts.Chosen, intent: str | None) -> Iterator[Finding]:
    again = f'sia exec --from {run.id} --intent "WORDS"'
    if any(each["truncated"] for each in run.scripts):
        message = "The output was too long to keep whole, and what is lost was not searched."
        yield warning("output-lost", message, "Filter it in the script, as with grep.")
    if chosen.is_unmatched:
        yield warning(
            "intent-unmatched", f"No line of the long output matches {redact(intent or '')!r}.", again
        )
    elif not chosen.whole and intent is None:
        yield warning("output-cut", "The output is over the budget, so only its ends are shown.", again)


def _report(run: outputs.Kept, intent: str | None, budget: int, findings: list[Finding]) -> ExecReport:
    chosen = excerpts.choose(run, intent, budget)
    return {
        "ok": all(each["status"] == "passed" for each in run.scripts),
        "id": run.id,
        "isolated": run.isolated,
        "scripts": run.scripts,
        "excerpts": chosen.excerpts,
        "whole": chosen.whole,
        "omitted": chosen.omitted,
        "findings": [*findings, *_remarks(run, chosen, intent)],
    }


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
            return {**_report(outputs.find(store, earlier), intent, budget, []), "ok": True}
        root, subject = store.root, _subject(context, file) if file else None
        cwd = root if paths.resolve(root, context.cwd) is None else paths.real(context.cwd)
        scripts = [runtimes.of_code(root, text, runtime) for text in texts]
        scripts += [runtimes.of_file(root, os.path.join(context.cwd, name), name, runtime) for name in named]
        obstacle = sandbox.obstacle(root, cwd)
        if obstacle and isolated:
            raise Refusal.of("not-isolated", f"Nothing was run, since {obstacle}.", _ISOLATE)
        findings = [
            found for each in scripts for found in guard.verdict(store, each, cwd, subject, not obstacle)
        ]
        if errors(findings):
            raise Refusal(errors(findings), "Nothing was run.")
        if obstacle:
            message = (
                f"Not isolated: {obstacle}. The script could use the network and write any of your files."
            )
            findings.append(warning("not-isolated", message, _ISOLATE))
        run = running.run(root, cwd, scripts, subject, timeout, not obstacle)
        outputs.keep(store, run)
        return _report(run, intent, budget, findings)
