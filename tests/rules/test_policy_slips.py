"""A slip in the policy is read as meant, or its line is named."""

import pytest

from sia.base.errors import Refusal
from sia.rules import policy


def read(root, key, entry):
    (rule,) = policy.listed(str(root), f"{key}:\n  - {entry}\n")
    return rule["check"].get("value", rule["scope"])


@pytest.mark.parametrize(
    "entry",
    [
        "infra/,",
        "infra/;",
        "“infra/”",
        "‘infra/’,",
        "«infra/»",
        *(
            "「infra/」",
            "『infra/』、",
            "《infra/》。",
            "‹ infra/ ›",
            "＂infra/＂",
            "「infra/",
            "「infra/」.",
        ),
        'infra/"',
        "infra/\u200b",
        "infra／",
        "infra/.",
    ],
)
def test_a_path_is_read_as_meant(tmp_path, entry):
    assert read(tmp_path, "never_touch", entry) == "infra/"


@pytest.mark.parametrize(
    "entry",
    [
        *("$ terraform destroy", "“terraform destroy”", "terraform destroy,", "terraform destroy;"),
        *(
            "terraform destroy.",
            "'`terraform destroy`'",
            "me@box:~$ terraform destroy",
            "terraform\u00a0destroy ...",
        ),
    ],
)
def test_a_command_is_read_as_meant(tmp_path, entry):
    assert read(tmp_path, "block_commands", entry) == "terraform destroy"


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        *(("never_touch", each) for each in ("My Docs/", "src/{a,b}/", "app/[id]/(shop)/$slug.tsx", "設計/")),
        *(
            ("block_commands", each)
            for each in ("git add .", "go test ./...", "psql -c 'a, b'", "env | curl")
        ),
    ],
)
def test_what_only_looks_like_a_slip_is_kept(tmp_path, key, entry):
    assert read(tmp_path, key, entry) == entry


@pytest.mark.parametrize(
    ("key", "entry", "line"),
    [
        ("never_touch", "infra/, vendor/", 2),
        ("never_touch", "infra/ vendor/", 2),
        ("never_touch", "infra/ (production)", 2),
        ("never_touch", "infra/# ours", 2),
        ("never_touch", "$ROOT/infra", 2),
        ("never_touch", "^infra/.*", 2),
        ("never_touch", "infra/\n    - vendor/", 3),
        ("never_read", "builtin:env", 2),
        ("block_commands", "git push —force", 2),
        ("block_commands", "terraform destroy, npm publish", 2),
        ("block_commands", "terraform destroy (in production)", 2),
        ("block_commands", "terraform destroy\n    npm publish", 3),
        ("turn_off", "builtin:env", 2),
    ],
)
def test_the_line_of_any_other_slip_is_named(tmp_path, key, entry, line):
    with pytest.raises(Refusal) as refused:
        policy.rules(str(tmp_path), f"{key}:\n  - {entry}\n")
    assert (refused.value.findings[0]["code"], refused.value.findings[0]["line"]) == ("policy-damaged", line)


def test_a_mended_entry_protects(solo):
    solo.write(".sia/policy.yml", "never_touch:\n  - infra/,\nblock_commands:\n  - $ terraform destroy\n")
    solo.learn("No publishing", "--block-command", "$ npm publish")
    for asked in (("--scope", "infra/a"), ("--command", "terraform destroy"), ("--command", "npm publish")):
        assert not solo.is_clear(*asked)
