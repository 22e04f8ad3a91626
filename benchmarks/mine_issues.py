"""Make tasks for fitting the ranker from the bug reports of Denchmark (Kim, Kim and Lee, MSR 2021).

A task is a report whose fix changed one source file. The corpus is the repository before the earliest of a few months'
fixes. Nothing in a repository is built or run.
"""

import argparse
import html
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mine_commits import check_out, cloned, only_source
from mine_releases import output
from search_quality import Task

DATA_SET = "RosePasta/Denchmark_BRs"
# Each repository, and its folder in the data set.
PROJECTS = {
    "Lightning-AI/pytorch-lightning": "pytorchlightning+pytorch-lightning",
    "OpenNMT/OpenNMT-tf": "opennmt+opennmt-tf",
    "Project-MONAI/MONAI": "project-monai+monai",
    "allenai/allennlp": "allenai+allennlp",
    "awslabs/gluonts": "awslabs+gluon-ts",
    "bentoml/BentoML": "bentoml+bentoml",
    "deepforge-dev/deepforge": "deepforge-dev+deepforge",
    "deepset-ai/haystack": "deepset-ai+haystack",
    "facebookresearch/fairseq": "pytorch+fairseq",
    "horovod/horovod": "horovod+horovod",
    "ludwig-ai/ludwig": "ludwig-ai+ludwig",
    "pyro-ppl/pyro": "pyro-ppl+pyro",
    "pytorch/ignite": "pytorch+ignite",
    "rlworkgroup/garage": "rlworkgroup+garage",
    "tensorflow/addons": "tensorflow+addons",
    "tensorpack/tensorpack": "tensorpack+tensorpack",
}
DAYS, LEAST_TASKS = 200, 3
_MARKUP = (
    (r"\n ", "\n"),
    (r"</?denchmark-code>", "\n```\n"),
    (r"<denchmark-h:\w+>", "## "),
    (r"</?denchmark-[^>]*>", ""),
)


class Fix(NamedTuple):
    at: int
    sha: str
    query: str
    path: str


def fixes(data: Path, project: str, clone: Path) -> Iterator[Fix]:
    listed = output("git", "ls-tree", "--name-only", "HEAD", f"JSonSet/simplejson/{project}/", cwd=data)
    for name in listed.splitlines():
        try:
            report = json.loads(output("git", "show", f"HEAD:{name}", cwd=data))
            sha = report["commit"]["commit_id"]
            shown = output("git", "show", "--no-renames", "--name-only", "--format=%ct", sha, cwd=clone)
        except subprocess.CalledProcessError:
            continue  # A fix on a branch that has since been deleted.
        at, *changed = shown.split()
        words = report["BR"]["BR_text"]
        query = f"{words['BRsummary']}\n{words['BRdescription'] or ''}"
        for pattern, replacement in _MARKUP:
            query = re.sub(pattern, replacement, query)
        if path := only_source(changed):
            yield Fix(int(at), sha, html.unescape(query), path)


def mine(name: str, data: Path, clones: Path, repos: Path) -> Iterator[Task]:
    clone = cloned(name, clones)
    waiting = sorted(fixes(data, PROJECTS[name], clone))
    while waiting:
        first, base = waiting[0], output("git", "rev-parse", f"{waiting[0].sha}^", cwd=clone)[:12]
        present = set(output("git", "ls-tree", "-r", "--name-only", base, cwd=clone).splitlines())
        past = set(output("git", "rev-list", base, cwd=clone).split())
        near = [each for each in waiting if each.at < first.at + DAYS * 86_400 and each.sha not in past]
        taken = [each for each in near if each.path in present]
        if len(taken) < LEAST_TASKS:
            waiting.remove(first)
            continue
        check_out(name, base, clone, repos)
        waiting = [each for each in waiting[1:] if each not in taken]
        for each in taken:
            task = {"id": f"{name}@{each.sha[:10]}", "package": name, "version": base}
            yield {**task, "query": each.query, "gold": [each.path]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the file of tasks to write")
    parser.add_argument("--clones", type=Path, required=True, help="where each is cloned, as owner+name")
    parser.add_argument("--repos", type=Path, required=True, help="where each corpus is checked out")
    given = parser.parse_args()
    clones, repos = given.clones.resolve(), given.repos.resolve()
    data = cloned(DATA_SET, clones)
    tasks = [task for name in PROJECTS for task in mine(name, data, clones, repos)]
    given.out.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")
    print(f"{len(tasks)} tasks")


if __name__ == "__main__":
    main()
