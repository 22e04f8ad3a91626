from sia.code.communities import communities
from sia.search.index import Index


def found(folder):
    return Index(str(folder.root), None).use(lambda index: communities(index.graph))


def test_files_that_import_one_another_make_an_area(folder):
    for area in ("billing", "mail"):
        folder.write(f"{area}/base.py", f"class {area.title()}: ...\n")
        folder.write(f"{area}/lone.py", "")
        for number in range(4):
            folder.write(
                f"{area}/part{number}.py", f"import {area}.base\nimport {area}.part{(number + 1) % 4}\n"
            )
    folder.replace("billing/part0.py", "import billing.base", "import billing.base, mail.base")
    folder.write("tests/test_it.py", "import mail.base\n")
    every = found(folder)
    assert {each.name: each.summary for each in every if each.level == 1} == {
        "billing": "6 files in billing, with Billing; leans on mail.",
        "mail": "6 files in mail, with Mail.",
    }
    assert every[0].central[0] == "mail/base.py"
    by_id = {each.id: each for each in every}
    assert all(set(each.files) <= set(by_id[each.parent].files) for each in every if each.parent)
    assert [sum(len(each.files) for each in every if each.level == level) for level in (1, 2, 3)] == [12] * 3
    assert found(folder) == every


def test_empty_and_tiny_projects(folder):
    assert found(folder) == []
    folder.write("shop.py", "def total(): ...\n")
    assert [(each.id, each.summary) for each in found(folder)] == [
        (number, "1 file in the project's root, with total.") for number in ("1", "1.1", "1.1.1")
    ]


def test_a_library_in_one_folder_is_divided_by_the_names_that_its_files_share(folder):
    folder.sia("init", "--mode", "advisory")
    folder.write(".devcontainer/setup.sh", "echo ready\n")
    pairs = {"parser": "tokens", "terminal": "_colours", "types": "ranges", "testing": "_streams"}
    folder.write("src/kit/common.py", "def check():\n    return 1\n")
    folder.write("src/kit/__init__.py", "".join(f"from .{name} import {name}\n" for name in pairs))
    for name, helper in pairs.items():
        folder.write(
            f"src/kit/{helper}.py", f"from .common import check\n\n\ndef help_{name}():\n    return check()\n"
        )
        body = f"from .common import check\nfrom .{helper} import help_{name}\n\n\ndef {name}():\n"
        folder.write(f"src/kit/{name}.py", body + "    check()\n" * 40 + f"    return help_{name}()\n")
    found = [set(each["name"].split(" + ")) - {"common"} for each in folder.sia("code", "map")["communities"]]
    assert sorted(map(sorted, found)) == sorted(
        sorted([name, helper.strip("_")]) for name, helper in pairs.items()
    )
