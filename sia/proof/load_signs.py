"""The signs in a file's name or text that it loads code, or is loaded, in a way that imports do not show."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from sia.base import manifests
from sia.code.reach import FRONTS

# The languages whose imports are properly resolved.
FAMILIES = {
    "python": "python",
    **dict.fromkeys(("javascript", "typescript", "tsx"), "javascript"),
    "go": "go",
    "rust": "rust",
    "java": "java",
}

# Starting a process, importing by a computed name, reflection, and finding or reading source files.
_LOADS_ANYTHING = {
    "python": (
        r"\b(?:subprocess|multiprocessing|ProcessPoolExecutor|create_subprocess_\w+|pexpect|plumbum|pytester|testdir"
        r"|script_runner|xprocess|selenium|playwright|testcontainers|importlib|__import__|import_module|import_string"
        r"|pkgutil|pkg_resources|runpy|pydoc|doctest|load_tests|lazy_loader|__path__|__subclasses__|entry_points"
        r"|getsource\w*|getmembers|Unpickler|unsafe_load|dictConfig|fileConfig|ctypes|cffi"
        r"|listdir|scandir|iterdir|[ir]?glob|copytree)\b"
        r"|\b(?:os\.(?:system|popen|exec|spawn|posix_spawn|walk)|sys\.(?:modules|path|meta_path)|gc\.get_)"
        r"|\b(?:pickle|dill|joblib|torch)\.load|\.(?:walk|discover)\(|(?<![\w.])(?:exec|eval)\("
        r"|\bfrom os import [^\n]*\b(?:system|popen|walk|exec|spawn)|\bfrom sys import [^\n]*\b(?:modules|path)"
        r"|\b(?:import|from) (?:sh|imp|pty|docker|invoke|pickle(?= import))\b|\W\.py[\"']"
    ),
    "javascript": (
        r"\b(?:child_process|worker_threads|execa|shelljs|cross-spawn|tinyexec|zx|playwright|puppeteer|cypress|webdriver"
        r"|testcontainers|createRequire|readdir\w*|opendir\w*|glob\w*Sync|glob|globby|require-(?:dir\w*|all)"
        r"|proxyquire|rewire|esmock|jiti|esbuild|webpack|rollup|reflect-metadata)\b"
        r"|\b(?:require|import|requireActual|importActual)\s*\((?!\s*(?:'[^'\n]*'|\"[^\"\n]*\")\s*[,)])"
        r"|\brequire\.(?:context|cache|main)|\b(?:eval|Function|Worker)\(|\b(?:Bun\.spawn|Deno\.Command)"
        r"|[\"'](?:node:)?(?:vm|cluster|module)[\"']\)?;?$|[\"']vite[\"']|[^\w\]]\.[cm]?[jt]sx?[\"'`]"
    ),
    "go": (
        r'"(?:os/exec|plugin|go/(?:parser|build|importer))"|golang\.org/x/tools|go\.uber\.org/(?:fx|dig)|testcontainers'
        r'|testscript|\b(?:StartProcess|ForkExec|ReadDir|Walk|WalkDir|Glob)\(|//go:(?:linkname|embed)|\.go"'
    ),
    "rust": (
        r"\b(?:Command|CARGO_BIN_EXE_\w+|assert_cmd|trybuild|trycmd|escargot|libloading|read_dir|walkdir|glob"
        r'|include_dir|automod)\b|\binclude!|\.rs"'
    ),
    "java": (
        r"\b(?:ProcessBuilder|getRuntime|forName|loadClass|ServiceLoader|ClassLoader|Reflections|ClassGraph|archunit"
        r'|testcontainers|listFiles|SelectPackages|java\.lang\.reflect|Files\.(?:walk\w*|list|find))\b|\.java"'
    ),
}
# One file that uses such a framework is enough: a test then meets the project's code without importing either.
_FRAMEWORKS = {
    "python": (
        r"(?:^|[:;])[ \t]*(?:from|import) (?:django|scrapy|airflow|celery|pyramid|odoo|frappe|hydra|stevedore|zope|connexion"
        r"|dependency_injector|injector|behave|pytest_bdd)\b"
    ),
    "javascript": (
        r"(?:from|require\(|import)\s*[\"'](?:next|nuxt|astro|gatsby|egg|sails|inversify|tsyringe|typedi|awilix|typeorm"
        r"|\$app|#app|#imports|@(?:nestjs|angular|nuxt|remix-run|sveltejs|ember|adonisjs|cucumber)|@fastify/autoload)[/\"']"
    ),
    "java": (
        r"^import (?:static )?(?:org\.springframework|(?:javax|jakarta)\.(?:inject|enterprise|ejb|persistence|ws)"
        r"|com\.google\.inject|dagger|io\.(?:quarkus|micronaut|cucumber)|org\.mapstruct)\b"
    ),
}
_LOADED_BY_NAME = (
    r"(?:^|/)(?:(?:setup|noxfile|manage|sitecustomize|usercustomize)\.py|\.[^/]*rc\.\w+|\.pnp\.\w+"
    r"|[^/]*\.(?:config|conf|setup|workspace)\.[cm]?[jt]sx?|setupTests\.\w+|__mocks__/.*|(?:package|module)-info\.java)$"
)


def loads_anything(family: str, text: str) -> bool:
    return re.search(_LOADS_ANYTHING[family], text, re.MULTILINE) is not None


def reaches_out(text: str) -> bool:
    """Whether it may talk to a server or read a file, and so meet the project's work with no import."""
    pattern = (
        r"(?i)https?\b|\b(?:requests|httpx|urllib3?|socket|fetch|axios|grpc|connect|open|read_?(?:text|file))"
    )
    return re.search(pattern, text) is not None


def uses_framework(family: str, text: str) -> bool:
    return family in _FRAMEWORKS and re.search(_FRAMEWORKS[family], text, re.MULTILINE) is not None


def is_loaded_by_name(path: str) -> bool:
    """Whether a tool loads this code for tests that do not import it."""
    return re.search(_LOADED_BY_NAME, path) is not None


def has_session_hooks(path: str, text: str) -> bool:
    """The hooks and plugins of a conftest.py act on the whole session, not only on its own folder."""
    return f"/{path}".endswith("/conftest.py") and re.search(r"(?m)^(?:def )?pytest_\w+", text) is not None


# Two neighbouring parts of a path or a dotted name. The first is empty at the start of one, and `.` after `./`.
Name = tuple[str, str]

_TESTING = r"test|spec|jest|mocha|jasmine|\b(?:ava|tape?|uvu|node|tsx)\b"
# A step of a script that reads source and runs none of it.
_LINTING = r"(?<![\w./-])(?:eslint|prettier|biome|oxlint|stylelint) [^&|;]*"
_WORD = r"[\w./-]+"
# These say what other packages may import, which the resolver follows, or load nothing.
_INERT_KEYS = {"name", "description", "keywords", "main", "module", "types", "typings", "exports", "files"}
_INERT_KEYS |= {"repository", "homepage", "bugs", "dependencies", "devDependencies", "peerDependencies"}
# These package, format or check the source, and run none of it for a test.
_INERT_TOOLS = {
    "setuptools",
    "setuptools_scm",
    "flit",
    "ruff",
    "black",
    "isort",
    "mypy",
    "pyright",
    "codespell",
}


def names_of_file(path: str, family: str, files: Collection[str]) -> set[Name]:
    *folders, name = path.split("/")
    stem, _, extension = name.rpartition(".")
    parts = [*folders, *stem.split(".")]
    found = {(parts[-1], extension)}
    if family in ("go", "rust"):
        return found
    found |= {(".", parts[-1]), *pairwise(parts[-2:])} if "." not in stem else {(parts[-2], parts[-1])}
    if stem in (*FRONTS, "__main__") and folders:
        parts = folders
        found |= {(".", parts[-1]), *pairwise(parts[-2:])}
    is_in_package = "/".join([*parts[:-1], "__init__.py"]) in files
    if family == "java" or (family == "python" and not is_in_package) or len(parts) == 1:
        found.add(("", parts[-1]))
    # `app.test.js` is not named by every mention of some `.test.js`.
    return found - {(parts[-1], extension)} if "." in stem.strip(".") else found


def _said(words: Iterable[str]) -> set[Name]:
    found: set[Name] = set()
    for word in words:
        found.update(pairwise(["." if word[0] in "./" else "", *filter(None, re.split(r"[./]", word))]))
    return found


def names_in_settings(path: str, text: str) -> set[Name]:
    if f"/{path}".endswith("/package.json"):
        held = manifests.load("package.json", text)
        scripts = (str(each) for each in manifests.table(held, "scripts").items())
        scripts = (re.sub(_LINTING, "", each) for each in scripts)
        held = {**held, "scripts": [each for each in scripts if re.search(_TESTING, each)]}
        text = str({key: value for key, value in held.items() if key not in _INERT_KEYS})
    elif f"/{path}".endswith("/pyproject.toml") and (held := manifests.load("pyproject.toml", text)):
        tools = {
            name: each for name, each in manifests.table(held, "tool").items() if name not in _INERT_TOOLS
        }
        if "coverage" in tools:
            tools["coverage"] = manifests.table(held, "tool", "coverage", "run").get("plugins")
        project = manifests.table(held, "project")
        text = str([tools, *(project.get(key) for key in ("scripts", "gui-scripts", "entry-points"))])
    return _said(set(re.findall(_WORD, text)))


def names_in_strings(path: str, family: str, text: str, imported: Collection[str]) -> set[Name]:
    """Only a string with no space in it can be the name of a module or a file."""
    quotes = "\"'`" if family in ("javascript", "go") else "\"'"
    strings = set(re.findall(rf"[{quotes}]([^\s{quotes}]{{1,300}})(?=[{quotes}])", text)).difference(imported)
    found = _said(set(re.findall(_WORD, " ".join(strings))))
    if path.endswith("/__init__.py"):
        # `from package import *` loads the modules that `__all__` lists.
        found |= {(path.split("/")[-2], each) for each in strings}
    return found


def names_in_code(family: str, text: str) -> set[Name]:
    """Java can name a class with no import, and Python a submodule that something else has imported."""
    if family == "java":
        return {("", word) for word in re.findall(r"\w+", text)}
    dotted = set(re.findall(r"\b\w++(?:\.\w++)+", text)) if family == "python" else ()
    return {pair for word in dotted for pair in pairwise(word.split("."))}
