"""Bringing a project from one version of a pack to another, or to none. The caller holds the lock.

Whatever can refuse comes first, then one transaction, then the skills' files. Installing again mends files that a
cut-off run did not write.
"""

import difflib
from collections.abc import Mapping
from typing import Literal

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.changes import skill_log
from sia.extras.workspaces import pack_rules
from sia.extras.workspaces.pack_contents import Contents, PackNote, PackSkill
from sia.notes import screening, writing
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.rules import book as rule_book
from sia.rules import corrections
from sia.rules.rule_types import Rule
from sia.store.records import Record, Skill
from sia.store.records.knowledge_records import ItemKind, Pack, PackItem
from sia.store.store import Store
from sia.workflow.skills import lifecycle, skill_files
from sia.workflow.skills.skill_manifest import Manifest


class PackChange(TypedDict):
    """`text` is all that an added item says, or a unified diff for one that changed."""

    action: Literal["add", "change", "remove"]
    kind: ItemKind
    id: str
    title: str
    text: str


class PackDifference(TypedDict):
    """How a pack changes the project. Until it is `applied` this is a preview, and nothing was written."""

    ok: bool
    applied: bool
    name: str
    version: str | None
    source: str
    digest: str
    changes: list[PackChange]
    ignored: list[str]
    findings: list[Finding]


class Packs(TypedDict):
    packs: list[Pack]


def installed(store: Store) -> dict[str, Pack]:
    found: dict[str, Pack] = {}
    for record in store.log.of_type("pack.installed", "pack.removed"):
        if record["type"] == "pack.installed":
            found[record["pack"]["name"]] = record["pack"]
        elif record["type"] == "pack.removed":
            found.pop(record["name"], None)
    return found


def _difference(old: str | None, new: str) -> str:
    if old is None:
        return new
    return "\n".join(list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=2))[2:])


def _as_one(files: Mapping[str, str]) -> str:
    """One copy of a skill's files, each under its name."""
    inner = {path.split("/", 3)[3]: content for path, content in files.items()}
    return "\n".join(f"[{path}]\n{content}" for path, content in sorted(inner.items()))


def _is_the_packs(kept: Kept) -> bool:
    return kept["trust"] == "outside" and "ended" not in kept


class Plan:
    """An item that the pack has not changed is left as the project has it, even if that is retired."""

    def __init__(self, book: Notebook, name: str) -> None:
        self._book, self._store, self._name = book, book.store, name
        self.before = installed(book.store).get(name)
        self._old = {(each["kind"], each["id"]): each["hash"] for each in self._items_before()}
        self._rules = {rule["id"]: rule for rule in rule_book.recorded(book.store)}
        self._skills, self._copies = skill_log.recorded(book.store), skill_files.Copies(book.store)
        self._records: list[Record] = []
        self._prepared: list[lifecycle.Prepared] = []
        self._going: list[str] = []
        self._manifest: Manifest | None = None
        self.items: list[PackItem] = []
        self.changes: list[PackChange] = []
        self.findings: list[Finding] = []

    def _items_before(self) -> list[PackItem]:
        return self.before["items"] if self.before else []

    def _is_new(self, kind: ItemKind, name: str, said: object) -> bool:
        """Counts the item as the pack's, and tells whether the last version lacked it or said otherwise."""
        self.items.append({"kind": kind, "id": name, "hash": digest(ascii(said), 16)})
        return self._old.get((kind, name)) != self.items[-1]["hash"]

    def _show(
        self,
        action: Literal["add", "change", "remove"],
        kind: ItemKind,
        name: str,
        title: str,
        text: str = "",
    ) -> None:
        title, text = screening.visible(title), screening.visible(text)
        self.changes.append({"action": action, "kind": kind, "id": name, "title": title, "text": text})

    def _rule_id(self, rule: Rule) -> str:
        """The same in every clone, so that two installs merge. A retired rule's id is never used again."""
        name = "rule-" + digest(f"{self._name} {rule['id']}", 10)
        while name in self._rules and ("rule", name) not in self._old:
            name = "rule-" + digest(name, 10)
        return name

    def _take_rule(self, rule: Rule) -> None:
        if self._is_new("rule", name := self._rule_id(rule), rule["id"]):
            own: Rule = {**rule, "id": name, "evidence": f"pack {self._name}", "introduced_at": clock.stamp()}
            self._records.append({"type": "rule.added", "rule": corrections.as_record(own)})
            self._show("add", "rule", name, rule["text"], pack_rules.in_full(rule))

    def _own_skill(self, name: str) -> Skill | None:
        skill = self._skills.get(name)
        return skill if skill and skill["status"] == "active" and skill.get("pack") == self._name else None

    def _is_cut_off(self, skill: Skill) -> bool:
        return any(
            self._copies.state(path) in ("absent", "ours") and digest(self._copies.read(path) or "") != held
            for path, held in skill["files"].items()
        )

    def _take_skill(self, name: str, skill: PackSkill) -> None:
        own, said = self._own_skill(name), [skill.draft["description"], skill.draft["body"], skill.references]
        if not self._is_new("skill", name, said) and not (own and self._is_cut_off(own)):
            return
        if not own and name in self._skills and self._skills[name]["status"] == "active":
            fix = f"Rename it in the pack, or run `sia skill retire --name {name} --reason WHY`."
            raise Refusal.of("pack-conflict", f"The project has another skill named {name}.", fix)
        prepared = lifecycle.prepare(self._store, skill.draft, skill.references)
        self._manifest = Manifest(self._store)
        self._prepared.append(prepared)
        self._records.append({"type": "skill.written", "skill": prepared.skill})
        self.findings += map(skill_files.left_alone, prepared.edited)
        here = {
            path: content
            for path in prepared.old
            if self._copies.state(path) == "ours" and (content := self._copies.read(path))
        }
        text = _difference(_as_one(here) if own else None, _as_one(prepared.written))
        self._show("change" if own else "add", "skill", name, name, text)

    def _take_note(self, name: str, note: PackNote) -> None:
        if not self._is_new("note", name, [*filter(None, note.draft), note.edges]):
            return
        kept = self._book.get(name)
        # One that was purged has records and no state, and its words must not come back.
        if kept["trust"] != "outside" if kept else self._book.events(name):
            return
        written = writing.compose(self._book, note.draft)
        del written["staged_for"]
        self._records.append(writing.adding({**written, "id": name}, "project")[1])
        self._link(name, note)
        old = f"{kept['title']}\n{kept['text']}" if kept and "ended" not in kept else None
        text = _difference(old, f"{written['title']}\n{written['text']}") if old else written["text"]
        self._show("change" if old else "add", "note", name, written["title"], text)

    def _link(self, name: str, note: PackNote) -> None:
        held = {
            (edge["kind"], edge["target"])
            for edge in self._book.edges(name)
            if edge["source"] == name and ("note", edge["target"]) in self._old
        }
        for kind, target in sorted(held ^ set(note.edges)):
            how: Literal["note.linked", "note.unlinked"]
            how = "note.unlinked" if (kind, target) in held else "note.linked"
            self._records.append({"type": how, "source": name, "kind": kind, "target": target})

    def _drop(self, kind: ItemKind, name: str, reason: str) -> None:
        if kind == "rule" and (rule := self._rules.get(name)) and rule["status"] == "active":
            self._records.append({"type": "rule.retired", "id": name, "reason": reason, "by_person": True})
            self._show("remove", kind, name, rule["text"])
        elif kind == "skill" and (skill := self._own_skill(name)):
            self._manifest = Manifest(self._store)
            self._going += lifecycle.removable(self._store, self._copies, skill)
            self._records.append({"type": "skill.retired", "name": name, "reason": reason})
            self.findings += map(lifecycle.left_behind, self._copies.edited(skill["files"]))
            self._show("remove", kind, name, name)
        elif kind == "note" and (kept := self._book.get(name)) and _is_the_packs(kept):
            self._records.append(writing.ending(kept, reason)[1])
            self._show("remove", kind, name, kept["title"])

    def take(self, contents: Contents) -> None:
        for rule in contents.rules:
            self._take_rule(rule)
        for name, skill in contents.skills.items():
            self._take_skill(name, skill)
        for name, note in contents.notes.items():
            self._take_note(name, note)
        self.drop_the_rest(f"No longer in pack {self._name}")

    def drop_the_rest(self, reason: str) -> None:
        staying = {(each["kind"], each["id"]) for each in self.items}
        for kind, name in self._old:
            if (kind, name) not in staying:
                self._drop(kind, name, reason)

    def apply(self, record: Record) -> None:
        self._book.commit([("project", each) for each in (record, *self._records)])
        for prepared in self._prepared:
            lifecycle.lay_out(self._copies, prepared)
        self._copies.remove(self._going)
        self.findings += self._manifest.rewrite() if self._manifest else []
        self.findings += [each for each in lifecycle.refresh_rules(self._store) if each not in self.findings]


def difference_of(
    pack: Pack, plan: Plan, ignored: list[str], signs: list[Finding], *, applied: bool
) -> PackDifference:
    return {
        "ok": all(each["severity"] != "error" for each in signs),
        "applied": applied,
        "name": pack["name"],
        "version": pack["version"],
        "source": pack["source"],
        "digest": pack["digest"],
        "changes": plan.changes,
        "ignored": ignored,
        "findings": [*signs, *plan.findings],
    }
