"""The manual's examples are run, and no command goes without a page."""

import re
import shlex

import pytest
from support import PLAN, REPOSITORY, SPEC, UNITTEST

from sia.commands.common.registry import commands

README = (REPOSITORY / "README.md").read_text()
PAGES = {
    page.name: page.read_text()
    for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md")))
    if page.name != "commands.md"
}
USAGE = re.compile(r"No such (option|command)|Missing (argument|option)|Invalid value|unexpected extra")


def examples(text):
    """The words after `sia` on each line of a shell block, up to a pipe or a redirection."""
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^(?:\$ )?sia (.*)", block.replace("\\\n", " "), re.MULTILINE):
            words = shlex.split(line, comments=True)
            yield words[: next((at for at, word in enumerate(words) if word in ("|", "<", ">")), None)]


def section(title):
    return README.partition(f"## {title}\n")[2].partition("\n## ")[0]


def test_every_command_is_explained_on_a_page():
    text = " ".join(PAGES.values())
    assert [name for name in commands() if not re.search(rf"(sia |`){name}\b", text)] == []


def test_every_flag_that_a_page_gives_a_command_is_one_of_its_own():
    flags = {
        name: {each.flag for each in (*found.parameters, *found.options)} | {"--json", "--root", "--help"}
        for name, found in commands().items()
    }
    guides = {str(page): page.read_text() for page in REPOSITORY.glob("guides/**/*.*")}
    wrong = []
    for page, text in {**PAGES, **guides}.items():
        for words in (each.split() for each in re.findall(r"`sia ([^`\"']+)", text)):
            name = next((each for each in (" ".join(words[:2]), words[0]) if each in flags), None)
            given = {word for word in words if re.fullmatch(r"--[a-z-]+", word)}
            wrong += [(page, name, each) for each in given - flags[name]] if name else []
    assert wrong == []


@pytest.mark.slow
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if any(examples(text))])
def test_each_example_is_answered_or_refused_with_a_reason(built, page, monkeypatch, tmp_path):
    """Examples name files and ids that this project lacks, so a refusal passes. A fault or a wrong flag does not."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.setenv("SIA_AIR_GAPPED", "1")
    built.commit()
    for words in examples(PAGES[page]):
        is_endless = (
            words[0] in ("mcp", "hook")
            or "--watch" in words
            or (words[0] == "view" and "--output" not in words)
        )
        is_only_parsed = is_endless or "-" in words or any("://" in word for word in words)
        result = built.call(*words, *["--help"] * is_only_parsed)
        assert result.code in (0, 2), (words, result.err)
        assert not USAGE.search(result.err), (words, result.err)


def test_the_readme_takes_a_change_to_its_end(folder):
    filled = {"spec": SPEC, "plan": PLAN}
    folder.sia("init", "--mode", "solo", "--check", UNITTEST)
    folder.sia("change", "start", "csv-export")
    for words in examples(section("A change, by hand")):
        if words[0] == "report":
            assert "2 of 2 requirements proven" in folder.call(*words[:2]).out
            continue
        if folder.sia("status")["current_stage"] == "execution":
            folder.write("docs/plan.md", PLAN)
            folder.build()
            folder.replace("sdd/csv-export/plan.md", "[ ]", "[x]")
        assert folder.call(*words).code == 0, words
        if words[0] == "template":
            folder.write(words[-1], filled[words[1]])
    assert folder.sia("status")["change_state"] == "finished"


def test_the_readmes_correction_sticks(solo):
    assert [solo.call(*words).code for words in examples(section("A correction that sticks"))] == [0, 2, 0]


def test_the_readme_quotes_the_demos_real_output(folder):
    quoted = re.search(r"```text\n(.*?)```", README, re.DOTALL)[1]
    lines = iter(folder.call("demo").err.split("\n"))
    assert [
        line for line in quoted.splitlines() if line.strip() not in ("", "...") and line not in lines
    ] == []


def test_the_python_example_prints_a_refusal(solo, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", PAGES["configuration.md"], re.DOTALL)
    monkeypatch.chdir(solo.root)
    exec(example.replace("path/to/project", "."), {})
    assert "spec.md" in capsys.readouterr().out
