"""What part a file plays in its project, and which files are not worth reading."""

from __future__ import annotations

import re

from sia.base.paths import PROSE

_TEST_NAME = (
    r"(?:test_.*|.*_tests?|tests?|test[A-Z\d].*|test-.*)\.py"
    r"|(?:.*[._-](?:test|spec)|test-.*|test|.*\.cy)\.[cm]?[jt]sx?"
    r"|.*_test\.(?:go|exs|dart|rb|sh|c|cc|cpp)|test_.*\.(?:rb|sh|c|cc|cpp)|.*_spec\.(?:rb|lua)"
    r"|(?:.*_tests?|tests?)\.rs|.*\.bats"
    r"|(?:.*(?:Tests?|TestCase|[a-z]IT)|Test[A-Z].*)\.(?:java|kt|cs|php|scala|groovy|swift)"
)
_BY_FOLDER = r"(?:^|/)(?:(?:__tests__|tests?)/.*\.[cm]?[jt]sx?|tests/.*\.rs|t/.*\.t|test/.*Spec\.\w+)$"
_SUPPORT_NAME = (
    r"(?i)(?:test[._-]?)?(?:helpers?|utils?|setup|support|common|fixtures?|mocks?|config)\.\w+$|mod\.rs$"
)
_NOT_TESTS = {
    "fixtures",
    "__fixtures__",
    "testdata",
    "__snapshots__",
    "__mocks__",
    "node_modules",
    "site-packages",
}
_SUPPORT_FOLDERS = {"helpers", "support", "utils", "common", "mocks", "data"}
_TEST_FOLDERS = {
    "tests",
    "__tests__",
    "__mocks__",
    "__fixtures__",
    "__snapshots__",
    "testdata",
    "e2e",
    "cypress",
}
# Inside a Python package these hold the testing tools that it offers to its users.
_LIKELY_TEST_FOLDERS = {"test", "testing", "spec", "specs", "fixtures"}
_DOC_FOLDERS = {"doc", "docs", "documentation", "website", "man"}
_EXAMPLE_FOLDERS = {
    *("example", "examples", "demo", "demos", "sample", "samples", "tutorials", "playground"),
    *("bench", "benches", "benchmark", "benchmarks", "stories"),
}
_COPIED_FOLDERS = {
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "thirdparty",
    "third-party",
    "extern",
    "externals",
}
_BUILT_FOLDERS = {"dist", "umd", "cjs", "esm", "amd", "generated", "__generated__"}
# Further down, these are ordinary names.
_BUILT_AT_THE_TOP = (
    r"(?:(?:packages|apps|libs)/[^/]+/)?(?:build|out|bundles?|es\d*|(?:lib|dist)[.-](?:es\w*|cjs|commonjs))/"
)
_BUILT_NAME = (
    r"\.(?:d\.[cm]?ts|js\.flow|pb\.go|g\.dart|designer\.cs)$"
    r"|_pb2(?:_grpc)?\.py$|[.-](?:bundle|umd|esm|cjs|generated)\."
)
_BUILT_HEAD = (
    r"(?i)@generated|\bdo not (?:edit|modify)\b|(?:auto-?|automatically |code |file (?:is|was) |\A\W*)"
    r"generated (?:by|from|with)\b"
    r"|defineProperty\(exports, .__esModule|exports\.__esModule =|webpackBootstrap|webpackUniversalModule"
)
_EXPORTED = r"<!-- Written by `sia memory export|---\n(?:.+\n){0,40}?id: [\"']?note-[0-9a-f]{10}"
_DOC_NAME = r"(?i)(?:readme|changes|changelog|history|news|contributing|authors|licen[cs]e|copying|notice)\b"
_SECRET_NAME = (
    r"(?i)(?:.*\.)?env(?:rc)?|\.env[._-].*|\.(?:npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg)|_netrc"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?!.*\.pub).*|kubeconfig|\.dev\.vars"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|secrets?|tfvars(?:\.json)?|tfstate(?:\.backup)?)"
    r"|(?:.*[._-])?(?:secrets?|credentials?|service[_-]?account)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties)"
    r"|\.?(?:secrets?|credentials)"
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".secrets"}
_INSTALLED_FOLDERS = {"node_modules", "bower_components", "site-packages"}
_MACHINE_NAME = r".*(?:[.-]min\.(?:[cm]?js|css)|\.(?:map|lock|lockb|svg)|-lock\.(?:json|yaml))|go\.sum|npm-shrinkwrap\.json"

SOURCE, TEST, DOC, CONFIG, EXAMPLE, GENERATED = "source", "test", "doc", "config", "example", "generated"


def is_test_file(path: str) -> bool:
    *folders, name = path.replace("\\", "/").split("/")
    if not _NOT_TESTS.isdisjoint(folders) or folders[:1] in (["docs"], ["doc"]) or name.endswith(".d.ts"):
        return False
    if re.fullmatch(_TEST_NAME, name):
        # `test_utils.py` tests `utils.py`, but `test_helper.rb` and `TestUtils.java` hold no tests.
        return name.endswith((".py", ".go")) or not re.match(_SUPPORT_NAME, name)
    in_test_folder = re.search(_BY_FOLDER, "/".join([*folders, name])) is not None
    return in_test_folder and not re.match(_SUPPORT_NAME, name) and _SUPPORT_FOLDERS.isdisjoint(folders[-1:])


def is_copied_or_example(folder: str) -> bool:
    parts = folder.lower().split("/")
    kinds = (
        _NOT_TESTS,
        _COPIED_FOLDERS,
        _EXAMPLE_FOLDERS,
        _INSTALLED_FOLDERS,
        {"template", "templates", "dist"},
    )
    return any(part[:1] == "." or "{{" in part or any(part in kind for kind in kinds) for part in parts)


def is_tooling(path: str) -> bool:
    """Whether it serves an editor, a container or CI from a hidden folder, and is no part of the product."""
    return any(part[:1] == "." for part in path.split("/"))


def is_aside(folder: str) -> bool:
    """Whether a manifest here is that of an example, a fixture or somebody else's code, and so of no package."""
    in_tests = not {"test", "tests", "__tests__", "spec"}.isdisjoint(folder.lower().split("/"))
    return in_tests or is_copied_or_example(folder)


def reason_to_skip(path: str) -> str | None:
    """Why a file of this name is not opened at all."""
    *folders, name = path.split("/")
    is_blank = name.endswith((".example", ".sample", ".template", ".dist"))
    if not _SECRET_FOLDERS.isdisjoint(folders) or (re.fullmatch(_SECRET_NAME, name) and not is_blank):
        return "secret"
    if not _INSTALLED_FOLDERS.isdisjoint(folders):
        return "installed"
    is_built = any(each == "_build" or each.endswith(".egg-info") for each in folders)
    return "generated" if is_built or re.fullmatch(_MACHINE_NAME, name) else None


def is_exported(text: str) -> bool:
    """Whether SIA wrote this page from its notes, which are searched as notes and with their trust."""
    return re.match(_EXPORTED, text[:4_000]) is not None


def is_adapter(text: str) -> bool:
    """Whether this is one of the files that SIA installs in a host, which say nothing about the project."""
    return re.search(r"(?m)^(?:<!--|#|//) managed-by-sia-adapter-v1\b", text[:2_000]) is not None


def is_minified(text: str) -> bool:
    return len(text) > 5_000 and len(text) > 400 * (text.count("\n") + 1) and text.count(" ") * 9 < len(text)


def _is_in_tests(folders: list[str], name: str) -> bool:
    # Such tools lie directly in the folder, so what is in a folder below it is a test again.
    outer = (
        [*folders[:1], *folders[:-1]]
        if name.endswith(".py") and not name.startswith("unittest_")
        else folders
    )
    return not _TEST_FOLDERS.isdisjoint(folders) or not _LIKELY_TEST_FOLDERS.isdisjoint(outer)


def _is_built(folders: list[str], name: str, text: str) -> bool:
    outer = folders[: folders.index("src")] if "src" in folders else folders
    return (
        not _COPIED_FOLDERS.isdisjoint(folders)
        or not _BUILT_FOLDERS.isdisjoint(outer[:1] if name.endswith((".py", ".go", ".rs")) else outer)
        or re.match(_BUILT_AT_THE_TOP, "/".join([*folders, name])) is not None
        or re.search(_BUILT_NAME, name) is not None
        or re.search(_BUILT_HEAD, text[:600]) is not None
        or "\n//# sourceMappingURL=" in text
        # A small hand-written module may have the same wrapper as a bundle.
        or (len(text) > 100_000 and ("define.amd" in text[:4_000] or "MODULE_NOT_FOUND" in text[:4_000]))
    )


def origins(path: str) -> list[str]:
    """Where the source would be if this JavaScript file, which has no mark of it, were a compiler's output."""
    stem, _, ending = path.rpartition(".")
    if ending not in ("js", "mjs", "cjs"):
        return []
    package = re.match(r"(?:(?:packages|apps|libs)/[^/]+/)?", stem)
    top, rest = (stem[: package.end()], stem[package.end() :]) if package else ("", stem)
    copies = [f"{top}src/{inner}" for inner in (rest, rest.partition("/")[2]) if inner and "src/" not in rest]
    return [
        f"{stem}.ts",
        f"{stem}.tsx",
        *(f"{each}.{own}" for each in copies for own in ("js", "jsx", "ts", "tsx")),
    ]


def role(path: str, is_code: bool, text: str = "") -> str:
    *folders, name = path.split("/")
    if is_test_file(path) or name == "conftest.py" or _is_in_tests(folders, name):
        return TEST
    if not is_code:
        is_prose = name.lower().endswith(PROSE) or re.match(_DOC_NAME, name)
        return DOC if is_prose or not _DOC_FOLDERS.isdisjoint(folders) else CONFIG
    if _is_built(folders, name, text):
        return GENERATED
    # A Java package is often named after `example.com`.
    outer = folders[: folders.index("src")] if "src" in folders else folders
    is_aside = not _EXAMPLE_FOLDERS.isdisjoint(outer) or not _DOC_FOLDERS.isdisjoint(outer[:1])
    return EXAMPLE if is_aside or ".stories." in name else SOURCE
