"""A receiver's class is worked out from the assignments in sight. These programs give it another."""

import subprocess
import sys

import pytest

CORE = "class A:\n def run(self): ...\nclass B:\n def run(self): print('ran')\n"
HELD = "class S:\n def __init__(self): self.w = A()\n def go(self): self.w.run()\n"
GLOBAL = "w = A()\ndef go(): w.run()\n"
# `go` is listed as a guess.
ASSIGNED = {
    "by a subclass": HELD + "class T(S):\n def __init__(self): self.w = B()\ndef main(): T().go()",
    "a class attribute": "class S:\n w = A()\n def go(self): self.w.run()\nclass T(S):\n w = B()\ndef main(): T().go()",
    "a class as an attribute": "class S:\n kind = A\n def go(self): self.kind().run()\nclass T(S):\n kind = B\n"
    "def main(): T().go()",
    "from outside": HELD + "def main():\n s = S()\n s.w = B()\n s.go()",
    "global": GLOBAL + "def main():\n global w\n w = B()\n go()",
    "nonlocal": "def go():\n w = A()\n def swap():\n  nonlocal w\n  w = B()\n swap()\n w.run()\ndef main(): go()",
}
HIDDEN = {
    "against an annotation": "def go(w: A): w.run()\ndef main(): go(B())",
    "a wrong result type": "def make() -> A: return B()\ndef go(): make().run()\ndef main(): go()",
    "a wrong variable type": "def go():\n w: A = [B()][0] if 1 else 0\n w.run()\ndef main(): go()",
    "setattr": HELD + "def main():\n s = S()\n setattr(s, 'w', B())\n s.go()",
    "a patch": "from unittest.mock import patch\ndef go(): A().run()\ndef main():\n with patch('app.A', B): go()",
    "its own class": "class S:\n w = A()\n def go(self):\n  type(self).w = B()\n  self.w.run()\ndef main(): S().go()",
    "a loop": "def go():\n w = A()\n for _ in 'ab':\n  w.run()\n  w = B()\ndef main(): go()",
    "a list": "ALL = [A()]\ndef go(): ALL[-1].run()\ndef main():\n ALL.append(B())\n go()",
    "by itself": "def go(w: A): w.run()\nclass C(B):\n def start(me): go(me)\ndef main(): C().start()",
    "a class method": "def go(w: A): w.run()\nclass C(B):\n @classmethod\n def new(cls): return cls()\n"
    "def main(): go(C.new())",
    "a decorator": "def go(kind: type[A]): kind().run()\ndef main():\n @go\n class C(B): ...",
    "another name": "from core import B as Other\ndef go(w: A): w.run()\ndef main():\n w = Other()\n go(w)",
}
SCRIPT = "export class A { run() {} }\nexport class B {\n run() {}\n}\n"
HELD_IN_SCRIPT = "class S {\n constructor() { this.w = new A() }\n go() { this.w.run() }\n}\n"
SCRIPTS = [
    HELD_IN_SCRIPT + "class T extends S {\n constructor() { super(); this.w = new B() }\n}",
    HELD_IN_SCRIPT + "function main() { const s = new S(); s.w = new B(); s.go() }",
    "class S {\n w = new A()\n go() { this.w.run() }\n}\nclass T extends S {\n w = new B()\n}",
    "let w = new A()\nfunction go() { w.run() }\nfunction main() { w = new B() }",
    "function go(is) {\n let w = new A()\n if (is) w = new B()\n w.run()\n}",
]


@pytest.fixture
def project(folder):
    folder.sia("init", "--mode", "advisory")
    folder.write("core.py", CORE)
    return folder


def callers_when_nothing_is_denied(project):
    for asked in (["impact", "B.run"], ["refs", "B.run"], ["calls", "go", "--callees"]):
        assert not project.sia("code", *asked)["complete"], asked
    way = project.sia("code", "calls", "go", "--to", "B.run")
    assert way["path"] or not way["complete"]
    found = project.sia("code", "calls", "B.run", "--callers")
    assert not found["complete"]
    return [
        (each["caller"].rpartition(":")[2].rpartition(".")[2], each["guessed"]) for each in found["callers"]
    ]


@pytest.mark.parametrize(
    "name", [*ASSIGNED, *(pytest.param(each, marks=pytest.mark.slow) for each in HIDDEN)]
)
def test_nothing_is_denied_when_a_receiver_is_given_another_class(project, name):
    project.write("app.py", f"from core import A, B\n{(ASSIGNED | HIDDEN)[name]}\n")
    command = [sys.executable, "-SBc", "import app; app.main()"]
    assert subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout == "ran\n"
    assert callers_when_nothing_is_denied(project) == [("go", True)] or name in HIDDEN


@pytest.mark.parametrize(
    ("code", "patch"), [(GLOBAL, "app.w = core.B()"), ("def go(): A().run()\n", "app.A = core.B")]
)
def test_another_module_may_assign_it(project, code, patch):
    project.write("app.py", f"from core import A\n{code}")
    project.write("setup.py", f"import app, core\n{patch}\n")
    assert callers_when_nothing_is_denied(project) == [("go", True)]


@pytest.mark.parametrize("code", SCRIPTS)
def test_so_it_is_in_a_script(project, code):
    project.write("core.py", "")
    project.write("core.js", SCRIPT)
    project.write("app.js", f"import {{A, B}} from './core.js'\n{code}\n")
    assert callers_when_nothing_is_denied(project) == [("go", True)]


def test_impact_lists_the_test_that_runs_the_subclass_and_spares_an_unrelated_class(project):
    project.write("app.py", f"from core import A, B\n{ASSIGNED['by a subclass']}\n")
    project.write("other.py", f"from core import A\n{HELD}")
    project.write("test_a.py", "import app\ndef test_a(): app.T().go()\n")
    project.write("test_b.py", "import other\ndef test_b(): other.S().go()\n")
    found = project.sia("code", "impact", "B.run")
    assert [(each["path"], each["guessed"]) for each in found["tests"]] == [("test_a.py", True)]


def test_a_library_may_call_any_method_of_what_it_is_given(project):
    project.write("out.py", "class W:\n def write(self, s): ...\n")
    project.write("test_a.py", "import json, out\ndef test_a(): json.dump(1, out.W())\n")
    assert project.sia("code", "calls", "test_a", "--to", "W.write")["doubts"] == [
        "W or an object of it is handed on at test_a.py:2, and whatever gets it may use write."
    ]


def test_a_module_in_a_package_may_be_the_receiver(project):
    project.write("kit/__init__.py", "from . import fast\n")
    project.write("kit/fast.py", "def run(): ...\n")
    project.write("app.py", "import kit, core\ndef go(w: core.A): w.run()\ndef main(): go(kit.fast)\n")
    found = project.sia("code", "calls", "kit/fast.py::run", "--callers")
    assert found["doubts"] == ["app.py:3 hands on the whole of its module."]


def test_an_object_that_stays_where_it_is_made_leaves_no_doubt(project):
    project.write(
        "app.py",
        "from core import A, B\nclass C(B):\n def twice(self):\n  self.n = 2\n  self.run()\n"
        "def go():\n w = B()\n w.run()\n C().twice()\ndef other(w: A): w.run()\ndef stay(): A().run()\n",
    )
    for asked in (
        ["impact", "B.run"],
        ["calls", "B.run", "--callers"],
        ["calls", "stay", "--callees"],
        ["calls", "go", "--callees"],
    ):
        assert project.sia("code", *asked)["doubts"] == []
    assert project.sia("code", "calls", "other", "--to", "B.run")["complete"]
