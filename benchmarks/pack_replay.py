"""How often a ready-made pack would have refused a real commit.

    python benchmarks/pack_replay.py PACK REPOSITORY... [--commits N]

Each repository is a clone, which may be bare. Every hit is printed, to be read.
"""

import argparse
import tempfile

from sia.base import git
from sia.base.paths import real
from sia.extras.workspaces import pack_contents
from sia.rules import diffs
from sia.rules.engine import Engine


def replay(pack: str, repository: str, most: int) -> tuple[int, int]:
    """The commits that touch the pack's files, and how many of them it refuses."""
    with tempfile.TemporaryDirectory() as scratch:
        root = real(scratch)
        git.output(root, "clone", "--quiet", "--shared", "--no-checkout", real(repository), ".")
        rules = pack_contents.contents_of(root, pack_contents.fetch({}, f"builtin:{pack}", root).files).rules
        rules = [rule for rule in rules if rule["scope"] != "**"]
        scopes = {rule["id"]: rule["scope"] for rule in rules}
        engine = Engine(root, {"rules": rules, "scopes": scopes, "needles": {}, "overrides": []})
        log = ("log", f"-{most}", "--no-merges", "--no-renames", "--name-only", "--format=%x01%h %s")
        judged = refused = 0
        for entry in (git.line(root, *log) or "").split("\1")[1:]:
            head, *names = filter(None, entry.split("\n"))
            commit = head.partition(" ")[0]
            if paths := [name for name in names if any(engine.covers(rule, name) for rule in rules)]:
                before, after = (diffs.in_git(root, each, paths) for each in (f"{commit}^", commit))
                hits = engine.on_edits(diffs.between(paths, before, after))
                judged, refused = judged + 1, refused + bool(hits)
                for each in hits[:3]:
                    print(f"  {head[:50]} | line {each['line']} of {each['message'][:170]}")
        return judged, refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack")
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=300)
    given = parser.parse_args()
    for repository in given.repositories:
        judged, refused = replay(given.pack, repository, given.commits)
        print(f"{given.pack} {repository}: {refused} of {judged} commits refused", flush=True)


if __name__ == "__main__":
    main()
