"""Rules and the instruction files that agents read: writing them there, and proposing them from there."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.findings import count, some, warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.tree import listing
from sia.commands.declare import Input, command
from sia.commands.rule.lifecycle import require_own_words
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.project.context import Context
from sia.project.session import Session
from sia.rules import book, corrections, instructions
from sia.rules.convergence import DEFAULT_CLASS
from sia.rules.instructions import Proposal, Sync, SyncedFile
from sia.rules.rule_types import Rule
from sia.store.store import Store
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
        placed = instructions.placed(store, listing(store.root))
        hosts = {name: instructions.host(store, name) for name in placed}
        files: list[SyncedFile] = []
        findings: list[Finding] = []
        for name, rules in placed.items():
            host, (body, omitted) = hosts[name], instructions.render(rules, instructions.budget(store))
            if not rules and host.body is None and name != instructions.FILE:
                continue
            if host.body != body and instructions.is_edited(host.body or ""):
                store.write("local/region.md", host.body or "")
                kept = store.set_aside("local/region.md")
                message = f"The rules in {name} had been edited by hand. That text is kept in {kept}."
                findings.append(
                    warning("rules-drift", message, "Record a new rule with `sia rule learn`.", name)
                )
            if omitted:
                message = f"{name} has no room for {count(omitted, 'rule')}."
                findings.append(
                    warning(
                        "rules-omitted", message, 'Retire rules, or raise "rule_bytes" in the config.', name
                    )
                )
            files.append(
                {
                    "path": name,
                    "status": "unchanged" if host.body == body else "written",
                    "rules": len(rules) - omitted,
                    "omitted": omitted,
                }
            )
            if host.body != body:
                host.put(body)
        return {"files": files, "findings": findings + lifecycle.refresh_rules(store)}


def _drafts(store: Store, sources: list[str]) -> Iterator[tuple[Proposal, Rule]]:
    known = book.everything(store)
    for path in sources:
        for found in instructions.candidates(path, text.read(os.path.join(store.root, path), path)):
            source = f"{path}:{found.line}"
            origin = corrections.Origin(None, redact(f"{source}: {found.text}"))
            draft = partial(
                corrections.draft,
                store.root,
                found.text,
                severity="low",
                error_class=DEFAULT_CLASS,
                origin=origin,
                given={"bad": [], "good": []},
            )
            try:
                rule = draft(scope=found.scope, check=found.check)
            except Refusal:  # the guessed check or scope will not do, but the words may
                rule = draft(scope="**", check=None)
            if not corrections.repeated(store.root, rule, known):
                known.append(rule)
                check = rule["check"] and corrections.flags(rule["check"])
                yield (
                    {
                        "id": digest(rule["text"] + rule["scope"], 6),
                        "text": rule["text"],
                        "scope": rule["scope"],
                        "check": check,
                        "source": source,
                        "rule": None,
                    },
                    rule,
                )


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
            _drafts(store, [path for path in sources if paths.resolve(store.root, path) is not None])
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
