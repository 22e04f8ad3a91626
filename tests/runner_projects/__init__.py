"""One tiny project for each test runner, and what SIA must read from a run of it.

In each, a test ends the process with exit code 0 when `DIE` is set. `NOTE` is a file to which two tests add a word,
which shows what really ran.
"""

import shlex
import sys

from runner_projects.common import TOOLS
from runner_projects.compiled import CARGO, GO, NEXTEST
from runner_projects.jvm import GRADLE, MAVEN_4, MAVEN_5
from runner_projects.scripted import BATS, JEST, MOCHA, NODE, PHPUNIT, PYTEST, UNITTEST, VITEST

NODE_22 = TOOLS / "node" / "bin"


def through(program, command, project, files=()):
    return project._replace(
        needs=(*project.needs, program), command=command, files=project.files | dict(files)
    )


PROJECTS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "jest": JEST,
    "vitest": VITEST,
    "node": NODE,
    "mocha": MOCHA,
    "go": GO,
    "cargo": CARGO,
    "nextest": NEXTEST,
    "maven-junit4": MAVEN_4,
    "maven-junit5": MAVEN_5,
    "gradle": GRADLE,
    "phpunit": PHPUNIT,
    "bats": BATS,
    "node-22": through(str(NODE_22), f'PATH={NODE_22}:"$PATH" npm test --workspaces', NODE),
    "pnpm": through(
        "pnpm", "node_modules/.bin/pnpm --recursive test", MOCHA, {"pnpm-workspace.yaml": "packages: [web]"}
    ),
    "yarn": through("yarn", "node_modules/.bin/yarn workspace web test", NODE),
    "make": through("make", "make test", PYTEST, {"Makefile": f"test:\n\t{PYTEST.command}\n"}),
    "uv": through("uv", f"VIRTUAL_ENV={shlex.quote(sys.prefix)} uv run --offline pytest", PYTEST),
}
