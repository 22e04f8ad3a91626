from sia.code import reach
from sia.search.index import Index


def ask(folder, files, question):
    for name, content in files.items():
        folder.write(name, content)
    return Index(str(folder.root), None).use(question)


def found_for(folder, files, path, limit=None):
    return ask(folder, files, lambda index: reach.tests_of(index.graph, index.commits, path, limit))


def test_dependents_are_followed_through_a_cycle_and_to_a_depth(folder):
    files = {"a.py": "import c\n", "b.py": "import a\n", "c.py": "import b\n", "lone.py": ""}
    whole, near = ask(folder, files, lambda i: [reach.dependents(i.graph, ["a.py"], n) for n in (None, 1)])
    assert whole == {"b.py": (1, "a.py", False), "c.py": (2, "b.py", False)}
    assert list(near) == ["b.py"]


def test_a_go_file_is_used_by_those_of_its_package_that_name_what_it_defines(folder):
    files = {
        "go.mod": "module shop\n",
        "cart/rate.go": "package cart\n\nconst Rate = 2\n",
        "cart/total.go": "package cart\n\nfunc Total() int { return Rate }\n",
        "cart/other.go": "package cart\n\nfunc Other() {}\n",
        "cart/total_test.go": "package cart\n\nfunc TestIt(t *testing.T) { Total() }\n",
        "tax/tax.go": "package tax\n\nvar Rate = 3\n",
    }
    assert ask(folder, files, lambda index: reach.dependents(index.graph, ["cart/rate.go"])) == {
        "cart/total.go": (1, "cart/rate.go", True),
        "cart/total_test.go": (2, "cart/total.go", True),
    }
    assert found_for(folder, {}, "cart/total.go") == [("cart/total_test.go", ("name", "uses"))]


def test_a_named_test_beats_one_that_comes_through_the_package(folder):
    files = {
        "shop/__init__.py": "from .cart import total\n",
        "shop/cart.py": "def total(): ...\n",
        "tests/test_any.py": "import shop\n",
        "tests/test_api.py": "import shop\n\nshop.total()\n",
        "tests/test_cart.py": "from shop.cart import total\n",
        "tests/helpers.py": "from shop.cart import total\n",
    }
    assert found_for(folder, files, "shop/cart.py") == [
        ("tests/test_cart.py", ("imports", "name", "uses")),
        ("tests/test_api.py", ("uses",)),
        ("tests/test_any.py", ("indirect",)),
    ]
    assert len(found_for(folder, {}, "shop/cart.py", 1)) == 1


def test_a_name_alone_goes_to_the_closest_file_of_that_name(folder):
    files = dict.fromkeys(
        ("app/auth/forms.py", "app/admin/forms.py", "tests/auth_tests/test_forms.py"), "x = 1\n"
    )
    assert found_for(folder, files, "app/auth/forms.py") == [("tests/auth_tests/test_forms.py", ("name",))]
    assert found_for(folder, {}, "app/admin/forms.py") == []


def test_a_test_that_keeps_changing_with_a_file_is_its_test(folder):
    folder.write("tests/test_once.py", "")
    for number in range(2):
        folder.write("rates.json", f"[{number}]")
        folder.write("tests/test_prices.py", f"x = {number}\n")
        folder.commit()
    assert found_for(folder, {}, "rates.json") == [("tests/test_prices.py", ("co-change",))]


def test_a_rust_file_with_inline_tests_is_its_own_test(folder):
    files = {"src/lib.rs": "fn one() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n"}
    assert found_for(folder, files, "src/lib.rs") == [("src/lib.rs", ("name",))]
