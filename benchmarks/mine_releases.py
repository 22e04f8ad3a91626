"""Mine file localisation tasks from the published releases that releases.txt lists.

A task is a release that changed one source file. The query is its changelog entry, and the corpus is an
earlier release. Archives are only read: nothing in them is built or run.
"""

import argparse
import difflib
import html
import json
import os
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin
from urllib.request import urlopen

PAIRS, TASKS, MIN_SOURCES, MAX_FILES = 24, 8, 20, 2500
CODE = re.compile(r"\.(py|[cm]?js|jsx|tsx?)$")
ASSET = re.compile(r"\.(json|ya?ml|html|s?css|ejs|sh|c|pyx)$")
NOT_SOURCE = re.compile(
    r"(^|/)(_*(tests?|mocks|fixtures)_*|testing|spec|docs?|examples?|demos?|bench\w*|scripts|"
    r"dist|build|umd|pkg|static|_?vendor|node_modules|\.[^/]*)(/|$)"
    r"|[._-](test|spec|min|d|config|conf)\.\w+$|(^|/)(test_\w*|conftest|setup|_*version_*|g\w+file)\.\w+$",
    re.I,
)
INERT = re.compile(r"$|#|//|/?\*|.*version.*\d+(\.|, ?)\d+", re.I)
CHANGELOG = re.compile(r"(^|/)(change(log|s)|history|news|release-notes)(\.(md|rst|txt))?$", re.I)
RELEASE = re.compile(
    r"(?:#+ *|\*\*)?(?:<\w+>|\[ .*\] )?\[?(?:[a-z]+/|version |release )?v?(\d+\.\d+[\w.-]*)", re.I
)
CHORE = re.compile(
    r"\b(bump\w*|upgrad\w*|dep(s|endency|endencies)?|refactor\w*|typos?|docs?|document(ation|ed)|readme|"
    r"tests?|chore|ci|travis|typings?|typescript|type (def|hint|annot|decl)\w*|d\.ts|mypy|changelog|"
    r"clean ?up|linting|internal|(re-?)?(publish|releas)\w*|package\.json|npm|pypi|packaging|"
    r"contributors?|committers|maintenance|revert\w*|licen[sc]e|bundles|advisory)\b"
    r"|\btypes\W*:|exported types|type compat|\bupdated? \S+ (minimum )?(version|(to|from) \W?v?\d)",
    re.I,
)
CLUTTER = (
    (r"^.*Thanks \[@.*?! - |([Bb]y )?\[[^\]]*\]\(https?://github\.com/[\w-]+/?\)|`[^`<]*<http[^>]*>`_+", ""),
    (r"\[((?:[^\[\]]|\[\])*)\]\([^)]*\)|\[([^\]]*)\]\[[^\]]*\]", r"\1\2"),
    (r"(<?https?:/|/github\.com)/\S+|:(issue|pull|pr|user|gh\w*):`[^`]*`|\*\*|`[\da-f]{7,40}`", ""),
    (r":\w+:`~?", "`"),
    (r"\b([Tt]hanks|Contributed by|[Pp]atch by)\b.*|\(by [^)]*\)|(?<=\. )\([\w, -]+\)$", ""),
    (r"(\bby |, )?(?<![\w`'\"])@(?!(import|media|supports|keyframes|font|charset)\b)[\w-]+(?![\w/-])", ""),
    (
        r"(?i)((fix(es|ed)?|closes?|see|issues?|pr),? )?([\w/-]*#|\bgh-)\d+\b|\b(?=[a-f]*\d)[\da-f]{7,40}\b",
        "",
    ),
    (r"(\(|, )([A-Z][a-zà-ÿ]+ ){1,2}[A-Z][a-zà-ÿ]+\W*$", ""),
    (r"(?<![\w`])\[[\s,;]*\](?!`)", ""),
    (r"(?<![\w`])\(([\s,;&]|by|and)*\)(?!`)|\s+(?=[.,](\s|$))", ""),
    (r"(?i)([\s,.:;-]+(see|refs?|by|and|closes)\b)*[\s,.:;-]*$", ""),
    (r"\s+", " "),
)


class Release(NamedTuple):
    sources: dict[str, list[str]]
    changelog: str
    files: int
    assets: dict[str, int]


class Fix(NamedTuple):
    older: str
    newer: str
    query: str
    path: str
    touched: set[str]
    added: set[str]


def number(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in [*version.split("."), "0", "0"][:3])


def output(*command: str, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, check=True, timeout=900)
    return done.stdout.decode(errors="replace")


def pip_index() -> str:
    usage = output("pip", "download", "--help")
    return os.environ.get("PIP_INDEX_URL") or str(re.findall(r"Index\s+\(default\s+([^\s)]+)", usage)[0])


def published(package: str, index: str) -> dict[str, str]:
    """Each final release, with what to ask its registry for."""
    if package.startswith("npm:"):
        versions = json.loads(output("npm", "view", package[4:], "versions", "--json"))
        return {v: f"{package[4:]}@{v}" for v in versions if "-" not in v}
    page = f"{index.rstrip('/')}/{package}/"
    with urlopen(page, timeout=180) as reply:
        links = re.findall(r'href="([^"#]+-(\d+(?:\.\d+){1,2})\.tar\.gz)', reply.read().decode())
    return {version: urljoin(page, html.unescape(link)) for link, version in links}


def fetch(package: str, wanted: dict[str, str], store: Path) -> dict[str, Path]:
    stem = package.removeprefix("npm:").lstrip("@").replace("/", "-")
    paths = {version: store / f"{stem}-{version}.tgz" for version in wanted}
    missing = {path: wanted[version] for version, path in paths.items() if not path.exists()}
    if missing and package.startswith("npm:"):
        output("npm", "pack", "--ignore-scripts", "--silent", *missing.values(), cwd=store)
        return paths
    for path, url in missing.items():
        with urlopen(url, timeout=180) as reply:
            path.write_bytes(reply.read())
    return paths


def read(archive: Path) -> Release:
    texts, sizes = {}, {}
    with tarfile.open(archive) as members:
        for member in members:
            path = member.name.partition("/")[2]
            if not member.isfile():
                continue
            sizes[path] = member.size
            wanted = CHANGELOG.search(path) or (CODE.search(path) and not NOT_SOURCE.search(path))
            if wanted and "node_modules" not in path:
                data = members.extractfile(member)
                texts[path] = data.read().decode(errors="replace") if data else ""
    code = [path for path in texts if CODE.search(path)]
    # Where there is a src folder, lib and its like are built from it. Bundles lie at the top.
    in_src = [path for path in code if re.match(r"src(\.ts)?/", path)]
    sources = {
        path: [line for line in map(str.strip, texts[path].splitlines()) if not INERT.match(line)]
        for path in (in_src if len(in_src) >= 10 else code)
        if ("/" in path or len(texts[path]) < 100_000 or path.endswith(".py"))
        and not re.search(
            r"^//# sourceMappingURL|^Object\.defineProperty\(exports, .__esM", texts[path], re.M
        )
    }
    logs = [text for path, text in texts.items() if CHANGELOG.search(path)]
    folders = {path.rpartition("/")[0] for path in sources} - {""}
    assets = {p: size for p, size in sizes.items() if p.rpartition("/")[0] in folders and ASSET.search(p)}
    return Release(sources, max(logs, key=len, default=""), len(sizes), assets)


def entries(changelog: str) -> dict[str, list[str]]:
    """Each version's items, less those under a heading for chores."""
    found: dict[str, list[str]] = {}
    items: list[str] = []
    skipping = continues = False
    for line, below in pairwise([*changelog.splitlines(), ""]):
        if release := RELEASE.match(line):
            items, skipping, continues = found.setdefault(release[1], []), False, False
        elif re.match(r"#+ |\*\*[\w ]+:?\*\*:?$|[\w ]{,30}:$", line) or re.fullmatch(r"[-=~^]{3,}", below):
            skipping, continues = bool(CHORE.search(line)), False
        elif re.match(
            r"\W*$|\[.*\]: |\.\. |<a |Released |\d+ \w+ \d{4}$|\W*Full Changelog|\[View commits", line
        ):
            continues = False
        elif not skipping:
            bullet = re.match(r"\s*[-*+] +", line)
            if not bullet and items and (continues or line.startswith(" ")):
                items[-1] += f" {line}"
            else:
                items.append(line[bullet.end() if bullet else 0 :])
            continues = True
    return found


def query_of(items: list[str]) -> str:
    kept = []
    for item in items:
        for pattern, replacement in CLUTTER:
            item = re.sub(pattern, replacement, item)
        item = item.lstrip(" ,.:;-!").rstrip(" ,:;-([")
        if item and not CHORE.search(item):
            kept.append(item)
    wordy = all(len(re.findall(r"\S*[A-Za-z]\S*", item)) >= 6 for item in kept)
    return "\n".join(kept) if len(kept) <= 2 and wordy else ""


def only_change(old: Release, new: Release) -> tuple[str, set[str], set[str]] | None:
    """The one changed file, the lines that the change removed or lay between, and those that it brought."""
    changed = [p for p in {*old.sources, *new.sources} if old.sources.get(p, []) != new.sources.get(p, [])]
    if len(changed) != 1 or old.assets != new.assets or changed[0] not in old.sources.keys() & new.sources:
        return None
    before, after = old.sources[changed[0]], new.sources[changed[0]]
    hunks = difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(3)
    touched = {line for hunk in hunks for line in before[hunk[0][1] : hunk[-1][2]] if len(line) > 4}
    return changed[0], touched, set(after) - set(before)


def fits(fix: Fix, version: str, corpus: Release) -> bool:
    lines = set(corpus.sources.get(fix.path, []))
    return (
        number(version) <= number(fix.older)
        and len(corpus.sources) >= MIN_SOURCES
        and corpus.files <= MAX_FILES
        and 2 * len(fix.touched & lines) > len(fix.touched)
        and 2 * len(fix.added & lines) <= len(fix.added)
    )


def share(fixes: list[Fix], releases: dict[str, Release]) -> Iterator[tuple[str, Fix]]:
    """Give fixes to the corpus that takes most of them. Each corpus has to earn its indexing."""
    room, least = TASKS, 2
    while fixes and room >= least:
        takes = {v: [fix for fix in fixes if fits(fix, v, release)] for v, release in releases.items()}
        best = max(takes, key=lambda version: (min(len(takes[version]), room), number(version)))
        taken = takes[best][:room]
        if len(taken) < least:
            return
        yield from ((best, fix) for fix in taken)
        fixes, room, least = [fix for fix in fixes if fix not in taken], room - len(taken), 3


def mine(package: str, first: str, last: str, index: str, store: Path) -> list[dict[str, object]]:
    places = published(package, index)
    versions = sorted((v for v in places if number(first) <= number(v) <= number(last)), key=number)
    log = entries(read(fetch(package, {last: places[last]}, store)[last]).changelog)
    queries = {pair: query for pair in pairwise(versions) if (query := query_of(log.get(pair[1], [])))}
    # The same words for two releases are a backport or a second try, so only the later one counts.
    pairs = list({query: pair for pair, query in queries.items()}.values())[-PAIRS:]
    archives = fetch(package, {version: places[version] for pair in pairs for version in pair}, store)
    releases = {version: read(archive) for version, archive in archives.items()}
    fixes = [
        Fix(older, newer, queries[older, newer], *change)
        for older, newer in pairs
        if (change := only_change(releases[older], releases[newer]))
    ]
    tasks: list[dict[str, object]] = [
        {"id": f"{package}@{f.newer}", "package": package, "version": v, "query": f.query, "gold": [f.path]}
        for v, f in share(fixes, releases)
    ]
    print(
        f"{package}: {len(log)} entries, {len(pairs)} pairs, {len(fixes)} fixes, {len(tasks)} tasks",
        file=sys.stderr,
    )
    return tasks


def write_tasks(out: Path) -> None:
    store, index = out / "archives", pip_index()
    store.mkdir(parents=True, exist_ok=True)
    listed = Path(__file__).with_name("releases.txt").read_text().splitlines()
    rows = [line.split() for line in listed if line and not line.startswith("#")]
    with ThreadPoolExecutor(6) as pool:
        jobs = {name: pool.submit(mine, name, first, last, index, store) for name, first, last in rows}
    failed = {name: job.exception() for name, job in jobs.items() if job.exception()}
    if failed:
        sys.exit("\n".join(f"{name} could not be mined: {error!r}" for name, error in failed.items()))
    lines = [json.dumps(task) + "\n" for job in jobs.values() for task in job.result()]
    (out / "tasks.jsonl").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for tasks.jsonl and the archives")
    write_tasks(parser.parse_args().out)


if __name__ == "__main__":
    main()
