"""Install packs of rules, skills and notes."""

from typing import Annotated

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count, some, warning
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, indented, styled, table_of
from sia.extras.workspaces import pack_contents, pack_install
from sia.extras.workspaces.pack_install import PackDifference, Packs, difference_of
from sia.project import person
from sia.project.caller import Context
from sia.project.notebooks import writing_notes
from sia.project.session import Session
from sia.store.records.knowledge_records import Pack

PANEL = "See and share"

_MARKS = {"add": ("+", "green"), "change": ("~", "yellow"), "remove": ("-", "red")}


def _changes(found: PackDifference) -> Lines:
    for change in found["changes"]:
        mark, colour = _MARKS[change["action"]]
        yield styled(f"  {mark} {change['kind']}: {change['title']}", colour)
        if not found["applied"] and change["text"] not in ("", change["title"]):
            yield indented(styled(change["text"].rstrip(), "none"), 6)
    if not found["changes"]:
        yield styled("  No rule, skill or note changes.")
    if found["ignored"]:
        yield styled(f"Not read: {some(found['ignored'], 12)}", "dim")
    yield from findings_of(found["findings"])


def show_installed(found: PackDifference) -> Lines:
    name = " ".join(filter(None, (found["name"], found["version"])))
    yield styled(f"Installed pack {name}." if found["applied"] else f"Preview of pack {name}", "bold")
    yield from _changes(found)
    if not found["applied"]:
        yield styled("Nothing was written. To install exactly this, run the command again with:")
        yield styled(f"  --digest {found['digest']}", "bold")


def show_removed(found: PackDifference) -> Lines:
    yield styled(f"Removed pack {found['name']}.", "bold")
    yield from _changes(found)


def _holdings(pack: Pack) -> str:
    kinds = [each["kind"] for each in pack["items"]]
    return ", ".join(count(kinds.count(kind), kind) for kind in dict.fromkeys(kinds)) or "nothing"


def show_listed(found: Packs) -> Lines:
    if not found["packs"]:
        yield styled("No pack is installed. `sia pack install SOURCE` previews one.")
        yield styled(f"Ready-made: {', '.join(pack_contents.ready_made())}", "dim")
    for pack in found["packs"]:
        yield styled(f"{pack['name']} {pack['version'] or ''}".strip(), "bold")
        yield from table_of(
            [("holds", _holdings(pack)), ("from", pack["source"]), ("digest", pack["digest"])]
        )


@command("pack install", prints=show_installed, tool=None)
def install(
    context: Context,
    source: Annotated[
        str,
        Input(
            "builtin:python, node, go or rust; a folder; or a git URL with an optional #REF.",
            "SOURCE",
            positional=True,
        ),
    ],
    digest: Annotated[
        str | None, Input("Install the content that the preview gave this digest. For a person.", "DIGEST")
    ] = None,
    force: Annotated[bool, Input("Go on in spite of what screening found.")] = False,
) -> PackDifference:
    """Preview a pack of rules, skills and notes, or with --digest install it.

    A new version changes only what differs. If any of it cannot be installed, none is.
    """
    if digest:
        with Session(context) as store:
            person.require(store, "run sia pack install", "sia pack install --digest")
    return bring_in(context, source, digest, force=force, apply=bool(digest))


def bring_in(
    context: Context, source: str, digest: str | None = None, *, force: bool = False, apply: bool
) -> PackDifference:
    """To `apply` it, the caller must know that a person is acting."""
    with Session(context) as store:
        fetched = pack_contents.fetch(store.config, source, context.cwd)
        if digest and digest != fetched.digest:
            message = f"The content of {fetched.source} does not have that digest, so nothing was installed."
            raise Refusal.of("pack-changed", message, "Preview it again, with no --digest.")
        contents = pack_contents.contents_of(store.root, fetched.files)
    signs = as_warnings(pack_contents.screened(contents)) if force else pack_contents.screened(contents)
    if apply and signs and not force:
        raise Refusal(signs, pack_contents.REFUSED)
    with writing_notes(context) as book:
        plan = pack_install.Plan(book, contents.name)
        plan.take(contents)
        pack: Pack = {
            "name": contents.name,
            "version": contents.version,
            "source": fetched.source,
            "digest": fetched.digest,
            "items": plan.items,
        }
        if plan.before and plan.before["source"] != pack["source"]:
            message = f"It takes the place of the pack {contents.name} from {plan.before['source']}."
            signs.append(warning("pack-moved", message, "Check that it is the same pack."))
        if apply and (plan.changes or pack != plan.before):
            plan.apply({"type": "pack.installed", "pack": pack})
        return difference_of(pack, plan, fetched.ignored, signs, applied=apply)


@command("pack list", prints=show_listed, tool=Tool(only_reads=True))
def list_packs(context: Context) -> Packs:
    """List the installed packs, with their sources, digests and items."""
    with Session(context) as store:
        return {"packs": [pack for _, pack in sorted(pack_install.installed(store).items())]}


@command("pack remove", prints=show_removed, tool=None)
def remove(
    context: Context, name: Annotated[str, Input("The pack's name.", "NAME", positional=True)]
) -> PackDifference:
    """Retire a pack's rules, skills and notes. For a person. A file that was edited by hand stays."""
    with writing_notes(context) as book:
        plan = pack_install.Plan(book, name)
        if plan.before is None:
            known = some(sorted(pack_install.installed(book.store))) or "none"
            raise Refusal.of(
                "unknown-pack", f"There is no pack {name!r}. Installed: {known}.", "sia pack list"
            )
        person.require(book.store, "run sia pack remove", "sia pack remove")
        plan.drop_the_rest(f"Pack {name} was removed")
        plan.apply({"type": "pack.removed", "name": name})
        return difference_of(plan.before, plan, [], [], applied=True)
