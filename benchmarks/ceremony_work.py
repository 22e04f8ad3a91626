"""The work that the ceremony benchmark does in click: a feature of three requirements, and a quick fix."""

from pathlib import Path

from projects import write

NAME = "duration-type"
PURPOSE = "Authors of commands parse timeouts such as 90s or 5m by hand. They want a parameter type for them."
# Each requirement, its task, and its test.
PARTS = [
    (
        "`click.Duration` must convert a whole number followed by s, m or h to seconds.",
        "Add the `Duration` parameter type",
        'assert click.Duration().convert("5m", None, None) == 300',
    ),
    (
        "A value that is not a duration must fail with a usage error that shows the value.",
        "Fail on a value that is no duration",
        'with pytest.raises(click.BadParameter, match="soon"):\n'
        '        click.Duration().convert("soon", None, None)',
    ),
    (
        "Help must show the option's metavar as N[s|m|h].",
        "Show the units in help",
        'assert click.Duration().get_metavar(None, None) == "N[s|m|h]"',
    ),
]
_TYPE = """

class Duration(ParamType[int]):
    name = "duration"

    def get_metavar(self, param, ctx):
        return "N[s|m|h]"

    def convert(self, value, param, ctx):
        unit = {"s": 1, "m": 60, "h": 3600}.get(value[-1:])
        if unit is None or not value[:-1].isdecimal():
            self.fail(f"{value!r} is not a duration.", param, ctx)
        return int(value[:-1]) * unit
"""
SPEC = f"# Spec: durations\n\n{PURPOSE}\n\n## Requirements\n\n" + "".join(
    f"- FR-{n:03}: {part[0]}\n" for n, part in enumerate(PARTS, 1)
)
PLAN = "# Plan: durations\n\n" + "".join(
    f"- [ ] T{n:03} {part[1]}\n  - Requirements: FR-{n:03}\n  - Modify: `src/click/types.py`"
    + (", `src/click/__init__.py`\n  - Create: `tests/test_duration.py`\n" if n == 1 else "\n")
    for n, part in enumerate(PARTS, 1)
)
FIX_NAME, FIX_INTENT = "short-help", "Short help should end at a question mark, as it does at a full stop"


def _append(root: Path, name: str, more: str) -> None:
    write(root, name, (root / name).read_text(encoding="utf-8") + more)


def build_feature(root: Path) -> None:
    _append(root, "src/click/types.py", _TYPE)
    _append(root, "src/click/__init__.py", "\n\nfrom .types import Duration as Duration  # noqa: E402\n")
    tests = "".join(f"\n\ndef test_fr_{n:03}():\n    {part[2]}\n" for n, part in enumerate(PARTS, 1))
    write(root, "tests/test_duration.py", f"import pytest\n\nimport click\n{tests}")


def build_fix(root: Path) -> None:
    source = (root / "src/click/utils.py").read_text(encoding="utf-8")
    write(root, "src/click/utils.py", source.replace('if word[-1] == ".":', 'if word[-1] in ".?":'))
    check = 'click.Command("go", help="Ready? Then go.").get_short_help_str() == "Ready?"'
    write(root, "tests/test_short_help.py", f"import click\n\n\ndef test_question():\n    assert {check}\n")
