"""The text of a skill's files: SKILL.md with the rules for its paths, and references/ for the rest of a long body."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count, pairwise

from sia.base.fences import code_lines
from sia.base.lazy_pattern import lazy_pattern
from sia.rules import book, instructions, policy, scopes
from sia.rules.instructions import MARKERS
from sia.rules.rule_types import Rule
from sia.store.records import Citation
from sia.store.store import Store
from sia.workflow.skills.drafts import Draft

# With its quotes and rules, SKILL.md then stays near the 500 lines and 5,000 tokens that Agent Skills advises.
MAX_LINES, MAX_BYTES = 400, 14_000
INDEX = "## Further sections\n\nRead each when the work calls for it.\n\n"
_HEADING = lazy_pattern(r"(#{1,6})[ \t]+(\S.*)")


def is_long(body: str) -> bool:
    return body.count("\n") >= MAX_LINES or len(body.encode()) > MAX_BYTES


def _cuts(lines: list[str]) -> dict[int, str]:
    """The line and title of each heading of the top level that has several. A lone one above is the title."""
    code = code_lines(lines)
    found = {at: match for at, line in enumerate(lines) if at not in code and (match := _HEADING.match(line))}
    levels = Counter(len(match[1]) for match in found.values())
    level = min((level for level, times in levels.items() if times > 1), default=6)
    return {
        at: re.sub(r"\s+#+$", "", match[2].strip()) for at, match in found.items() if len(match[1]) <= level
    }


def _file_name(title: str, taken: dict[str, str]) -> str:
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].strip("-") or "section"
    names = (f"references/{stem}{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    return next(name for name in names if name not in taken)


def split_body(body: str) -> tuple[str, dict[str, str]]:
    """What stays in SKILL.md, with links to the rest, and the text of each reference by its path."""
    lines = body.split("\n")
    cuts = _cuts(lines) if is_long(body) else {}
    if not cuts:
        return body, {}
    first = max((at for at in cuts if not is_long("\n".join(lines[:at]))), default=min(cuts))
    references: dict[str, str] = {}
    links = []
    for start, end in pairwise([*(at for at in cuts if at >= first), len(lines)]):
        name = _file_name(cuts[start], references)
        references[name] = "\n".join(lines[start:end]).rstrip() + "\n"
        label = re.sub(r"([\[\]\\])", r"\\\1", cuts[start])
        links.append(f"- [{label}]({name})")
    index = INDEX + "\n".join(links)
    return ("\n".join(lines[:first]).rstrip() + "\n\n" + index).lstrip("\n"), references


PAGE = "SKILL.md"


def committed_rules(store: Store) -> list[Rule]:
    """Skills are committed, so personal and unmerged rules stay out. So do the starter's blocked commands."""
    found = [*book.recorded(store), *policy.rules(store.root, book.policy_source(store))]
    return [rule for rule in found if rule["status"] == "active" and rule["origin"] != "starter"]


def rules_block(store: Store, rules: Sequence[Rule], paths: Sequence[str]) -> str:
    matcher = scopes.Scopes(store.root)
    targets = [
        scopes.Target(path.rstrip("/"), is_glob=True, is_folder=path.endswith("/"))
        for given in paths
        if (path := scopes.normal(store.root, given))
    ]
    matching = [
        rule
        for rule in rules
        if (scope := scopes.normal(store.root, rule["scope"]))
        if any(matcher.meets(scope, target) for target in targets)
    ]
    return instructions.render(matching, instructions.budget(store))[0]


def with_rules(page: str, block: str) -> str:
    """`page` with `block` between its markers. One that has no markers is left as it is."""
    before, start, rest = page.rpartition(f"\n{MARKERS.start}\n")
    _, end, after = f"\n{rest}".partition(f"\n{MARKERS.end}")
    return before + start + block + MARKERS.end + after if start and end else page


def _scalar(text: str) -> str:
    """A JSON string is valid YAML. Some readers end the front matter at any `---`, even inside quotes."""
    return json.dumps(text, ensure_ascii=False).replace("---", "--\\u002d")


def inline(text: str) -> str:
    return " ".join(text.split()).replace("<!--", "<\\!--")


def cited(citation: Citation) -> str:
    place = ", ".join(filter(None, [citation.get("id"), citation["source"]]))
    return inline(f'{place}: "{citation["quote"]}"')


def _grounds(draft: Draft) -> list[str]:
    if "pack" in draft:
        return [
            f"This skill comes from the pack {draft['pack']}. Where the user says otherwise, follow them."
        ]
    return ["## Requirements served", "\n".join(f"- {cited(each)}" for each in draft["requirements"])]


def render(draft: Draft, block: str) -> dict[str, str]:
    """Each file's text, by its path within the skill's folder."""
    body, references = split_body(draft["body"])
    name = draft["name"]
    # Bare, YAML would read a name such as `no` or `2024` as something other than text.
    is_plain = name[0].isalpha() and name not in ("no", "yes", "on", "off", "true", "false", "null")
    parts = [
        f"---\nname: {name if is_plain else _scalar(name)}\ndescription: {_scalar(draft['description'])}\n---",
        body,
        *_grounds(draft),
        "Applies to: " + ", ".join(f"`{inline(path)}`" for path in draft["paths"]),
        f"{MARKERS.start}\n{block}{MARKERS.end}\n",
    ]
    return {PAGE: "\n\n".join(parts), **references}
