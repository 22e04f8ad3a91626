"""Results about rules in words, for a terminal."""

from sia.base.findings import count, some
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.project.results import GitHooks, Proposals, RuleHistory, RuleTest, Sync
from sia.rules import learning
from sia.rules.shapes import Convergence, Preflight, Rule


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
    rows += [("check", learning.flags(rule["check"]))] if rule["check"] else []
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


def show_preflight(verdict: Preflight) -> Lines:
    broken = {each["rule"] for each in verdict["findings"]}
    others = [rule for rule in verdict["relevant_rules"] if rule["id"] not in broken]
    yield from table_of([(rule["id"], rule["severity"], rule["text"]) for rule in others])
    yield from findings_of(verdict["findings"])
    yield from (styled(f"Not seen: {note}", "dim") for note in verdict["unseen"])
    if waiting := [name for name in verdict["unacknowledged_gates"] if name not in broken]:
        yield styled("Read those rules, then add: " + " ".join(f"--acknowledge {name}" for name in waiting))
    yield styled("Clear.", "bold green") if verdict["clear"] else styled("Blocked.", "bold red")


def show_test(report: RuleTest) -> Lines:
    for rule in report["rules"]:
        note = count(rule["examples"], "example") if rule["enforced"] else "shown only"
        yield styled(f"{rule['id']}  {rule['text']}").append(f"  ({note})", "dim")
        yield from table_of(
            [
                ("would have hit", each["commit"], each["subject"], some(each["paths"], 3))
                for each in rule["would_have_hit"]
            ]
        )
    yield from findings_of(report["findings"])
    tried = f"Tried {count(len(report['rules']), 'rule')} on their examples and {count(report['commits'], 'commit')}."
    yield styled(tried, "bold green" if report["ok"] else "bold red")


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


def show_hooks(report: GitHooks) -> Lines:
    yield from table_of([(each["status"], each["path"]) for each in report["hooks"]])
