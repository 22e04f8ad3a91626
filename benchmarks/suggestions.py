"""How many of a plan's own citations `sia trace suggest` finds again once they are hidden.

Give it a folder with one folder for each spec and its plan, at any depth. A plan that cites nothing is passed over.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from sia.changes import evidence
from sia.changes.documents import reader
from sia.changes.evidence import Evidence
from sia.workflow import link_suggestions

_CITATION = (
    r"(?i)\b(?:requirements?|reqs?|要件)[*_]* ?[:：].*|_requirements?\b.*|\b(?:N?FR|CR|REQ|R)-?\d[\d.]*[a-z]?"
)
Links = set[tuple[str, str]]


def _evidence(name: str, content: str) -> Evidence:
    return Evidence(name, content, reader.read(content))


def pairs(folder: Path) -> Iterator[tuple[str, Evidence, Evidence]]:
    for each in sorted({path.parent for path in folder.rglob("*.md")}):
        files = [_evidence(path.name, path.read_text("utf-8")) for path in sorted(each.glob("*.md"))]
        spec = max(files, key=lambda file: len(file.document["requirements"]))
        if others := [file for file in files if file is not spec]:
            yield (
                str(each.relative_to(folder)),
                spec,
                max(others, key=lambda file: len(file.document["tasks"])),
            )


def cited(spec: Evidence, plan: Evidence) -> Links:
    found = evidence.citations(evidence.tasks([plan]), evidence.requirements([spec]))
    return {(name, task["id"]) for name, tasks in found.items() for task in tasks}


def suggested(spec: Evidence, plan: Evidence) -> Links:
    wanted = evidence.requirement_texts([spec])
    ranking = link_suggestions.Ranking(wanted, link_suggestions.task_texts([plan]))
    return {(name, each.name) for name in wanted for each in ranking.best(name, link_suggestions.TASK_FLOOR)}


def _row(name: str, right: int, made: int, links: int, helped: int, requirements: int) -> str:
    shares = ((right, made), (right, links), (helped, requirements))
    return f"{name:28}" + "".join(
        f"{f'{part}/{whole} {part / (whole or 1):4.0%}':>16}" for part, whole in shares
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = []
    print(f"{'':28}{'precision':>16}{'recall':>16}{'given a task':>16}")
    for name, spec, plan in pairs(parser.parse_args().folder):
        hidden = _evidence(plan.path, re.sub(_CITATION, "", plan.content))
        # A task that happens to say a requirement's name is linked by words that cannot be hidden.
        visible = cited(spec, hidden)
        if truth := cited(spec, plan) - visible:
            made = suggested(spec, hidden) - visible
            helped, requirements = ({each for each, _ in links} for links in (made & truth, truth))
            rows.append((len(made & truth), len(made), len(truth), len(helped), len(requirements)))
            print(_row(name, *rows[-1]))
    print(_row("all", *map(sum, zip(*rows, strict=True))) if rows else "No plan cites a requirement.")


if __name__ == "__main__":
    main()
