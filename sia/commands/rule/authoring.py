"""`sia rule learn`, `add`, `list`, `show` and `retire`."""

import inspect
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.commands.common.declare import F, Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import book, checks, corrections, outcomes, scopes
from sia.rules.convergence import DEFAULT_CLASS
from sia.rules.corrections import RecordedRule, active_rules, learn_without_project, records_of, with_advice
from sia.rules.rule_types import Rule
from sia.store import layout
from sia.store.log import scrub
from sia.store.records import Examples, RuleCheck, RuleOverridden, Severity
from sia.store.store import Store
from sia.workflow.skills import lifecycle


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

OnlyIn = Annotated[Literal["edits", "replies"] | None, Input("Narrow --forbid to one of the two.")]
Bad = Annotated[
    list[str] | None, Input("An example that the check must stop: text, a path or a command.", "TEXT")
]
Good = Annotated[list[str] | None, Input("An example that the check must let through.", "TEXT")]

_ARGUMENTS = {name.replace("-", "_"): kind for name, kind in checks.KINDS.items()}
# The checks that an agent's short list of tools describes.
_COMMON = ("forbid", "never_touch", "never_read", "require_review", "require_tests", "block_command")


def _flag(name: str, kind: checks.Kind) -> inspect.Parameter:
    is_number = kind.takes == "N"
    shape: Any = Annotated[int, Field(gt=0)] | None if is_number else str | None if kind.takes else bool
    how = Input(f"Check: {kind.help}", kind.takes, once=bool(kind.takes) and not is_number)
    default = None if kind.takes else False
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[shape, how]
    )


def _with_check_flags(function: F) -> F:
    """In place of its `**flags`, the command has a flag for each kind of check. They stand around `--only-in`."""
    own = inspect.signature(function)
    parameters = list(own.parameters.values())[:-1]
    at = list(own.parameters).index("only_in")
    first, *others = (_flag(name, kind) for name, kind in _ARGUMENTS.items())
    parameters[at : at + 1] = [first, parameters[at], *others]
    function.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return function


def _check(flags: Mapping[str, object], only_in: Literal["edits", "replies"] | None) -> RuleCheck | None:
    given = [(kind, value) for kind in checks.KINDS if (value := flags.get(kind.replace("-", "_")))]
    if len(given) > 1:
        message = f"A rule has one check, and this has {some([f'--{kind}' for kind, _ in given])}."
        raise Refusal.of("bad-input", message, "Make one rule for each.")
    if only_in and not flags.get("forbid"):
        raise Refusal.of(
            "bad-input", "--only-in narrows --forbid, which is not given.", "Add --forbid, or drop it."
        )
    for kind, value in given:
        check: RuleCheck = {"kind": kind} if value is True else {"kind": kind, "value": str(value)}
        return {**check, "only_in": only_in} if only_in else check
    return None


def require_own_words(store: Store, *texts: str) -> None:
    from sia.notes.documents import staging

    staging.require_own_words(store, texts)


def _from_root(context: Context, root: str, scope: str) -> str:
    """A scope starts at the root, unless it says that it starts here."""
    here = paths.starts_here(scope) and paths.resolve(root, context.cwd)
    return scopes.require(root, f"{here}/{scope}") if here else scope


@command(
    "rule learn",
    prints=show_rule,
    tool=Tool(
        is_listed=True,
        rare=sorted({"bad", "good", "only_in", "personal", *_ARGUMENTS}.difference(_COMMON)),
    ),
)
@_with_check_flags
def learn(
    context: Context,
    text: Text,
    user_quote: Annotated[str, Input("The user's own words. Secrets in them are redacted.", "TEXT")],
    scope: Annotated[str, _SCOPE] = "**",
    severity: Annotated[Severity, _SEVERITY] = "low",
    error_class: Annotated[str, _CLASS] = DEFAULT_CLASS,
    *,
    only_in: OnlyIn = None,
    bad: Bad = None,
    good: Good = None,
    personal: Annotated[bool, Input("Keep it for you alone, in every project, and never commit it.")] = False,
    **flags: object,
) -> RecordedRule:
    """Turn a user's correction into a rule.

    With a check it is enforced; without one it is only shown. The same words or check again strengthen the one rule.
    The scope is `**` and the severity low, unless they are given.
    """
    check = _check(flags, only_in)
    event = scrub(outcomes.new_event(True, "user-correction", user_quote, severity, error_class))
    examples: Examples = {"bad": bad or [], "good": good or []}
    origin = corrections.Origin(event["id"], event["context"])
    if personal and not layout.find_root(folder := layout.require_folder(context.start)):
        return learn_without_project(
            folder,
            event,
            corrections.draft(folder, text, scope, severity, error_class, origin, check, examples),
        )
    with Session(context) as store, store.lock:
        require_own_words(store, text, user_quote)
        scope = _from_root(context, store.root, scope)
        new = corrections.draft(store.root, text, scope, severity, error_class, origin, check, examples)
        peers = [rule for rule in active_rules(store) if (rule["origin"] == "user") == personal]
        rule_id, records = records_of(store.root, event, new, peers)
        book.append(store, *records, for_user=personal)
        context.notify(lifecycle.refresh_rules(store))
        return with_advice(store, rule_id)


@command("rule add", prints=show_rule)
@_with_check_flags
def add(
    context: Context,
    text: Text,
    scope: Annotated[str, _SCOPE],
    severity: Annotated[Severity, _SEVERITY],
    error_class: Annotated[str, _CLASS],
    source_event: Annotated[
        str, Input("The event, from `record` or `capture`, that shows why it is needed.", "ID")
    ],
    *,
    only_in: OnlyIn = None,
    bad: Bad = None,
    good: Good = None,
    **flags: object,
) -> RecordedRule:
    """Add a rule for an event that is already recorded."""
    check = _check(flags, only_in)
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
        return with_advice(store, new["id"])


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
        rule, fired = with_advice(store, wanted), outcomes.firing_times(store).get(wanted, [])
        return {
            **rule,
            "quotes": [rule["evidence"], *book.repeated_quotes(store, wanted)]
            if rule["source_event"]
            else [],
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
