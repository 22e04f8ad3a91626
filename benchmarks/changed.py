"""Whether `sia run --changed` leaves out a test file that an edit breaks, and what share of the files it runs.

    python benchmarks/changed.py FOLDER [EDITS] [SEED]

FOLDER is a scratch clone in which `sia init` has set up the check `test`. Seeded functions are broken one at a
time, with a raise or an early return. The truth is which test files then fail when all are run.
"""

import random
import sys
import tempfile
from pathlib import Path

from sia.code import roles
from sia.code.languages import Languages
from sia.proof import runs, selection
from sia.proof.check_process import execute
from sia.proof.parsed_source import parsed, parts
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.store import Store


def edits(root, paths, chance):
    """Each is a file, a function's name, and the file's text with that function broken."""
    for path in paths:
        language = Languages("").of(path)
        if not path.endswith((".py", ".js", ".ts")) or roles.role(path, True) != roles.SOURCE:
            continue
        source = parsed(language, Path(root, path).read_text())
        for each in source.definitions():
            body = (each.node.child_by_field_name("value") or each.node).child_by_field_name("body")
            if each.kind not in ("function", "method") or not body or "block" not in body.type:
                continue
            code = [one for one in parts(body) if source.text(one)[0] not in "\"'."]
            if code:
                raising = "raise RuntimeError" if path.endswith(".py") else "throw new Error()"
                added = chance.choice([raising, "return"]) + "\n" + " " * code[0].start_point[1]
                at = code[0].start_byte
                yield path, source.text(each.named), source.data[:at] + added.encode() + source.data[at:]


def main(folder, count=20, seed=1):
    root, chance = str(Path(folder).resolve()), random.Random(int(seed))
    store = Store(root)
    store.refresh()
    check = config.checks(store.config)["test"]
    receipt, summary = runs.run(store, "test", check, print)
    print(summary.partition("\n")[0])
    results = store.read_local(f"runs/{receipt['id']}.json")["tests"]
    files = {each["file"] for each in results}
    found = list(edits(root, Tree(store).content, chance))
    shares, failing, missed = [], 0, 0
    for path, name, broken in chance.sample(found, min(int(count), len(found))):
        file = Path(root, path)
        before = file.read_bytes()
        file.write_bytes(broken)
        try:
            chosen, _ = selection.select(Tree(store), "test", check, None)
            picked = files if chosen["scope"] == "all" else files & {each["path"] for each in chosen["tests"]}
            failed = set()
            # Nothing can be missed when everything runs.
            if picked != files:
                with tempfile.TemporaryDirectory() as scratch:
                    limit = 20 + 4 * receipt["seconds"]
                    done = execute(
                        check["command"], root, timeout=limit, output_path=f"{scratch}/out", trial=True
                    )
                new = (each for each in done.tests if each["id"] not in receipt["failed"])
                failed = {each["file"] for each in new if each["outcome"] == "failed" and each["file"]}
        finally:
            file.write_bytes(before)
        shares.append(len(picked) / len(files))
        failing, missed = failing + len(failed), missed + len(failed - picked)
        print(
            f"{path} {name}: {len(picked)} of {len(files)} run, {len(failed)} fail",
            *failed - picked,
            flush=True,
        )
    print(
        f"Test files run: {sum(shares) / len(shares):.0%}. Everything ran for {shares.count(1)} of {len(shares)} edits."
    )
    print(f"Failing test files left out: {missed} of {failing}.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
