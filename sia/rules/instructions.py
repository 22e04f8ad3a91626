"""The rules where agents read them: a marked region of AGENTS.md, and of nested ones in a monorepo."""

import os
from collections.abc import Iterator, Sequence

from sia.base import globs, paths, regions
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count, warning
from sia.base.hashes import digest
from sia.base.shapes import Finding
from sia.base.text import shorten
from sia.rules import book, policy, scopes
from sia.rules.shapes import Rule
from sia.store import layout
from sia.store.store import Store

FILE = "AGENTS.md"
MARKERS = regions.Markers("<!-- sia:rules:start -->", "<!-- sia:rules:end -->")
DEFAULT_BYTES = 4000
_SEAL = "<!-- Written by `sia rule sync`; change the rules, not this text. {} -->\n"


def _line(rule: Rule) -> str:
    notes = (
        [f"`{rule['scope']}`"]
        if rule["scope"] not in scopes.EVERYTHING and rule["scope"] not in rule["text"]
        else []
    )
    notes += ["enforced"] if rule["enforced"] else []
    words = shorten(rule["text"], 400) + (f" ({', '.join(notes)})" if notes else "")
    return "- " + words.replace("<!--", "<\\!--") + "\n"


def render(rules: Sequence[Rule], budget: int) -> tuple[str, int]:
    """The region's text, with its markers within `budget` bytes, and how many rules did not fit."""
    ordered = book.hard_first(rule for rule in rules if rule["origin"] != "starter")
    at = sum(rule["enforced"] for rule in ordered)
    lines = list(
        map(_line, [*ordered[:at], *(rule for rule in rules if rule["origin"] == "starter"), *ordered[at:]])
    )
    heading, rest = "## Rules\n\n", "- And {}: run `sia rule list`.\n"
    room = (
        budget
        - len("\n".join(MARKERS))
        - 1
        - len(_SEAL.format("0" * 8) + heading + rest.format("99999 more rules"))
    )
    kept = 0
    while kept < len(lines) and (room := room - len(lines[kept].encode())) >= 0:
        kept += 1
    omitted = len(lines) - kept
    text = heading + (
        "".join(lines[:kept]) + (rest.format(count(omitted, "more rule")) if omitted else "") or "None yet.\n"
    )
    return _SEAL.format(digest(text, 8)) + text, omitted


def is_edited(body: str) -> bool:
    seal, _, text = body.partition("\n")
    return bool(body.strip()) and seal + "\n" != _SEAL.format(digest(text, 8))


def _nested(store: Store, listing: Sequence[str]) -> list[str]:
    """Folders with an AGENTS.md of their own, deepest first, leaving out other SIA projects."""
    found = [path.removesuffix(FILE) for path in listing if path.endswith("/" + FILE)]
    own = [each for each in found if layout.find_root(os.path.join(store.root, each)) == store.root]
    return sorted(
        (each for each in own if not os.path.islink(os.path.join(store.root, each, FILE))),
        key=len,
        reverse=True,
    )


def placed(store: Store, listing: Sequence[str]) -> dict[str, list[Rule]]:
    """Each committed rule, in the deepest file that covers its scope. Personal and unmerged rules stay out."""
    rules = [rule for rule in book.recorded(store) if rule["status"] == "active"]
    folders = [*_nested(store, listing), ""]
    found: dict[str, list[Rule]] = {folder + FILE: [] for folder in reversed(folders)}
    for rule in [*rules, *policy.rules(store.root, book.policy_source(store))]:
        scope = scopes.normal(store.root, rule["scope"]) or ""
        fixed = globs.literal_prefix(scope) if globs.is_glob(scope) else scope + "/"
        # An agent reads a nested file only once it works there, which is too late for "never touch this".
        is_fence = rule["check"] and rule["check"]["kind"] == "never-touch"
        found[
            ("" if is_fence else next(folder for folder in folders if fixed.startswith(folder))) + FILE
        ].append(rule)
    return found


def host(store: Store, name: str) -> regions.Host:
    return regions.Host(os.path.join(store.root, paths.within(store.root, name)), name, MARKERS)


def budget(store: Store) -> int:
    return store.config.get("rule_bytes", DEFAULT_BYTES)


def drift(store: Store, listing: Sequence[str]) -> Iterator[Finding]:
    """Silent until the first sync, since a project need not keep its rules in AGENTS.md."""
    try:
        wanted = placed(store, listing)
        bodies = {name: host(store, name).body for name in wanted}
    except Refusal as refusal:
        yield from as_warnings(each for each in refusal.findings if each["code"] == "region-damaged")
        return
    for name, rules in wanted.items() if any(body is not None for body in bodies.values()) else ():
        body = bodies[name]
        if body != render(rules, budget(store))[0] and (rules or body is not None):
            how = "were edited by hand" if is_edited(body or "") else "are out of date"
            yield warning("rules-drift", f"The rules in {name} {how}.", "sia rule sync", name)
