"""Cargo writes its own lines to stderr, so behind a pipe they can cut into those of a test binary."""

import pytest
from support import Scratch

from sia.proof.runners import cargo
from sia.proof.runners.reported import Files

CLOSING = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
FIRST = f"\nrunning 1 test\ntest adds ... ok\n\n{CLOSING}"
RUNNING = "     Running tests/api.rs (target/debug/deps/api-0a1b)\n"


@pytest.mark.parametrize("cut", [FIRST.index("ok\n"), FIRST.index(". 1 passed"), len(FIRST)])
def test_every_test_keeps_its_file_wherever_the_line_lands(tmp_path, cut):
    project = Scratch(tmp_path, git=False)
    project.write("Cargo.toml", '[package]\nname = "tax"\n')
    project.write("src/lib.rs", "#[test]\nfn adds() {}\n")
    project.write("tests/api.rs", "#[test]\nfn whole() {}\n")
    printed = "     Running unittests src/lib.rs (target/debug/deps/tax-0a1b)\n"
    printed += FIRST[:cut] + RUNNING + FIRST[cut:] + FIRST.replace("adds", "whole")
    found = cargo.read(printed.split("\n"), Files(str(tmp_path), "cargo test", ""))
    assert {each["id"]: each["outcome"] for each in found.tests} == {
        "src/lib.rs::adds": "passed",
        "tests/api.rs::whole": "passed",
    }
