"""What a rule reaches: its scope, the target of an edit, and whether the two meet."""

from __future__ import annotations

import os

from sia.base import git, globs, paths
from sia.base.errors import Refusal
from sia.base.globs import Glob
from sia.base.hashes import digest
from sia.base.redaction import REDACTED, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


EVERYTHING = ("*", "**", "**/*")


def _lexical(root: str, path: str) -> str | None:
    """Project-relative with no `.` or `..`, before any link inside the project is followed."""
    path = os.path.normpath(path)
    inside = paths.relative(root, path)
    above, rest = path, ""
    while inside is None and above != os.path.dirname(above):  # the project may be reached through a link
        if paths.real(above) == root:
            return rest.rstrip("/")
        above, rest = os.path.dirname(above), f"{os.path.basename(above)}/{rest}"
    return inside


def normal(root: str, scope: str) -> str | None:
    """A scope as it is matched. None when it lies outside the project."""
    text = scope.strip().replace("\\", "/")
    found = _lexical(root, os.path.join(root, text))
    if found is None and text.startswith("/"):  # anchored, as in .gitignore
        found = os.path.normpath(text).replace(os.sep, "/").lstrip("/")
    if not found:
        return None if found is None else "**"
    return found + ("/" if text.endswith("/") else "")


def plain(scope: str) -> str:
    """One spelling for the ways of naming a folder."""
    return scope.removesuffix("/**").removesuffix("/*").rstrip("/")


def require(root: str, scope: str) -> str:
    found = normal(root, scope)
    if (
        found is None
        or len(scope) > globs.MAX_LENGTH
        or scope.startswith(("!", "~/"))
        or redact(scope) != scope
    ):
        fix = "Give one path or glob inside the project, such as `infra/` or `src/**/*.py`. A scope cannot be negated."
        raise Refusal.of("bad-input", f"{redact(scope)[:200]!r} cannot be a scope.", fix)
    return found


def in_home(root: str, scope: str) -> str | None:
    """A path in the home folder and outside the project, written from `~/`, whether or not a shell expanded that."""
    if os.path.isabs(scope) and _lexical(root, scope) is None:
        within = paths.relative(os.path.expanduser("~"), scope)
        return f"~/{within}" if within else None
    return scope if scope.startswith("~/") and scope[2:] and len(scope) <= globs.MAX_LENGTH else None


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def distinct_lines(content: str | None) -> set[str]:
    """By these a file or a cell is known again after an edit."""
    return {line.strip() for line in (content or "").split("\n")} - {""}


def most_bytes(path: str) -> int:
    """How large a file may be for its text to be judged. Pictures make a notebook far larger than its code."""
    return 100_000_000 if is_notebook(path) else 20_000_000


class Target:
    """What is about to be written: one file, a folder with all that is in it, or a glob."""

    def __init__(
        self, path: str, *, is_glob: bool = False, is_folder: bool = False, may_be_folder: bool = False
    ) -> None:
        self.path = path
        self.is_glob = is_glob
        self.is_folder = is_folder
        self.may_be_folder = may_be_folder

    def __str__(self) -> str:
        return f"{self.path or '.'}/" if self.is_folder else self.path


def spellings(root: str, absolute: str) -> list[str]:
    """The path as written and as its links resolve, so that a link into a protected folder is protected."""
    real = paths.real(absolute)
    # A correction binds every worktree of the clone, whichever one the agent stands in.
    found = (_lexical(root, absolute), *(paths.relative(each, real) for each in (root, *git.twins(root))))
    return list(dict.fromkeys(path for path in found if path is not None))


def queried(root: str, cwd: str, given: str) -> list[Target]:
    """A query is relative to the root. From a subfolder it may mean either, unless only one of the two exists."""
    if len(given) > 4 * globs.MAX_LENGTH:
        raise Refusal.of(
            "bad-input", "--scope is too long to be a path.", "Give one path or glob for each --scope."
        )
    text = given.strip().replace("\\", "/")
    places = dict.fromkeys(os.path.join(base, text) for base in (root, cwd) if spellings(root, base))
    return [
        Target(
            path,
            is_glob=globs.is_glob(path),
            is_folder=text.endswith("/") or os.path.isdir(place),
            may_be_folder=not os.path.lexists(place),
        )
        for place in [place for place in places if os.path.lexists(place)] or places
        for path in spellings(root, place)
    ]


def _leads_to(folder: str, scope: str) -> bool:
    """Whether `folder` is spelled out as the scope's leading folders, or as the whole of a folder scope."""
    depth, parts = folder.count("/") + 1, scope.split("/")
    if len(parts) <= depth or not parts[depth - 1].strip("*"):
        return False
    return Glob("/".join(parts[:depth])).meets(Glob(folder, literal=True))


class Scopes:
    """Matches scopes within one project, remembering where its links lead."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._resolved: dict[str, str | None] = {"": ""}

    def _resolve(self, folder: str) -> str | None:
        if folder not in self._resolved:
            above, _, name = folder.rpartition("/")
            parent = self._resolve(above)
            path = None if parent is None else f"{parent}/{name}".lstrip("/")
            is_link = path is not None and os.path.islink(os.path.join(self.root, path))
            self._resolved[folder] = paths.resolve(self.root, path or "") if is_link else path
        return self._resolved[folder]

    def _forms(self, scope: str) -> list[str]:
        """The scope and, when it goes through a link, what it reaches."""
        fixed = globs.literal_prefix(scope)
        fixed = (fixed if fixed == scope else fixed.rpartition("/")[0]).rstrip("/")
        real = self._resolve(fixed)
        return [scope, real + scope[len(fixed) :]] if real and real != fixed else [scope]

    def _is_folder(self, pattern: str) -> bool:
        place = os.path.join(self.root, pattern)
        looks_so = "." not in pattern.rpartition("/")[2][1:] and not os.path.isfile(place)
        return pattern.endswith("/") or os.path.isdir(place) or looks_so

    def _meets(self, scope: str, target: Target) -> bool:
        if globs.covers(scope, target.path):
            return True
        first, second = globs.fold(globs.literal_prefix(scope)), globs.fold(globs.literal_prefix(target.path))
        if not first.startswith(second) and not second.startswith(first):
            return False
        is_folder = target.is_folder or (target.may_be_folder and _leads_to(target.path, scope))
        if not is_folder and not target.is_glob:
            return False
        holds_files = is_folder or (target.is_glob and self._is_folder(target.path))
        query = Glob(target.path, literal=not target.is_glob, with_contents=holds_files)
        return Glob(scope.rstrip("/"), with_contents=self._is_folder(scope)).meets(query)

    def meets(self, scope: str, target: Target) -> bool:
        return any(self._meets(form, target) for form in self._forms(scope))

    def covers(self, scope: str, path: str) -> bool:
        return any(globs.covers(form, path) for form in self._forms(scope))


class Edit:
    """`before` and `after` are None when unknown or binary. With `is_fragment`, `after` is only the added text."""

    def __init__(
        self,
        target: Target,
        before: str | None = None,
        after: str | None = None,
        *,
        is_fragment: bool = False,
        is_deletion: bool = False,
        origin: tuple[str, str] | None = None,
        is_too_large: bool = False,
    ) -> None:
        self.target = target
        self.path = target.path
        self.before = before
        self.after = after
        self.is_fragment = is_fragment
        self.is_deletion = is_deletion
        self.origin = origin  # the path and the text of the file that this one was moved from
        self.is_too_large = is_too_large  # a side is text, and unknown only because of its size
        self.language = ""  # where the path does not tell

    @property
    def token(self) -> str | None:
        """A hash of what the edit leaves, when all of that is known."""
        return (
            None if self.is_fragment or self.after is None else digest(f"{self.is_deletion} {self.after}", 16)
        )

    def placed(self, what: str, line: int | None) -> tuple[str, int | None]:
        """A finding's words, and its line in the file."""
        return what, None if self.is_fragment else line

    def code(self, side: str) -> Iterator[tuple[int, str]]:
        """The pieces of `before` or `after` that are parsed apart, each with the number of lines above it."""
        yield 0, side

    def _is_new(self) -> Iterator[bool]:
        """A line that only moved or was re-indented is not new."""
        spare: dict[str, int] = {}
        for line in (self.before or "").split("\n"):
            spare[line.strip()] = spare.get(line.strip(), 0) + 1
        has_redactions = REDACTED in (self.before or "")  # a base's stored copy has lost its secrets
        for line in (self.after or "").split("\n"):
            key = line.strip()
            if has_redactions and not spare.get(key):
                key = redact(key)
            spare[key] = spare.get(key, 0) - 1
            yield spare[key] < 0

    def new_lines(self) -> set[int]:
        """The numbers of the lines of `after` that this edit adds."""
        if self.after is None or (self.before is None and not self.is_fragment):
            return set()
        return {number for number, is_new in enumerate(self._is_new(), 1) if is_new}
