"""The one engine behind every verdict: before an edit, at commit, at the gate and in CI. It knows no host."""

from __future__ import annotations

from sia.base import clock, globs, paths
from sia.base.findings import Fix
from sia.base.text import shorten
from sia.rules import checks, scopes
from sia.rules.scopes import Edit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from sia.rules.layers import ImportReader
    from sia.rules.rule_types import Compiled, Rule, Violation
    from sia.rules.scopes import Target
    from sia.rules.shell.effects import Script
    from sia.store.store import Store


def override_command(rule_id: str, path: str | None, command: str | None = None) -> str:
    where = f"--command {paths.quoted(command)}" if command else f"--scope {paths.quoted(path or 'PATH')}"
    return f"sia rule override --id {rule_id} {where} --reason WHY"


def violation(
    rule: Rule, what: str, path: str | None = None, line: int | None = None, command: str | None = None
) -> Violation:
    kind = rule["check"]["kind"] if rule["check"] else ""
    lift = (
        f" Only a person can allow it, with `{override_command(rule['id'], path, command)}`."
        if path or command
        else ""
    )
    return {
        "code": "review-needed" if kind == "require-review" else "rule-broken",
        "severity": "error",
        "rule": rule["id"],
        "message": f"{what}. Rule {rule['id']}: {shorten(rule['text'], 300)}",
        "path": path,
        "line": line,
        "fix": checks.KINDS[kind].fix + lift,
    }


def _too_slow(rule: Rule, path: str | None) -> Violation:
    message = (
        f"The pattern of rule {rule['id']}, {rule['forbid']!r}, was stopped after {checks.PATTERN_SECONDS} s."
    )
    fix = Fix(
        "Run `%s`, and add it again without nested repeats.",
        f"sia rule retire --id {rule['id']} --reason WHY",
    )
    return {
        "code": "pattern-too-slow",
        "severity": "error",
        "rule": rule["id"],
        "message": message,
        "path": path,
        "line": None,
        "fix": fix,
    }


def _guessed(rule: Rule, what: str, path: str, line: int | None) -> Violation:
    fix = "SIA could only guess where this import leads. Remove it if the guess is right."
    return {**violation(rule, what, path, line), "code": "import-guessed", "severity": "warning", "fix": fix}


def kind_of(rule: Rule) -> str | None:
    return rule["check"]["kind"] if rule["check"] else None


def _is_about_files(rule: Rule) -> bool:
    return not rule["check"] or (
        rule["check"]["kind"] not in ("block-command", "never-read")
        and rule["check"].get("only_in") != "replies"
    )


class Engine:
    def __init__(
        self,
        root: str,
        compiled: Compiled,
        made_at: Callable[[str], str] | None = None,
        store: Store | None = None,
        *,
        of_history: bool = False,
    ) -> None:
        """`made_at` gives the time at which a path was edited. Without it, edits are about to be made.

        Only an engine that judges edits needs the `store`, to follow imports.
        """
        self._store = store
        self._imports: ImportReader | None = None
        self._cells: dict[tuple[object, ...], Edit] = {}
        self._of_history = of_history  # a file that git ignores now was committed all the same
        self.root = root
        self.rules = compiled["rules"]
        self._scopes = compiled["scopes"]
        self._needles = compiled["needles"]
        self._reach: dict[tuple[str, Target], bool] = {}
        self._overrides = compiled["overrides"]
        self._made_at = made_at or (lambda _: clock.stamp())
        self._matcher = scopes.Scopes(root)

    def of_kind(self, kind: str) -> list[Rule]:
        return [rule for rule in self.rules if kind_of(rule) == kind]

    def reaches(self, rule: Rule, target: Target) -> bool:
        if not _is_about_files(rule):
            return False
        key = self._scopes[rule["id"]], target
        if key not in self._reach:
            self._reach[key] = self._matcher.meets(*key)
        return self._reach[key]

    def _cannot_match(self, rule: Rule, text: str | None) -> bool:
        return rule["id"] in self._needles and not checks.may_hold(text or "", self._needles[rule["id"]])

    def covers(self, rule: Rule, path: str) -> bool:
        return self._matcher.covers(self._scopes[rule["id"]], path)

    def is_lifted(self, rule_id: str, edit: Edit, *, is_review: bool = False) -> bool:
        """An override covers, for good, the content that the person had before them, and other edits until it expires.

        A review of content that was there to see covers no later edit.
        """
        target = edit.target

        def holds(scope: str) -> bool:
            if not target.is_glob or scope.rstrip("/") == target.path:
                return self._matcher.covers(scope, target.path)
            return globs.covers(scope, globs.literal_prefix(target.path).rpartition("/")[0] or "\0")

        for each in self._overrides:
            if each["id"] == rule_id and any(map(holds, each["scope"])):
                seen = each["content"].get(edit.path)
                is_bound = is_review and seen is not None and edit.token is not None
                if (seen and seen == edit.token) or (
                    not is_bound and self._made_at(edit.path) < each["expires_at"]
                ):
                    return True
        return False

    def is_allowed(self, rule_id: str, command: str) -> bool:
        """An override is for the whole text, so that it lets no second command through with it."""
        granted = [
            each for each in self._overrides if each["id"] == rule_id and clock.stamp() < each["expires_at"]
        ]
        if not granted:
            return False
        from sia.base.redaction import redact

        return any((each["command"] or "").split() == redact(command).split() for each in granted)

    def _as_source(self, edit: Edit, *, with_outputs: bool = False) -> Edit:
        """A notebook is judged by its cells, and not by the JSON that holds them."""
        if not scopes.is_notebook(edit.path):
            return edit
        from sia.rules.jupyter import Cells

        key = edit.path, edit.before, edit.after, edit.is_fragment, with_outputs
        if key not in self._cells:
            self._cells[key] = Cells(edit, with_outputs=with_outputs)
        return self._cells[key]

    def _on_edit(self, rule: Rule, edit: Edit) -> Iterator[Violation]:
        check = rule["check"]
        judge = checks.KINDS[check["kind"]].on_edit if check else None
        if check is None or judge is None:
            return
        if rule["id"] in self._needles and self._cannot_match(rule, self._as_source(edit).after):
            return
        if check["kind"] != "require-file" and not self.reaches(rule, edit.target):
            return
        if check["kind"] == "no-secrets" and "value" in check:  # a stricter rule here speaks for the default
            stricter = (each for each in self.rules if each["check"] == {"kind": "no-secrets"})
            if any(self.reaches(each, edit.target) for each in stricter):
                return
        is_about_content = check["kind"] not in ("never-touch", "require-review", "require-file")
        if is_about_content and paths.keeper(edit.path):  # SIA's own files quote the rules
            return
        if is_about_content and edit.origin and self.covers(rule, edit.origin[0]):
            edit = Edit(
                edit.target, edit.origin[1], edit.after
            )  # what only moved within the scope is not new to it
        with_outputs = check["kind"] == "no-secrets"
        judged = self._as_source(edit, with_outputs=with_outputs) if is_about_content else edit
        try:
            hits = [judged.placed(*hit) for hit in judge(check, judged)]
        except checks.TooSlow:
            yield _too_slow(rule, edit.path)
            return
        if hits and check["kind"] == "no-secrets" and "value" in check and not self._of_history:
            from sia.rules import credentials

            hits = [] if credentials.stays_here(self.root, edit.path) else hits
        if hits and not self.is_lifted(rule["id"], edit, is_review=check["kind"] == "require-review"):
            shown = str(edit.target)
            subject = (
                f"{shown} holds {rule['scope']}, which"
                if edit.target.is_folder and not self.covers(rule, edit.path)
                else shown
            )
            yield from (violation(rule, f"{subject} {what}", shown, line) for what, line in hits)

    def _on_imports(self, edits: Sequence[Edit]) -> Iterator[Violation]:
        due = [
            (rule, rule["check"]["value"], edit)
            for rule in self.of_kind("forbid-import")
            for edit in edits
            if rule["check"] and edit.after and self.covers(rule, edit.path)
        ]
        if not due:
            return
        from sia.rules import layers

        assert self._store
        self._imports = self._imports or layers.ImportReader(self._store)
        read = self._imports.after(edits)
        for rule, value, edit in due:
            moved = edit.origin if edit.origin and self.covers(rule, edit.origin[0]) else None
            judged, old_path = (
                (Edit(edit.target, moved[1], edit.after), moved[0]) if moved else (edit, edit.path)
            )
            judged = self._as_source(judged)
            hits = layers.added(value, self._scopes[rule["id"]], judged, old_path, read)
            for each in hits if hits and not self.is_lifted(rule["id"], edit) else ():
                verb, make = ("seems to import", _guessed) if each.is_guess else ("imports", violation)
                what = f"{edit.path} {verb} {each.path or shorten(each.module, 80)}"
                what, line = judged.placed(what, each.line)
                yield make(rule, what, edit.path, line)

    def on_edits(self, edits: Sequence[Edit]) -> list[Violation]:
        """Warnings come last, so that a list which is cut short keeps what blocks."""
        found = []
        for rule in self.rules:
            for each in (each for edit in edits for each in self._on_edit(rule, edit)):
                found.append(each)
                if each["code"] == "pattern-too-slow":
                    break  # it would take as long again on every other file
        return found + sorted(self._on_imports(edits), key=lambda each: each["severity"] == "warning")

    def on_reply(self, reply: str) -> list[Violation]:
        found = []
        for rule in self.of_kind("forbid"):
            check = rule["check"]
            if self._cannot_match(rule, reply):
                continue
            if check and check.get("only_in") != "edits" and self._scopes[rule["id"]] in scopes.EVERYTHING:
                try:
                    found += [
                        violation(rule, f"The reply has {what}")
                        for what, _ in checks.forbidden(check["value"], reply)
                    ]
                except checks.TooSlow:
                    found.append(_too_slow(rule, None))
        return found

    def on_command(self, text: str, script: Script) -> list[Violation]:
        from sia.rules.shell import patterns

        hits = []
        for rule in self.rules:
            check = rule["check"]
            if check and check["kind"] == "block-command":
                command = patterns.find(check["value"], script, self.root)
                hits += [(rule, command.source, "is blocked")] if command else []
            elif check and check["kind"] == "no-new-dependency":
                from sia.base.manifests import added_by

                hits += [
                    (rule, each.source, "adds a dependency")
                    for each in script.commands
                    if added_by(each.argv, each.cwd or self.root)
                ]
        # One command needs one override, even where a listed pattern and the default both name it.
        named = {source for rule, source, _ in hits if rule["evidence"] != checks.DEFAULT}
        hits = [hit for hit in hits if hit[0]["evidence"] != checks.DEFAULT or hit[1] not in named]
        if not hits:
            return []
        from sia.base.redaction import redact

        return [
            violation(rule, f"`{shorten(redact(source), 120)}` {what}", command=shorten(redact(text), 300))
            for rule, source, what in hits
        ]


def for_edits(store: Store, compiled: Compiled, made_at: Callable[[str], str] | None = None) -> Engine:
    return Engine(store.root, compiled, made_at, store)
