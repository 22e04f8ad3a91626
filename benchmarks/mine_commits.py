"""Mine tasks for fitting the ranker from the git histories that histories.txt lists.

A task is a commit that changed one source file, and its query is the message. The corpus is the repository at one
earlier commit, so it has neither the fix nor any word about it. Nothing in a repository is built or run.
"""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mine_releases import CHORE, CODE, NOT_SOURCE, output
from search_quality import Task, folder_of

TASKS, TASKS_A_FILE = 80, 12
_TRAILER = r"(?im)^(?:[\w-]+-(?:by|id|url)|refs?|pr-url|closes|fixes|resolves)\b:? .{0,90}$|^\* .*|^-{5,}$"
# "fix(parser):" names the folder, which a person with a task seldom does.
_LABEL = r"^(?:\[[^\]]*\] *|[\w/. -]{1,24}(?:\([^)]*\))?!?: +)+"
_NUMBER = r"(?i)\(?(?:(?:fix(?:es|ed)?|closes?|refs?) )?(?:#|gh-)\d+\)?"
_NO_TASK = (
    r"(?i)\b(?:merge|lint\w*|flake8?|pep ?8|style|format(?:ting)?|comments?|docstrings?|unused|wip|review)\b"
)


def query_of(message: str) -> str:
    subject, _, body = message.strip().partition("\n")
    if CHORE.search(subject) or re.search(_NO_TASK, subject):
        return ""
    subject = re.sub(_NUMBER, "", re.sub(_LABEL, "", subject)).strip()
    body = re.sub(_NUMBER, "", re.sub(_TRAILER, "", body)).strip()
    return f"{subject}\n{body}".strip() if len(subject.split()) >= 4 else ""


def cloned(name: str, clones: Path) -> Path:
    if not (clone := clones / name.replace("/", "+")).exists():
        output("git", "clone", "--quiet", "--bare", f"https://github.com/{name}", str(clone))
    return clone


def check_out(name: str, commit: str, clone: Path, repos: Path) -> None:
    if not (folder := folder_of(name, commit, repos)).exists():
        output("git", "clone", "--quiet", "--shared", "--no-checkout", str(clone), str(folder))
        output("git", "checkout", "--quiet", "--detach", commit, cwd=folder)


def only_source(changed: Sequence[str]) -> str:
    """The one source file among these, or nothing."""
    sources = [path for path in changed if CODE.search(path) and not NOT_SOURCE.search(path)]
    return sources[0] if len(sources) == 1 else ""


def fixes(clone: Path, base: str, last: str) -> Iterator[tuple[str, str, str]]:
    """Each commit's id, query and file."""
    present = set(output("git", "ls-tree", "-r", "--name-only", base, cwd=clone).splitlines())
    shape = ("--no-merges", "--no-renames", "--name-only", "--format=%x01%H%x00%B%x00")
    log = output("git", "log", *shape, "--ancestry-path", f"{base}..{last}", cwd=clone)
    for entry in log.split("\x01")[1:]:
        sha, message, names = entry.split("\0")
        if (path := only_source(names.split())) in present and (query := query_of(message)):
            yield sha, query, path


def mine(name: str, base: str, last: str, clones: Path, repos: Path) -> list[Task]:
    clone = cloned(name, clones)
    check_out(name, base, clone, repos)
    tasks: dict[str, Task] = {}
    # The longest messages are the most like an issue.
    for sha, query, path in sorted(fixes(clone, base, last), key=lambda each: -len(each[1])):
        if len(tasks) < TASKS and sum(each["gold"] == [path] for each in tasks.values()) < TASKS_A_FILE:
            task = {"id": f"{name}@{sha[:10]}", "package": name, "version": base, "query": query}
            tasks.setdefault(query.partition("\n")[0], {**task, "gold": [path]})
    print(f"{name}: {len(tasks)} tasks", flush=True)
    return list(tasks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the file of tasks to write")
    parser.add_argument("--clones", type=Path, required=True, help="where each is cloned, as owner+name")
    parser.add_argument("--repos", type=Path, required=True, help="where each corpus is checked out")
    given = parser.parse_args()
    listed = Path(__file__).with_name("histories.txt").read_text().splitlines()
    with given.out.open("w", encoding="utf-8") as out:
        for name, base, last in (line.split() for line in listed if not line.startswith("#")):
            tasks = mine(name, base, last, given.clones.resolve(), given.repos.resolve())
            out.writelines(json.dumps(task) + "\n" for task in tasks)


if __name__ == "__main__":
    main()
