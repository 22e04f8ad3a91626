"""Print a Python library's functions, and where Jedi says that each call of one's name leads.

It runs in the library's own environment, and has no part of SIA in it. It is also a pytest plugin, which notes the
test files that pass and spends no more time on one that has failed.
"""

import ast
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_ran: set[str] = set()
_failed: set[str] = set()


def pytest_runtest_protocol(item: Any) -> bool | None:
    return item.nodeid.partition("::")[0] in _failed or None


def pytest_runtest_logreport(report: Any) -> None:
    (_failed if report.failed else _ran).add(report.nodeid.partition("::")[0])


def pytest_sessionfinish() -> None:
    Path(os.environ["GRAPH_REPORT"]).write_text(json.dumps(sorted(_ran - _failed)))


def _members(node: ast.AST, holder: ast.ClassDef | None = None) -> Iterator[tuple[Any, ast.ClassDef | None]]:
    """The functions and methods that are inside no function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _FUNCTIONS):
            yield child, holder
        else:
            yield from _members(child, child if isinstance(child, ast.ClassDef) else holder)


def _functions(path: str, tree: ast.AST) -> Iterator[dict[str, Any]]:
    for node, holder in _members(tree):
        marks = [ast.unparse(each).rpartition(".")[2] for each in node.decorator_list]
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        first = body[0] if body and ast.unparse(body[0]) != "..." else None
        if getattr(first, "decorator_list", None):
            first = None
        yield {
            "path": path,
            "name": f"{holder.name}.{node.name}" if holder else node.name,
            "line": node.lineno,
            "bases": [ast.unparse(each).partition("[")[0].rpartition(".")[2] for each in holder.bases]
            if holder
            else [],
            "body": first and [first.lineno, first.col_offset],
            "is_called": not node.name.startswith("__")
            and not any("property" in each or each == "setter" for each in marks),
        }


def _calls(path: str, tree: ast.AST, names: set[str], project: Any) -> Iterator[dict[str, Any]]:
    import jedi

    script = jedi.Script(path=path, project=project)
    names = names | {
        each.asname for each in ast.walk(tree) if isinstance(each, ast.alias) and each.name in names
    }
    for node in ast.walk(tree):
        for called in [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", []):
            if (getattr(called, "attr", None) or getattr(called, "id", "")) in names:
                place = called.end_lineno, called.end_col_offset - 1
                # Jedi gives up after so much work on one script, so it is asked again with a new one.
                if not (found := script.goto(*place, follow_imports=True)):
                    script = jedi.Script(path=path, project=project)
                    found = script.goto(*place, follow_imports=True)
                to = [[os.path.relpath(each.module_path or "/"), each.line] for each in found]
                yield {"path": path, "line": called.end_lineno, "first_line": called.lineno, "to": to}


def main(source: str, paths: list[str]) -> None:
    import jedi

    jedi.settings.dynamic_params = False
    trees = {path: ast.parse(Path(path).read_bytes()) for path in paths if path.endswith(".py")}
    functions = [each for path in trees if path.startswith(source) for each in _functions(path, trees[path])]
    names = {each["name"].rpartition(".")[2] for each in functions if each["is_called"]}
    project = jedi.Project(".", added_sys_path=[os.path.abspath(source)])
    spans = {
        path: [
            [min(each.lineno for each in [node, *node.decorator_list]), node.end_lineno]
            for node, _ in _members(tree)
        ]
        for path, tree in trees.items()
    }
    calls = [each for path, tree in trees.items() for each in _calls(path, tree, names, project)]
    json.dump({"functions": functions, "calls": calls, "spans": spans}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
