"""`sia rule sync` and `import`."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.base.tree import listing
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.commands.rule.authoring import require_own_words
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import book, corrections, instructions
from sia.rules.instructions import Proposal, Sync, proposed_rules
from sia.workflow.skills import lifecycle


class Proposals(TypedDict):
    proposals: list[Proposal]


def show_sync(report: Sync) -> Lines:
    yield from table_of(
        [(each["status"], each["path"], count(each["rules"], "rule")) for each in report["files"]]
    )
    yield from findings_of(report["findings"])


def show_proposals(report: Proposals) -> Lines:
    rows = []
    for each in report["proposals"]:
        details = f"{each['source']}; scope {each['scope']}; {each['check'] or 'shown only'}"
        rows.append((each["rule"] or each["id"], f"{each['text']}\n{details}"))
    yield from table_of(rows)
    if any(each["rule"] is None for each in report["proposals"]):
        yield styled("Record some with `sia rule import --accept ID`, or `--accept all`.")
    elif not rows:
        yield styled("Nothing new to propose.")


@command("rule sync", prints=show_sync)
def sync(context: Context) -> Sync:
    """Write the rules into a marked region of AGENTS.md, enforced ones first.

    A rule about one folder goes to that folder's AGENTS.md when it has one. Nothing outside the region is touched.
    """
    with Session(context) as store, store.lock:
        files, findings = instructions.write_regions(store)
        return {"files": files, "findings": findings + lifecycle.refresh_rules(store)}


@command("rule import", prints=show_proposals)
def import_rules(
    context: Context,
    file: Annotated[
        str | None,
        Input(
            "One file. The default is every AGENTS.md, CLAUDE.md and Cursor rule.", "FILE", positional=True
        ),
    ] = None,
    accept: Annotated[
        list[str] | None, Input("Record this proposal as a rule, or `all`. Repeat it for several.", "ID")
    ] = None,
) -> Proposals:
    """Propose rules from the instruction files that the project already has. Only --accept records any."""
    with Session(context) as store, store.lock:
        sources = (
            [paths.within(store.root, file, context.cwd)]
            if file
            else list(filter(instructions.is_instruction_file, listing(store.root)))
        )
        drafts = list(
            proposed_rules(store, [path for path in sources if paths.resolve(store.root, path) is not None])
        )
        if unknown := sorted(set(accept or []) - {"all", *(proposal["id"] for proposal, _ in drafts)}):
            raise Refusal.of(
                "bad-input", f"There is no proposal {some(unknown)}.", "Run `sia rule import` to list them."
            )
        accepted = [each for each in drafts if not {"all", each[0]["id"]}.isdisjoint(accept or [])]
        require_own_words(store, *(rule["text"] for _, rule in accepted))
        for proposal, rule in accepted:
            proposal["rule"] = rule["id"]
            book.append(store, {"type": "rule.added", "rule": corrections.as_record(rule)}, for_user=False)
        context.notify(lifecycle.refresh_rules(store) if accept else ())
        return {"proposals": [proposal for proposal, _ in drafts]}
