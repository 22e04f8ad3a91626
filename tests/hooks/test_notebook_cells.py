"""A notebook's cell is held to the rules of a source file, and its shell lines to those of a command."""

import hashlib
import json
import random
import re
import shlex

import pytest

from sia.base import system
from sia.hooks import responder
from sia.rules import diffs, jupyter, magics

PATH = "src/n.ipynb"
KEY = "Zq8vN3kLp0Xw7RtY" + "5bHc2MdF9sJg4AeU"


def notebook(*sources, language="python", outputs=()):
    cells = [
        {
            "cell_type": "markdown" if source.startswith("# Notes") else "code",
            "id": f"c{number}",
            "metadata": {},
            "outputs": [{"output_type": "stream", "name": "stdout", "text": [*outputs]}] * bool(outputs),
            "source": source.splitlines(keepends=True),
        }
        for number, source in enumerate(sources, 1)
    ]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": language}}}, indent=1)


@pytest.fixture
def project(solo, monkeypatch):
    monkeypatch.chdir(solo.root)
    monkeypatch.setattr("sia.base.actor._host", None)
    monkeypatch.setenv("SIA_DEBUG", "1")
    for name in ("CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return solo


def answer(host, tool, given, **more):
    name = "preToolUse" if host == "cursor" else "PreToolUse"
    payload = {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": given, **more}
    reply = responder.respond(host, payload)
    said = json.dumps(reply.output or "").strip('"') + reply.error
    assert "could not judge" not in said
    return said


def refusal(host, tool, **given):
    said = answer(host, tool, given)
    return said if "SIA stopped" in said else ""


def replacing(project, sources, new, **more):
    """What each way of giving the last cell new text is told, and then what the commit is."""
    old, last, after = sources[-1], len(sources) - 1, notebook(*sources[:-1], new, **more)
    project.write(PATH, notebook(*sources, **more))
    project.commit()
    said = [
        refusal("claude", "NotebookEdit", notebook_path=PATH, cell_id=f"c{last + 1}", new_source=new),
        refusal("qwen", "notebook_edit", notebook_path=PATH, cell_id=f"cell-{last}", new_source=new),
        refusal(
            "cursor", "EditNotebook", target_notebook=PATH, cell_idx=last, old_string=old, new_string=new
        ),
        refusal("claude", "Write", file_path=PATH, content=after),
        refusal("copilot", "replace_string_in_file", filePath=PATH, oldString=old, newString=new),
        refusal(
            "copilot",
            "edit_notebook_file",
            filePath=PATH,
            cellId="#VSC-0a1b2c3d",
            editType="edit",
            newCode=new,
        ),
    ]
    project.write(PATH, after)
    project.git("add", PATH)
    findings = project.call("check", "--staged", "--json").json["findings"]
    return [*said, " ".join(each["message"] for each in findings if each["severity"] == "error")]


def test_forbidden_text_is_found_in_its_cell_and_only_when_new(project):
    project.learn("No prints", "--forbid", r'^\s*print\("')
    for said in replacing(project, ["a = 1", "x = 1\ny = 2"], 'x = 1\ny = 2\nprint("x")'):
        assert "in cell 2 (id c2), line 3" in said and "ipynb:" not in said
    assert not any(replacing(project, ['x = 1\nprint("x")'], 'x = 2\nprint("x")\nz = 3'))
    inserted = {"filePath": PATH, "editType": "insert", "newCode": ["y = 1", 'print("y")']}
    assert "in cell 1, line 2" in refusal("copilot", "edit_notebook_file", cellId="TOP", **inserted)
    assert "in the new cell, line 2" in refusal("copilot", "edit_notebook_file", cellId="#VSC-1", **inserted)
    deleted = {"cell_id": "c1", "edit_mode": "delete", "new_source": 'print("y")'}
    assert not refusal("claude", "NotebookEdit", notebook_path=PATH, **deleted)


def test_only_the_lines_of_cells_count_towards_a_limit(project):
    project.learn("Keep it short", "--max-lines", "4", "--scope", "src/")
    assert not any(replacing(project, ["a\nb", "c\nd\ne\nf"], "c\nd\ne"))
    assert all("has 5 lines" in said for said in replacing(project, ["a\nb", "c\nd"], "c\nd\ne"))


def test_imports_are_read_in_the_kernels_language(project):
    project.learn("No requests", "--forbid-import", "requests", "--scope", "src/")
    new = "x = 1\n%pip install (\nif x:\n    !ls\n    import requests"
    for said in replacing(project, ["def broken(:", "x = 1"], new):
        assert "imports requests in cell 2 (id c2), line 5" in said
    assert not any(replacing(project, ["# Notes"], "# Notes\nimport requests"))
    assert all(replacing(project, ["let x"], 'const r = require("requests")', language="javascript"))


def test_secrets_are_found_in_cells_and_outputs_but_an_old_one_stops_nothing(project):
    line = f'api_key = "{KEY}"'
    assert all("adds a secret" in said and KEY not in said for said in replacing(project, ["x = 1"], line))
    assert not any(replacing(project, [line], line + "\nx = 2", outputs=[line]))
    project.write("other.ipynb", notebook("show()", outputs=["ready\n", line]))
    project.git("add", "other.ipynb")
    assert "in the output or metadata of cell 1" in project.call("check", "--staged").out


def test_a_token_in_a_coloured_traceback_is_found(project):
    def check(shown):
        project.write(PATH, notebook("login()", outputs=[f"login(token=\x1b[33m{shown}\x1b[39m)"]))
        project.git("add", PATH)
        return project.call("check", "--staged").out

    assert "adds a secret" in check(f"ghp_{KEY}") and "adds a secret" not in check("token_from_the_keyring")


@pytest.mark.slow
def test_cells_are_judged_beside_a_large_picture_and_text_past_the_limit_is_named(project):
    held = json.loads(notebook(f'token = "ghp_{KEY}"'))
    held["cells"][0]["outputs"] = [{"data": {"image/png": "A" * 20_000_001}}]
    project.write(PATH, json.dumps(held))
    project.write("dump.sql", "select 1;\n" * 2_000_001)
    project.write("film.bin", "\0" * 20_000_001)
    project.git("add", ".")
    found = project.call("check", "--staged", "--json").json["findings"]
    assert {(each["path"], each["code"], each["severity"]) for each in found} == {
        (PATH, "rule-broken", "error"),
        ("dump.sql", "file-not-judged", "warning"),
    }
    names = ["dump.sql", "film.bin"]
    edits = diffs.between(names, {}, diffs.on_disk(str(project.root), names))
    assert [each.is_too_large for each in edits] == [True, False]


def test_a_broken_notebook_is_still_judged_and_may_be_repaired(project):
    project.learn("No prints", "--forbid", r"^print\(")
    whole = notebook("print(1)\nx = 1")
    for broken in (
        whole[:-9],
        "<<<<<<< HEAD\n" + whole,
        "[" * 9999,
        '{"cells": [1, {"source": 2, "id": []}]}',
        "",
    ):
        project.write(PATH, broken)
        assert refusal("claude", "NotebookEdit", notebook_path=PATH, cell_id="c1", new_source="print(2)")
        assert not refusal("claude", "NotebookEdit", notebook_path=PATH, cell_id=7, new_source="x = 2")
        assert not refusal("copilot", "run_notebook_cell", filePath=PATH, cellId="c1")
    project.write(PATH, "<<<<<<< HEAD\n" + whole)
    assert not refusal("claude", "Write", file_path=PATH, content=whole)
    assert refusal("claude", "Write", file_path=PATH, content=notebook("print(3)")[:-9])


def test_a_merge_has_the_cells_of_both_parents_before_it():
    assert [*map(jupyter.source, jupyter.parse(f"{notebook('a')}\n{notebook('b')}\n")["cells"])] == ["a", "b"]


STOPPED = [
    "!rm -rf ../infra",
    "x = 1\nif x:\n    keys = !cat ../.env",
    "!echo it's\n!touch \\\n  ../infra/a",
    "%%bash\ncd ../infra\nrm main.tf",
    "%%time\n%cd ../infra\n!rm {name}.tf",
    "%%writefile -a ../infra/main.tf\nEND\n",
    "%%script bash --bg\ncat ../.env",
    "%pip install left-pad",
    "pip install left-pad",
    "%%zsh\ncat ../.env",
    "%%powershell\nGet-Content ../.env",
    "%%script pwsh\nRemove-Item ../infra/main.tf",
    "if a == f(b=1): seen['a'] = !cat ../.env",
]
RUN = [
    "import shutil\nshutil.rmtree('../infra')",
    "text = '''\n!rm -rf ../infra\n'''",
    "ok = (a\n!= b)  # !rm -rf ../infra",
    "!cd ../infra\n!touch main.tf",
    "!rm -rf {out}/ $cache/ {paths['tmp']}",
    "%%writefile notes.sh\nrm -rf ../infra",
    "if True: !cat ../.env",
    "a = b = 1\nb %= a; c = '= !cat ../.env'",
    "%%powershell\nGet-ChildItem ../infra",
    "%%sql\n!rm -rf ../infra",
    "%matplotlib inline\n%pip list\ncat = 1",
]


@pytest.fixture
def guarded(project):
    project.learn("Leave infra", "--never-touch", "--scope", "infra/")
    project.learn("No new packages", "--block-command", "pip install")
    project.write("infra/main.tf", "x\n")
    project.write(".env", "TOKEN=1\n")
    return project


def test_shell_lines_are_judged_from_the_notebooks_folder_when_the_cell_is_run(guarded):
    guarded.write(PATH, notebook(*STOPPED, *RUN))
    for number, code in enumerate([*STOPPED, *RUN], 1):
        by_id = refusal("copilot", "run_notebook_cell", filePath=PATH, cellId=f"c{number}")
        by_code = refusal("claude", "mcp__ide__executeCode", code=code)
        assert bool(by_id) == bool(by_code) == (code in STOPPED), code
    assert refusal("claude", "mcp__ide__executeCode", code="!rm infra/main.tf")
    assert not refusal("claude", "NotebookEdit", notebook_path=PATH, cell_id="c2", new_source=STOPPED[0])


def test_the_kernel_and_the_system_decide_what_is_a_shell_line(guarded, monkeypatch):
    def run(code, language):
        guarded.write(PATH, notebook(code, language=language))
        return refusal("copilot", "run_notebook_cell", filePath=PATH, cellId="#VSC-0a1b2c3d")

    assert run("touch ../infra/a", "bash") and not run("!touch ../infra/a", "R")
    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    assert run(r"!del ..\infra\main.tf", "python")


def test_vs_codes_own_id_refuses_a_committed_cell_and_a_guess_only_asks(guarded):
    def run(handle):
        address = (guarded / PATH).as_uri().replace("file://", "vscode-notebook-cell:")
        hashed = hashlib.sha1(f"{address}#W{handle}sZmlsZQ%3D%3D".encode()).hexdigest()
        return answer("copilot", "run_notebook_cell", {"filePath": PATH, "cellId": f"#VSC-{hashed[:8]}"})

    def asks(handle, number):
        return '"ask"' in (said := run(handle)) and f"If it is cell {number} of n.ipynb" in said

    guarded.write(PATH, notebook("%pip install left-pad", "x = 1"))
    assert asks(0, 1) and asks(5, 1) and not run(1)
    guarded.commit()
    assert '"deny"' in run(0) and not run(1)
    guarded.write(PATH, notebook("y = 1", "%pip install left-pad", "x = 1"))
    assert asks(0, 2) and asks(1, 2) and not run(2)
    guarded.write(PATH, notebook("%pip install left-pad", "!cat ../.env", "x = 1"))
    assert asks(2, 2)


def test_code_with_no_notebook_is_judged_from_every_folder_that_holds_one(guarded):
    def run(code, **more):
        return answer("claude", "mcp__ide__executeCode", {"code": code}, **more)

    for path in (PATH, "top.ipynb", "docs/deep/a.ipynb"):
        guarded.write(path, notebook("x = 1"))
        assert '"deny"' in run("!rm ../infra/main.tf")
        assert not run("!rm -rf ../src/tmp")
    assert "infra/main.tf is protected" in run("!rm ../../infra/main.tf")
    assert "if the kernel is in src/" in run("!rm ../infra/main.tf")
    guarded.write("../beside/a.txt", "x")
    assert "If the kernel is in ./" in run("!rm -rf ../beside")
    guarded.write("infra/a.ipynb", notebook("x = 1"))
    warned = run("!touch out.csv")
    assert "If the kernel is in infra/" in warned and "permissionDecision" not in warned
    can_ask = {"transcript_path": "/s.jsonl", "prompt_id": "p", "permission_mode": "default"}
    assert '"ask"' in run("!touch out.csv", **can_ask)
    assert not run(f'!touch "{(guarded / "out.csv").as_posix()}"')


def test_a_refusal_shows_the_cells_own_line_and_an_override_of_that_lifts_it(guarded, monkeypatch):
    # The hook runs in this process, which also plays the person.
    monkeypatch.setattr("sia.base.actor.act_as", lambda host: None)
    guarded.write(PATH, notebook("x = 1\n!pip install left-pad"))
    calls = [
        ("claude", "mcp__ide__executeCode", {"code": "x = 1\n!pip install left-pad"}),
        ("copilot", "run_notebook_cell", {"filePath": PATH, "cellId": "c1"}),
    ]
    (offered,) = {re.search(r"`sia (rule override .*?)`", answer(*call))[1] for call in calls}
    assert "!pip install left-pad" in shlex.split(offered)
    guarded.sia(*shlex.split(offered))
    assert [answer(*call) for call in calls] == ["", ""]


def test_any_cell_can_be_read_and_its_python_keeps_each_line_in_place():
    chance = random.Random(1)
    pieces = [
        "!",
        "%",
        "%%",
        "time",
        "bash",
        "cd ",
        "x = ",
        "'",
        '"""',
        "(",
        ")",
        "\\",
        "#",
        "{a}",
        " ",
        "\n",
        "\n",
    ]
    for _ in range(300):
        cell = "x\n" + "".join(chance.choices(pieces, k=12)) + "\n\nlast"
        assert all(map(all, magics.commands(cell[2:])))
        assert magics.python(cell).split("\n").index("last") == cell.count("\n"), cell
