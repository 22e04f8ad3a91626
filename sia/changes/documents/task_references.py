"""What the text of a task refers to: requirements, other tasks, and the paths that it creates, changes or removes."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.base.sentences import sentences
from sia.changes.documents.blocks import Block, plain, without_code
from sia.changes.documents.ids import respelled, slug

Certainty = Literal["certain", "likely", "implied"]
"""`likely` is a lone `(R2)`, which may be a product. `implied` links a test but never refuses a plan."""

MAX_RANGE = 200

_ID = lazy_pattern(
    r"(?<![A-Za-z\d_.-])(?<![a-z]/)(?P<prefix>(?P<kind>N?FR|CR|REQ|R)[-‑]?(?P<area>[A-Z]{1,12}-?)??)"
    r"(?P<number>\d{1,6})(?P<tail>[a-z]?(?:\.\d{1,3}){0,3})"
    r"(?:(?: ?(?:[-–—~]|\.{2,3}) ?(?P=prefix)| (?:to|through) (?P=prefix)|[-–~]|\.\.)(?P<last>\d{1,6}))?"
    r"(?P<more>(?:/\d{1,6})*)(?![A-Za-z\d_]|\.[a-z]|/[a-z])"
)
_INTRODUCERS = ("requirement", "requirements", "req", "reqs", "ref", "refs", "|")
_VERBS = ("covers", "satisfies", "implements", "fulfils", "fulfills", "addresses")
_LABEL = lazy_pattern(
    r"(?i)(?:^|[(\[_|] ?|[.;—–-] |validates:? )(requirements?|reqs?|要件|需求)(?: ?[:：]| (?=\d))"
)
_SEPARATOR = lazy_pattern(r" ?[,;、] ?| and ")
_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,2}"
_CRITERIA = lazy_pattern(
    rf"(?i)(?:[a-z ]{{1,40}} for (?=\d+\.\d)|req(?:uirement)?s?\.? ?|and )?({_NUMBER})[a-z]?"
    rf"(?: ?(?:[-–~]|to) ?({_NUMBER}))?(?:\.[x*])?(?: ?\(.*|[)\]_.]+(?: .*)?| [-–—] .*)?"
)
_TASK_ID = r"(?:tasks? ?#?)?(T-?\d{1,6}[a-z]?|\d{1,4}(?:\.\d{1,3}){0,4}[a-z]?)(?![\w%]|\.\d)"
_DEPENDS = lazy_pattern(
    r"(?i)(?<!not )(?<!no )\b(?:(?:depends(?: on)?|blocked by):? ?|"
    r"(?:dependenc(?:y|ies)|deps|prerequisites?): ?"
    r"|(?:after|requires|needs):? (?=T-?\d|tasks? ))"
)
_NEXT_TASK = lazy_pattern(
    rf"(?i)(,? and |[,&+] ?| ?(?:[-–—~]|\.{{2,3}}) ?| to | through )?`?{_TASK_ID}`?(?: ?\([^()]{{0,80}}\))?"
)


def cited_requirements(text: str) -> Iterator[tuple[str, Certainty]]:
    """Citations in one block of plain text."""
    text = respelled(text)
    if "R" in text:
        for match in _ID.finditer(text):
            certainty = _certainty(match, text[max(0, match.start() - 80) : match.start()])
            if certainty:
                yield from _expanded(match, certainty)
    for label in _LABEL.finditer(text):
        yield from _listed(text[label.end() : label.end() + 4000].strip(), label[1].lower() == "requirement")


def _certainty(match: re.Match[str], before: str) -> Certainty | None:
    if match["area"] or match["kind"] == "REQ":
        return "implied" if match["kind"] in ("FR", "NFR", "REQ") else None
    if match["kind"] in ("FR", "NFR"):
        return "certain"
    lead = before.replace(" and ", ", ").rstrip(" ,`-NFRC0123456789")
    word = lead.rstrip(" :([").lower().rpartition(" ")[2].lstrip("([")
    if word in _INTRODUCERS or (word in _VERBS and (":" in lead[-3:] or match["number"][0] == "0")):
        return "certain"
    if word in _VERBS:  # "implements R2 uploads" may speak of a product
        return "implied"
    if re.search(r"(?i)research|risk|decision", before[-30:]):
        return None
    if match["number"].startswith("0"):
        return "certain"
    return "likely" if lead.endswith(("(", "[")) and match.string[match.end() :][:1] in ",)]`" else None


def _expanded(match: re.Match[str], certainty: Certainty) -> Iterator[tuple[str, Certainty]]:
    prefix, first = match["prefix"], match["number"]
    yield prefix + first + match["tail"], certainty
    if _is_range(match):
        for number, inside in _range(int(first), int(match["last"])):
            yield f"{prefix}{number:0{len(first)}}", "implied" if inside else certainty
    for other in match["more"].split("/")[1:]:
        yield prefix + other, certainty


def _is_range(match: re.Match[str]) -> bool:
    """`FR-003-1` is a part of one requirement, and `FR-001-2024` a date."""
    if not match["last"] or "." in match["tail"]:
        return False
    joint = match.string[match.end("tail") : match.start("last")]
    is_usual = 0 < int(match["last"]) - int(match["number"]) <= MAX_RANGE
    return is_usual or joint != "-" or len(match["last"]) == len(match["number"])


def _range(first: int, last: int) -> list[tuple[int, bool]]:
    """The numbers after `first`, and whether each is inside the range, where a spec may have a gap."""
    step = 1 if last > first else -1
    inside = range(first + step, last, step) if abs(last - first) <= MAX_RANGE else ()
    return [*((number, True) for number in inside), (last, False)]


def wide_ranges(text: str) -> Iterator[str]:
    """The ranges of requirements that are past the limit, of which only the ends are read."""
    text = respelled(text)
    for match in _ID.finditer(text):
        is_wide = _is_range(match) and abs(int(match["last"]) - int(match["number"])) > MAX_RANGE
        if is_wide and _certainty(match, text[max(0, match.start() - 80) : match.start()]):
            yield match[0]
    for label in _LABEL.finditer(text):
        for part in _SEPARATOR.split(text[label.end() : label.end() + 4000].strip()):
            if (criteria := _CRITERIA.fullmatch(part)) and criteria[2]:
                first, last = (int(each.partition(".")[0]) for each in criteria.groups())
                if abs(last - first) > MAX_RANGE:
                    yield f"{criteria[1]}–{criteria[2]}"
            elif not criteria and not _ID.match(part):
                break


def _listed(value: str, singular: bool) -> Iterator[tuple[str, Certainty]]:
    """Kiro's `1.1, 8.2`, or requirement names. Prose such as `Python 3.11, 3.12` ends the list."""
    for position, part in enumerate(_SEPARATOR.split(value)):
        if criteria := _CRITERIA.fullmatch(part):
            first = criteria[1].partition(".")[0]
            yield first, "certain"
            if criteria[2] and ("." in criteria[2]) == ("." in criteria[1]):
                for number, inside in _range(int(first), int(criteria[2].partition(".")[0])):
                    yield str(number), "implied" if inside else "certain"
        elif re.fullmatch(r"`?[a-z]+(?:-[a-z\d]+)+`?[.)]?", part):
            yield slug(part), "implied"
        elif not _ID.match(part):
            if singular and not position and not _ID.search(value) and slug(value):
                yield slug(value.partition(")")[0]), "implied"
            return


def cited_tasks(text: str) -> Iterator[tuple[str, bool]]:
    """Ids of the tasks this one depends on, and whether each ends a range begun by the one before."""
    text = respelled(text)
    for lead in _DEPENDS.finditer(text):
        at = lead.end()
        while (found := _NEXT_TASK.match(text, at)) and (found[1] or at == lead.end()):
            is_counting = found[0].isdigit() and re.match(
                r" (?!and |to |through )[a-z]", text[found.end() :][:9]
            )
            if is_counting and ":" not in lead[0]:  # "depends on 2 libraries"
                break
            yield found[2], (found[1] or "").strip() in ("-", "–", "—", "~", "..", "...", "to", "through")
            at = found.end()


Role = Literal["new", "changed", "gone", "named"]

MAX_ROLES_IN_SENTENCE = 50


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_EXTENSIONS = _names(
    "adoc astro bash bat bazel c cc cfg cjs clj cmake conf cpp cs csproj css csv cxx dart erl ex exs feature "
    "fs gif go gql gradle graphql h hbs hcl hpp hs htm html ico ini ipynb j2 java jinja jl jpeg jpg js json "
    "jsonc jsonl jsx kt kts less lock lua md mdc mdx mjs mk ml mts nix pdf php pl plist png prisma proto ps1 "
    "py pyi rb rs rst sass scala scss sh sln sol sql svelte svg swift tex tf tmpl toml ts tsv tsx txt vue "
    "xaml xml yaml yml zig zsh"
)
_FILE_NAMES = _names(
    "Makefile Dockerfile Containerfile Gemfile Rakefile Procfile Jenkinsfile Justfile LICENSE CODEOWNERS "
    "go.mod go.sum MANIFEST.in .gitignore .gitattributes .dockerignore .editorconfig .env .env.example "
    ".npmrc .nvmrc .prettierrc .eslintrc .babelrc .flake8 .coveragerc"
)
_PRODUCTS = _names(
    "node next nuxt vue react express three d3 chart nest angular ember backbone alpine moment day p5 pdf "
    "highlight cytoscape auth nextauth video socket solid transformers llama whisper"
)
_OBJECTS = _names("self this cls res resp req response request ctx obj os sys np pd args console process e r")
_COMMANDS = _names(
    "bash bun bundle cargo cat cd chmod cp curl deno diff docker dotnet echo from gcc gh git go grep import "
    "java jest kubectl ls make mkdir mv mypy node npm npx php pip pnpm poetry pytest python python3 rg rm "
    "ruby ruff sed sh sia source touch tsc tsx uv vitest yarn get post put patch delete"
)
_TOKEN = lazy_pattern(r"`([^`]{1,300})`|[^\s`,;\"“”<>|、。，：（）「」—]+")
_LINK = lazy_pattern(r"\[([^\[\]]{1,300})\]\(([^()\s]{1,300})\)")
_PLACE = lazy_pattern(r"(?:::.*|#.*|:~?L?\d[\d,:L–~+ -]*|:[A-Za-z_]\w*(?:\(\))?)$")
_PARTICLE = lazy_pattern(r"(?<=\.)([a-z]{1,6})[^\x00-\x7f][^/]*$")
_CJK_LEAD = lazy_pattern(r"^(?:创建|新建|修改|更新|在|[^\x00-\x7f]+[をにはのでと])(?=[A-Za-z])")
_HOST = lazy_pattern(r"[\w.-]+\.(?:com|org|net|io|dev|ai|app|co|in)/")
_SHAPE = lazy_pattern(r"[^\\:*?\"'<>|{}=&;,!%^#]+")

_CLAUSE = r"(?:^|[:;,(—–|] ?| - |\b(?:and|then) )(?:\[[^\]]{1,12}\] ?|\(P\) )*"
_FILLER = r"(?: (?:an?|the|new|empty|existing|test|files?|module|script|package|called|named|at))*:? ?$"
_CREATE = r"create[sd]?|new(?: files?)?|add|write|scaffold|files? to (?:create|add)|创建|新建|新規作成"
_CHANGE = (
    r"modif(?:y|ies|ied)|change|update|edit|extend|refactor|rewrite|fix|files? to (?:modify|change)|修改"
)
_CREATES = lazy_pattern(rf"(?i){_CLAUSE}(?:{_CREATE}){_FILLER}")
_CHANGES = lazy_pattern(rf"(?i){_CLAUSE}(?:{_CHANGE}){_FILLER}")
_THING = r"(?:(?!(?:for|on|when|from|of|that|which|with|to|in|as|by|links?|references?|calls?)\b)\S+ ){1,6}"
_CREATES_IN = lazy_pattern(rf"(?i){_CLAUSE}create {_THING}(?:in|at) $")
_CHANGES_IN = lazy_pattern(
    rf"(?i){_CLAUSE}(?:(?:modify|change|update|edit|refactor) {_THING}in|add {_THING}to) $"
)
_LABELLED = lazy_pattern(r"[:：] ?$")
# "Write out.csv" and "Add report.pdf" may be what the program does, so those two verbs state nothing.
_KEYWORD = lazy_pattern(
    rf"(?i)(?:\[[^\]]{{1,12}}\] ?|\(P\) |step \d+: )*"
    rf"(?:(?:create|new|创建|新建|新規作成|{_CHANGE}){_FILLER}"
    rf"|create {_THING}(?:in|at) $|(?:modify|change|update|edit|refactor) {_THING}in $|add {_THING}to $)"
)
_REMOVES = lazy_pattern(
    r"(?i)\b(?:delete|remove|drop|rename|move|git rm|git mv|clean up)[sd]?"
    r"(?: (?:the|old|legacy|unused|temporary|files?|module))*:? $"
)
_HEDGE = lazy_pattern(
    r"(?i)\b(?:if|unless|optional(?:ly)?|maybe|may|might|could|consider|or|either|temporar\w+|scratch|"
    r"e\.g|example|such as|similar|like|as needed|never|not|don't|avoid|no changes?|unchanged|"
    r"when|whenever|at run ?time|verify|manually)\b"
)
_LATE_HEDGE = lazy_pattern(
    r"(?i)^`?,? \(?(?:or|if|unless|only)\b|\b(?:if|as|when|where) (?:needed|necessary|required|applicable)\b|"
    r"\(optional\b|\bno changes?\b|\bat run ?time\b|\btemporar|\bor (?:similar|equivalent)\b"
)
_JOINER = lazy_pattern(r"(?: ?\([^()]{0,80}\))?(?:,? and |,? & |[,、] ?)")
_NOTE = lazy_pattern(
    r"(?i) ?(?:[(\[]|[-–—] )(new|create|modif(?:y|ied)|update|edit|delete)(?: file)?(?:[)\],]|$)"
)
_ELSEWHERE = lazy_pattern(
    r"(?i)(?: \w+)? (?:to|into|as|entry)\b|['’]s| (?:support|handling|pars\w+|callers?)\b"
)
_IN_FOLDER = lazy_pattern(r"(?i)(?: \w+)? (?:in|under|inside|for each|at)\b")


class _Mention(NamedTuple):
    path: str
    role: Role
    is_stated: bool


def named_paths(blocks: list[Block]) -> list[tuple[str, Role]]:
    """Each mention of a path in a task's blocks. The first block is the task's own line."""
    return [(each.path, each.role) for each in _all_mentions(blocks)]


def stated_paths(blocks: list[Block]) -> set[str]:
    """Those made new or changed by a label, a note in brackets or the keyword that opens a line, and not by prose."""
    return {each.path for each in _all_mentions(blocks) if each.is_stated and each.role in ("new", "changed")}


def _all_mentions(blocks: list[Block]) -> list[_Mention]:
    """Where a task has a field for its files, what its prose says of any other is background."""
    listed = {each.path for each in _written_mentions([block for block in blocks if block.lists_file])}
    return [each for each in _written_mentions(blocks) if not listed or each.path in listed]


def _written_mentions(blocks: list[Block]) -> list[_Mention]:
    found: list[_Mention] = []
    label, label_level = "", 0
    for block in blocks:
        if not block.is_prose:
            continue
        text = plain(block.text)
        if block.level < label_level or block.kind != "item":
            label = ""
        if "." in text or "/" in text or "file" in text or "LICENSE" in text:
            for at, sentence in enumerate(sentences(_LINK.sub(_link_path, text))):
                found += _mentions(sentence, label, block.starred or block.quoted, opens=not at)
        if text.endswith(":") and not (label and _HEDGE.search(label)):
            label, label_level = f"{text[-80:]} ", block.level + (block.kind == "item")
    return found


def _link_path(link: re.Match[str]) -> str:
    return link[1] if _path(link[1].strip("`"), True) else f"{link[1]} {link[2]}"


def _mentions(sentence: str, label: str, optional: bool, *, opens: bool) -> Iterator[_Mention]:
    spans = list(_spans(sentence))
    if not spans:
        return
    lead, tail = sentence[: spans[0][1]], sentence[spans[0][2] :]
    hedged = optional or bool(_HEDGE.search(label + without_code(lead)) or _LATE_HEDGE.search(tail))
    role: Role = "named"
    previous, is_stated = None, False
    for path, start, end in spans[:MAX_ROLES_IN_SENTENCE]:
        after = sentence[end : end + 40]
        if previous is None or not _JOINER.fullmatch(sentence, previous, start):
            before = sentence[max(0, start - 120) : start]
            role = _role(before or label, after, path)
            is_first = opens and previous is None
            is_stated = bool(
                _LABELLED.search(before or label) or (is_first and _KEYWORD.match(before or label))
            )
            hedged = hedged or bool(previous and _HEDGE.search(sentence[previous:start][-120:]))
        own = _noted_role(after) or role
        unclear = hedged or path.endswith("/") or ("/" not in path and _IN_FOLDER.match(after))
        shown: Role = "named" if unclear and own != "gone" else own
        yield _Mention(path, shown, is_stated or bool(_noted_role(after)))
        previous = end
    yield from (_Mention(path, "named", False) for path, _, _ in spans[MAX_ROLES_IN_SENTENCE:])


def _role(before: str, after: str, path: str) -> Role:
    if _REMOVES.search(before):
        return "gone"
    if _CREATES.search(before):
        is_loose = re.search(r"(?i)\b(?:add|write)\b", before) and _ELSEWHERE.match(after)
        # "... and write out.csv" tells what the program does, not what the task does.
        is_output = re.search(r"(?i)\b(?:and|then) write|creates", before) and not before.startswith(
            "Creates"
        )
        return "named" if is_loose or is_output else "new"
    if _CHANGES.search(before):
        return "changed"
    if "/" in path and _CREATES_IN.search(before):
        return "new"
    return "changed" if "/" in path and _CHANGES_IN.search(before) else "named"


def _noted_role(after: str) -> Role | None:
    note = _NOTE.match(after)
    if not note:
        return None
    word = note[1].lower()
    return "new" if word in ("new", "create") else "gone" if word == "delete" else "changed"


def _spans(sentence: str) -> Iterator[tuple[str, int, int]]:
    for token in _TOKEN.finditer(sentence):
        text = token[1] or _trimmed(token[0])
        if path := _path(text.strip(), bool(token[1])):
            start = token.start() if token[1] else token.start() + token[0].find(text)
            yield path, start, token.end() if token[1] else start + len(text)


def _trimmed(word: str) -> str:
    if len(word) > 300:
        return ""
    word = word.lstrip("(['*").rstrip(".:!?)]'*")
    return word if word.isascii() else _CJK_LEAD.sub("", _PARTICLE.sub(r"\1", word))


def _path(text: str, in_code: bool) -> str | None:
    if text in _FILE_NAMES:
        return text
    if ("." not in text and "/" not in text) or "://" in text:
        return None
    path = _PLACE.sub("", text.replace("\\", "/")).removeprefix("./")
    if not _SHAPE.fullmatch(path) or path[0] in "/~-$@" or "..." in path.replace("[...", ""):
        return None
    if _HOST.match(path) or path.count("(") != path.count(")") or (" " in path and _is_command(text)):
        return None
    if path.endswith("/"):
        return path if ".." not in path and " " not in path and (in_code or path.isascii()) else None
    path = posixpath.normpath(path)
    return path if not path.startswith("../") and _is_file(path, in_code) else None


def _is_command(text: str) -> bool:
    first, *rest = text.split() or [""]
    if first.lower() in _COMMANDS or first.startswith("./") or re.search(r"\.\w+$|bin/", first):
        return True
    return any(word.startswith(("-", "/", "./")) for word in rest) or bool(
        rest and re.match(r"(?:src|tests?|lib|scripts)/", rest[-1])
    )


def _is_file(path: str, in_code: bool) -> bool:
    folder, _, name = path.rpartition("/")
    stem, dot, extension = name.rpartition(".")
    if name in _FILE_NAMES:
        return True
    if folder and folder.rpartition(".")[2] in _EXTENSIONS and "." in folder.rpartition("/")[2][1:]:
        return False
    if extension == "js" and stem.lower() in _PRODUCTS and (stem[0].isupper() or not (in_code or folder)):
        return False
    if not folder:
        return bool(stem) and extension in _EXTENSIONS and stem.partition(".")[0] not in _OBJECTS
    if not dot:
        return in_code and folder.partition("/")[0] in ("bin", "scripts", ".ci", ".husky")
    return extension.lower() in _EXTENSIONS or bool(in_code and re.fullmatch(r"[a-z][a-z\d]{0,9}", extension))
