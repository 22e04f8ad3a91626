"""Making, reading and ending rules."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import Field
from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.base.json_types import Finding
from sia.base.tree import listing
from sia.commands.declare import Input, Tool, command
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.project import person
from sia.project.context import Context
from sia.project.session import Session
from sia.rules import book, corrections, layers, outcomes, scopes
from sia.rules.convergence import DEFAULT_CLASS
from sia.rules.engine import kind_of
from sia.rules.rule_types import Rule
from sia.store import layout
from sia.store.log import scrub
from sia.store.records import CheckKind, Event, Examples, Record, RuleCheck, RuleOverridden, Severity
from sia.store.side_logs import append as append_to_shelf
from sia.store.side_logs import read as read_shelf
from sia.store.store import Store
from sia.workflow.skills import lifecycle


class RecordedRule(Rule):
    findings: list[Finding]


class Override(TypedDict):
    rule: str
    reason: str
    scope: list[str]
    command: str | None
    granted_at: str
    expires_at: str


class RuleHistory(RecordedRule):
    """`quotes` are the corrections that made and repeated it. `fired` counts this checkout alone."""

    quotes: list[str]
    fired: int
    last_fired: str | None
    overrides: list[Override]


def _force(rule: Rule) -> str:
    return "retired" if rule["status"] == "retired" else "enforced" if rule["enforced"] else "shown only"


def show_list(rules: list[Rule]) -> Lines:
    yield from table_of(
        [(rule["id"], _force(rule), rule["severity"], rule["scope"], rule["text"]) for rule in rules]
    )
    if not rules:
        yield styled("No rules yet. Record one with `sia rule learn`; `--all` shows the blocked commands.")


def show_rule(rule: RuleHistory) -> Lines:
    yield styled(f"{rule['id']}: {rule['text']}", "bold")
    rows = [("status", _force(rule)), ("scope", rule["scope"]), ("severity", rule["severity"])]
    rows += [("check", corrections.flags(rule["check"]))] if rule["check"] else []
    rows += [("origin", f"{rule['origin']}, {rule['introduced_at'] or rule['evidence']}")]
    rows += [("said", quote) for quote in rule.get("quotes", [])]
    rows += [("learned", f"{rule['strength']} times")] if rule["strength"] > 1 else []
    rows += [
        *(("bad", each) for each in rule["examples"]["bad"]),
        *(("good", each) for each in rule["examples"]["good"]),
    ]
    rows += [("fired", count(rule["fired"], "time") + " in this checkout")] if "fired" in rule else []
    for each in rule.get("overrides", []):
        rows.append(
            (
                "override",
                f"{each['command'] or some(each['scope'])} until {each['expires_at']}: {each['reason']}",
            )
        )
    yield from table_of(rows)
    yield from findings_of(rule.get("findings", []))


RuleId = Annotated[str, Input("The rule's id.", "ID", flag="--id")]
Text = Annotated[str, Input("The rule, as an order to an agent.", "TEXT")]
_SCOPE = Input("The path, folder or glob that it covers. * crosses /.", "GLOB", once=True)
_SEVERITY = Input("Medium and high rules must be acknowledged in `preflight`.")
_CLASS = Input("The kind of mistake that it prevents.", "CLASS")

Forbid = Annotated[
    str | None, Input("Check: no added text, or reply, may match this pattern.", "REGEX", once=True)
]
OnlyIn = Annotated[Literal["edits", "replies"] | None, Input("Narrow --forbid to one of the two.")]
NeverTouch = Annotated[bool, Input("Check: nothing in the scope may be written, moved or deleted.")]
NeverRead = Annotated[bool, Input("Check: nothing in the scope may be read. The scope may start with ~/.")]
RequireReview = Annotated[bool, Input("Check: a person must sign off changes in the scope.")]
RequireTests = Annotated[bool, Input("Check: a change to source in the scope needs a change to a test.")]
BlockCommand = Annotated[
    str | None, Input("Check: this command may not be run, such as 'git push --force'.", "CMD", once=True)
]
RequireFile = Annotated[str | None, Input("Check: this file must exist.", "PATH", once=True)]
MaxLines = Annotated[
    Annotated[int, Field(gt=0)] | None, Input("Check: no file in the scope may grow past this.", "N")
]
NoSecrets = Annotated[bool, Input("Check: no added text may hold a secret.")]
NoNewDependency = Annotated[bool, Input("Check: no manifest in the scope may gain a dependency.")]
ForbidImport = Annotated[
    str | None,
    Input(
        "Check: the scope may gain no import of these files, or of this outside module.", "GLOB", once=True
    ),
]
Bad = Annotated[
    list[str] | None, Input("An example that the check must stop: text, a path or a command.", "TEXT")
]
Good = Annotated[list[str] | None, Input("An example that the check must let through.", "TEXT")]

_KINDS: tuple[CheckKind, ...] = get_args(CheckKind)


def _check(arguments: Mapping[str, Any]) -> RuleCheck | None:
    """The check among an operation's arguments, each of which is named after its kind."""
    given = [(kind, value) for kind in _KINDS if (value := arguments[kind.replace("-", "_")])]
    only_in = arguments["only_in"]
    if len(given) > 1:
        message = f"A rule has one check, and this has {some([f'--{kind}' for kind, _ in given])}."
        raise Refusal.of("bad-input", message, "Make one rule for each.")
    if only_in and not arguments["forbid"]:
        raise Refusal.of(
            "bad-input", "--only-in narrows --forbid, which is not given.", "Add --forbid, or drop it."
        )
    for kind, value in given:
        check: RuleCheck = {"kind": kind} if value is True else {"kind": kind, "value": str(value)}
        return {**check, "only_in": only_in} if only_in else check
    return None


def require_own_words(store: Store, *texts: str) -> None:
    from sia.memory.documents import staging

    staging.require_own_words(store, texts)


def _active(store: Store) -> list[Rule]:
    """A damaged policy must not stop a correction from being recorded."""
    return [rule for rule in book.learned(store) if rule["status"] == "active"]


def _from_root(context: Context, root: str, scope: str) -> str:
    """A scope starts at the root, unless it says that it starts here."""
    here = paths.starts_here(scope) and paths.resolve(root, context.cwd)
    return scopes.require(root, f"{here}/{scope}") if here else scope


def _reported(store: Store, rule_id: str) -> RecordedRule:
    rule = book.find(store, rule_id)
    if rule["status"] != "active":
        return {**rule, "findings": []}
    files = cache(lambda: listing(store.root))
    advice = [*corrections.contradictions(store.root, rule, _active(store)), *corrections.unenforced(rule)]
    advice += corrections.lookalikes(store.root, rule, _active(store))
    advice += layers.unmatched(store.root, rule, files)
    if kind_of(rule) not in (None, "require-file") and rule["scope"] not in scopes.EVERYTHING:
        advice += corrections.empty_scopes(store.root, [rule], files())
    return {**rule, "findings": advice}


def _correction(root: str, event: Event, new: Rule, active: list[Rule]) -> tuple[str, list[Record]]:
    """The correction with its rule, or as a repeat of the rule that already holds it, and that rule's id."""
    known = corrections.repeated(root, new, active)
    records: list[Record] = [{"type": "event.recorded", "event": event}]
    if known is None or known["origin"] == "unmerged":  # this branch may be the only one that is ever merged
        records.append({"type": "rule.added", "rule": corrections.as_record(known or new)})
    if known:
        records.append(corrections.reinforcement(known, new))
        corrections.require_proof(root, book.reinforced(known, corrections.reinforcement(known, new)))
    return (known or new)["id"], records


def _learn_anywhere(folder: str, event: Event, new: Rule) -> RecordedRule:
    """A personal rule needs no project."""

    def held() -> dict[str, Rule]:
        return book.fold(read_shelf(book.personal_log()), "user")

    active = [rule for rule in held().values() if rule["status"] == "active"]
    rule_id, records = _correction(folder, event, new, active)
    append_to_shelf(book.personal_log(), folder, records)
    rule = held()[rule_id]
    return {
        **rule,
        "findings": [*corrections.contradictions(folder, rule, active), *corrections.unenforced(rule)],
    }


@command(
    "rule learn",
    prints=show_rule,
    tool=Tool(
        is_listed=True,
        rare=(
            "bad",
            "forbid_import",
            "good",
            "max_lines",
            "no_new_dependency",
            "no_secrets",
            "only_in",
            "personal",
            "require_file",
        ),
    ),
)
def learn(
    context: Context,
    text: Text,
    user_quote: Annotated[str, Input("The user's own words. Secrets in them are redacted.", "TEXT")],
    scope: Annotated[str, _SCOPE] = "**",
    severity: Annotated[Severity, _SEVERITY] = "low",
    error_class: Annotated[str, _CLASS] = DEFAULT_CLASS,
    forbid: Forbid = None,
    only_in: OnlyIn = None,
    never_touch: NeverTouch = False,
    never_read: NeverRead = False,
    require_review: RequireReview = False,
    require_tests: RequireTests = False,
    block_command: BlockCommand = None,
    require_file: RequireFile = None,
    max_lines: MaxLines = None,
    no_secrets: NoSecrets = False,
    no_new_dependency: NoNewDependency = False,
    forbid_import: ForbidImport = None,
    bad: Bad = None,
    good: Good = None,
    personal: Annotated[bool, Input("Keep it for you alone, in every project, and never commit it.")] = False,
) -> RecordedRule:
    """Turn a user's correction into a rule.

    With a check it is enforced; without one it is only shown. The same words or check again strengthen the one rule.
    The scope is `**` and the severity low, unless they are given.
    """
    check = _check(locals())
    event = scrub(outcomes.new_event(True, "user-correction", user_quote, severity, error_class))
    examples: Examples = {"bad": bad or [], "good": good or []}
    origin = corrections.Origin(event["id"], event["context"])
    if personal and not layout.find_root(folder := layout.require_folder(context.start)):
        return _learn_anywhere(
            folder,
            event,
            corrections.draft(folder, text, scope, severity, error_class, origin, check, examples),
        )
    with Session(context) as store, store.lock:
        require_own_words(store, text, user_quote)
        scope = _from_root(context, store.root, scope)
        new = corrections.draft(store.root, text, scope, severity, error_class, origin, check, examples)
        peers = [rule for rule in _active(store) if (rule["origin"] == "user") == personal]
        rule_id, records = _correction(store.root, event, new, peers)
        book.append(store, *records, for_user=personal)
        context.notify(lifecycle.refresh_rules(store))
        return _reported(store, rule_id)


@command("rule add", prints=show_rule)
def add(
    context: Context,
    text: Text,
    scope: Annotated[str, _SCOPE],
    severity: Annotated[Severity, _SEVERITY],
    error_class: Annotated[str, _CLASS],
    source_event: Annotated[
        str, Input("The event, from `record` or `capture`, that shows why it is needed.", "ID")
    ],
    forbid: Forbid = None,
    only_in: OnlyIn = None,
    never_touch: NeverTouch = False,
    never_read: NeverRead = False,
    require_review: RequireReview = False,
    require_tests: RequireTests = False,
    block_command: BlockCommand = None,
    require_file: RequireFile = None,
    max_lines: MaxLines = None,
    no_secrets: NoSecrets = False,
    no_new_dependency: NoNewDependency = False,
    forbid_import: ForbidImport = None,
    bad: Bad = None,
    good: Good = None,
) -> RecordedRule:
    """Add a rule for an event that is already recorded."""
    check = _check(locals())
    with Session(context) as store, store.lock:
        event = next((each for each in outcomes.recorded_events(store) if each["id"] == source_event), None)
        if event is None:
            fix = "Record what happened with `sia capture` and use the id that it prints, or use `sia rule learn`."
            raise Refusal.of("unknown-event", f"There is no event {source_event!r}.", fix)
        require_own_words(store, text, event["context"])
        examples: Examples = {"bad": bad or [], "good": good or []}
        new = corrections.draft(
            store.root,
            text,
            _from_root(context, store.root, scope),
            severity,
            error_class,
            corrections.Origin(event["id"], event["context"]),
            check,
            examples,
        )
        book.append(store, {"type": "rule.added", "rule": corrections.as_record(new)}, for_user=False)
        context.notify(lifecycle.refresh_rules(store))
        return _reported(store, new["id"])


@command("rule list", prints=show_list, tool=Tool(is_listed=True, only_reads=True))
def list_rules(
    context: Context,
    everything: Annotated[
        bool, Input("Also retired rules, and those that every project starts with.", flag="--all")
    ] = False,
) -> list[Rule]:
    """List the active rules, and whether each is enforced or only shown."""
    with Session(context) as store:
        return (
            book.everything(store)
            if everything
            else [rule for rule in book.compiled(store)["rules"] if rule["origin"] != "starter"]
        )


def as_override(record: RuleOverridden) -> Override:
    return {
        "rule": record["id"],
        "reason": record["reason"],
        "scope": record["scope"],
        "command": record["command"],
        "granted_at": record["at"],
        "expires_at": record["expires_at"],
    }


@command("rule show", prints=show_rule, tool=Tool(only_reads=True))
def show(context: Context, wanted: RuleId) -> RuleHistory:
    """Show where a rule came from, how often it has fired, and its overrides."""
    with Session(context) as store:
        rule, fired = _reported(store, wanted), outcomes.firing_times(store).get(wanted, [])
        records: list[Record] = [
            *store.log.of_type("rule.reinforced"),
            *read_shelf(book.clone_log(store)),
            *read_shelf(book.personal_log()),
        ]
        repeats = {
            each["event"]: each["quote"]
            for each in records
            if each["type"] == "rule.reinforced" and each["id"] == wanted
        }
        return {
            **rule,
            "quotes": [rule["evidence"], *repeats.values()] if rule["source_event"] else [],
            "fired": len(fired),
            "last_fired": fired[-1] if fired else None,
            "overrides": [as_override(each) for each in book.overrides(store) if each["id"] == wanted],
        }


@command("rule retire", prints=show_rule)
def retire(
    context: Context, rule_id: RuleId, reason: Annotated[str, Input("Why it no longer holds.", "TEXT")]
) -> Rule:
    """End a rule. It stays in the log, with the reason."""
    with Session(context) as store, store.lock:
        rule = book.find(store, rule_id)
        if rule["origin"] in ("policy", "starter"):
            name = rule["check"].get("value") if rule["check"] else None
            is_listed = rule["evidence"].startswith(layout.POLICY_PATH)
            fix = (
                "Remove that line instead."
                if is_listed
                else f"List {name} under turn_off in {layout.POLICY_PATH}."
            )
            raise Refusal.of("bad-input", f"Rule {rule_id} comes from {rule['evidence']}.", fix)
        if rule["status"] == "retired":
            raise Refusal.of("bad-input", f"Rule {rule_id} is already retired.", "sia rule list")
        book.append(
            store,
            {
                "type": "rule.retired",
                "id": rule_id,
                "reason": reason,
                "by_person": person.acting(store, f"retire {rule_id}") is not None,
            },
            for_user=rule["origin"] == "user",
        )
        context.notify(lifecycle.refresh_rules(store))
        return book.find(store, rule_id)
