"""Why a list of uses, callers or callees may not be whole. It is called complete only when there is no such reason."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath

from sia.base.findings import count, some
from sia.code import places_of_use, reach, roles
from sia.code.bindings import BODIES, TYPES, Bound, owner
from sia.code.call_graph import Calls, Use, is_use_at, mentions_in
from sia.code.graph import Definition
from sia.code.guesses import are_kin
from sia.code.inference.syntax import (
    FUNCTIONS,
    Place,
    access,
    arguments,
    callee,
    decorator_names,
    is_called,
    kinds,
    parameters,
)
from sia.code.inference.values import CONTAINERS, Value
from sia.code.inference.variables import binding
from sia.code.languages import SCRIPTS
from sia.code.receiver_doubts import Receivers

# The language calls these with no call in sight.
_SPECIAL = re.compile(
    r"__(?!init__|new__)\w+__|to(?:Locale)?String|toJSON|valueOf|then|next|return|throw|\[.*"
)
_ANY_SPECIAL = """SELECT 1 FROM symbol WHERE kind = 'method' AND key != 'init'
    AND (qualified GLOB '*.__*__' OR key IN ('tostring', 'tojson', 'valueof', 'then', 'next')) LIMIT 1"""
# Spreading, looping or converting an object may run a member that is declared in one of these ways.
_UNNAMED_MEMBER = re.compile(r"\[Symbol\.\w+\]\s*[(:=]|\b[gs]et\s+[\w$\[][^\n(]{0,80}\(")
# These decorators keep no hold on a function.
_INERT = re.compile(
    r"\w*property|[gs]etter|deleter|(?:static|class|abstract)method|overload|override|final|wraps|\w*contextmanager"
    r"|(?:lru_)?cache|dataclass|(?:abc\.)?ABCMeta"
)
_BY_COMPUTED_NAME = {
    "python": r"""\bgetattr\((?![\w.]+, *["']\w+["'] *[,)])|\b(?:globals|vars|locals|getmembers)\(|\.__dict__\b"""
    r"|\b(?:attrgetter|methodcaller|__subclasses__)\b",
    "script": r"[\w$)]\??\.?\[[^\]\d\n][^\]\n]*\]\??\.?\(|\bthis\[|\bReflect\.|\bnew Proxy\b",
}
# A script runs a getter or a setter with no brackets after the key.
_BY_COMPUTED_KEY = r"[\w$)](?:\?\.)?\[[^\]\d\n\"']|\]\s*:\s*[\w$]+\s*[,}]|\bObject\.assign\("
_FROM_ANYWHERE = (
    r"""(?<![\w.])(?:eval|exec|require|import)\((?!\s*["'])|\bsys\.modules\b"""
    r"|\b(?:import_module|__import__|importlib\.reload|run_module|run_path|exec_module)\("
)
# How a template or a settings file names code.
_AS_CODE = r"""(?m)(?:[.:|"'=@]|: |\{[{%].{0,200}\b)NAME\b(?! [a-z]+ )|\bNAME\("""
_HOLDS_NO_VALUE = kinds(
    """type type_annotation type_query type_arguments class_heritage export_specifier decorator except_clause
    type_alias_declaration"""
)


def _at(places: Iterable[tuple[str, int]]) -> str:
    return some([f"{path}:{line}" for path, line in dict.fromkeys(places)], 2)


def _is_value(name: Place) -> bool:
    """Whether what it names is handed on there, as it is not in a type, an export or `Class.member`."""
    whole = name.parent if (sides := access(name.parent)) and sides[1] == name else name
    outer = whole.parent
    if name.kind == "type_identifier" or name.within(_HOLDS_NO_VALUE - {"decorator", "except_clause"}):
        return False
    if sides := access(outer):
        return sides[1].text in ("call", "apply", "bind")
    is_test = outer.has("instanceof") or callee(outer.parent).text in ("isinstance", "issubclass")
    return not (
        is_called(name) or is_test or outer.kind in _HOLDS_NO_VALUE or outer.kind == "export_statement"
    )


class Doubts:
    def __init__(self, calls: Calls) -> None:
        self._calls, self._graph = calls, calls.graph
        self._bindings, self._inference = calls.bindings, calls.inference
        self._receivers = Receivers(calls)

    def _is_followed(self, path: str) -> bool:
        return self._bindings.language(path) in (*SCRIPTS, "python")

    def _not_followed(self, path: str) -> str:
        return f"SIA cannot follow every call in {self._bindings.language(path)}."

    def _holder(self, member: Definition) -> Definition | None:
        holder = self._bindings.defined(member.path).get(owner(member.symbol))
        return Definition(member.path, holder) if holder else None

    def _places(self, path: str, name: str, line: int) -> list[Place]:
        return self._inference.on_lines(path, name).get(line, [])

    def of_uses(self, used: Definition) -> Iterator[str]:
        """The cheapest to find come first."""
        if unplaced := self._calls.unplaced(used):
            yield f"{count(len(unplaced), 'call')} of this name could not be placed: {_at(unplaced)}."
        if not self._is_followed(used.path):
            yield self._not_followed(used.path)
            return
        yield from self._implicit(used)
        holder = self._holder(used)
        if not (holder and holder.symbol.kind in BODIES and used.symbol.kind != "method"):
            yield from self._named_elsewhere(used)
            yield from self._computed(used)
        if holder and holder.symbol.kind in TYPES and used.symbol not in self._calls.constructors(holder):
            yield from islice(self._out_of_sight(holder, used.symbol.name), 1)

    def _out_of_sight(self, holder: Definition, name: str) -> Iterator[str]:
        """Why an object of the class may be where no receiver's class shows it."""
        made = holder.symbol.name
        if place := self._receivers.handed_on(holder):
            yield f"{made} or an object of it is handed on at {_at([place])}, and whatever gets it may use {name}."
        for definition in self._receivers.definitions(holder):
            inner = [
                each.field("definition") or each for body in definition.parts[-1:] for each in body.parts
            ]
            marks = [one for each in (definition, *inner) for one in decorator_names(each)]
            marks += re.findall(
                r"\bmetaclass\s*=\s*([\w.]+)", "".join(each.text for each in definition.parts[:-1])
            )
            if mark := next((each for each in marks if not _INERT.fullmatch(each)), ""):
                yield f"{mark} is handed {made} or its objects, and may use {name}."
        for each in self._receivers.family(holder):
            if unplaced := self._calls.unplaced(each):
                yield f"An object of {each.symbol.name} may be made at {_at(unplaced)}."
            reasons = chain(self._named_elsewhere(each), self._computed(each))
            yield from (f"{each.symbol.name} may have more objects. {why}" for why in reasons)

    def _implicit(self, used: Definition) -> Iterator[str]:
        name, holder, members = used.symbol.name, self._holder(used), self._inference.members
        declared = members.of_bound(Bound(*used)).variables
        if marks := [
            one for each in declared for one in decorator_names(each.holder) if not _INERT.fullmatch(one)
        ]:
            yield f"The decorator {marks[0]} is handed {name}, and may call it."
        if used.symbol.kind == "test" or name.startswith("pytest_") or used.symbol.qualified == "default":
            yield f"A test runner or a framework may call {name}."
        if _SPECIAL.fullmatch(name) and (used.symbol.kind == "method" or name.startswith("__")):
            yield f"The language calls {name} with no call that names it."
        elif used.symbol.kind == "method" and not (holder and holder.symbol.kind in TYPES):
            yield f"Whatever is handed the object that has {name} may call it."
        elif used.symbol.kind == "method" and holder:
            if any(each.kind != "instance" for each in members.ancestors(Bound(*holder))):
                yield f"{holder.symbol.name} extends a class from outside the project, which may call {name}."
            yield from self._mixed_in(holder, name)

    def _mixed_in(self, holder: Definition, name: str) -> Iterator[str]:
        ancestors, family = self._inference.members.ancestors, self._receivers.family(holder)
        known = {*family, *(each.bound[:2] for each in ancestors(Bound(*holder)) if each.bound)}
        for heir in family[1:]:
            others = {*ancestors(Bound(*heir))} - {*ancestors(Bound(*holder))}
            if any(not each.bound or each.bound[:2] not in known for each in others):
                yield f"Another base class of {heir.symbol.name} may call {name}."
                return

    def _named_elsewhere(self, used: Definition) -> Iterator[str]:
        """In a file that was not read as code, in a string, or on a value of unknown class."""
        name, language = used.symbol.name, self._bindings.language(used.path)
        unread = []
        quoted, loose, unpacked = (list[tuple[str, int]]() for _ in range(3))
        for path, file in self._graph.files.items():
            its = (
                self._graph.languages.of(path, "")
                if file.fault in ("too-large", "unreadable", "generated")
                else None
            )
            unread += [path] if its and are_kin(its.name, language) else []
        for path in self._calls.saying(name):
            file = self._graph.files[path]
            text = self._bindings.text(path)
            found = list(mentions_in(text, {name})) if are_kin(file.language, language) else []
            source = self._inference.source(path) if found else None
            if not file.language:
                is_prose = file.role == roles.DOC or path.endswith((".po", ".pot", ".txt"))
                unread += (
                    [path]
                    if not is_prose and re.search(_AS_CODE.replace("NAME", re.escape(name)), text)
                    else []
                )
            elif source and (file.fault or file.language in ("vue", "svelte")):
                unread.append(path)
            elif source:
                quoted += ((path, use.line) for use, offset in found if _is_quoted(source.at(offset), name))
                unpacked += (
                    (path, use.line)
                    for use, offset in found
                    if used.symbol.kind in ("method", "field")
                    and places_of_use.is_unpacked(source.at(offset).node)
                )
                loose += (
                    (path, use.line)
                    for use, offset in found
                    if use.receiver
                    and is_use_at(source.root.node, offset)
                    and not is_called(source.at(offset))
                    if not self._calls.is_placed(path, use)
                )
        if loose:
            yield f"This name is read from a value of unknown class at {_at(loose)}."
        if unpacked:
            yield f"A pattern takes this name out of an object at {_at(unpacked)}."
        if quoted:
            yield f"A string has its name at {_at(quoted)}."
        if unread:
            yield f"It may be used in what was not read as code: {some(unread, 2)}."

    def _computed(self, used: Definition) -> Iterator[str]:
        language = self._bindings.language(used.path)
        by_name = _BY_COMPUTED_NAME["python" if language == "python" else "script"]
        if language != "python" and self._calls.is_property(used):
            by_name += f"|{_BY_COMPUTED_KEY}"
        near = {used.path, *reach.viewers(self._graph, used.path)}
        for path, file in sorted(self._graph.files.items(), key=lambda each: each[0] not in near):
            if file.role in (roles.SOURCE, roles.TEST) and are_kin(file.language, language):
                text, is_near = self._bindings.text(path), path in near or owner(used.symbol)
                for found in re.finditer(f"{_FROM_ANYWHERE}|{by_name}" if is_near else _FROM_ANYWHERE, text):
                    if self._may_find(path, len(text[: found.start()].encode(errors="replace")), used):
                        line = text.count("\n", 0, found.start()) + 1
                        yield f"{path}:{line} finds code by a computed name."
                        return
        for path in sorted(near) if not owner(used.symbol) else ():
            if place := next(self._modules_handed_on(path, used), None):
                yield f"{path}:{place.line} hands on the whole of its module."
                return

    def _may_find(self, path: str, offset: int, used: Definition) -> bool:
        """Not from a comment or a string, and not in a value that is known to be something else."""
        source = self._inference.source(path)
        if source is None or source.language.name in ("vue", "svelte"):
            return True
        place, holder = source.at(offset), self._holder(used)
        if place.kind in ("comment", "string_content", "string_fragment"):
            return False
        searched = arguments(place.parent)[:1] if place.text in ("getattr", "vars") else []
        searched += place.parts[:1] if place.kind == "attribute" else []
        found = [each for one in searched for each in self._inference.value(one)]
        others = ("outside", *CONTAINERS) if holder else ("outside", "instance", "class", *CONTAINERS)
        return not found or any(each.kind not in others for each in found)

    def _modules_handed_on(self, path: str, used: Definition) -> Iterator[Place]:
        source = self._inference.source(path)
        for statement in self._graph.facts(path).imports if source else ():
            modules = [
                each for each in self._bindings.imported(path, statement) if each.path and not each.symbol
            ]
            members = (one[:2] for each in modules for one in self._bindings.member(each, used.symbol.name))
            if source and statement.alias and used in members:
                places = source.words(statement.alias, ".")
                yield from (
                    each for each in places if is_use_at(source.root.node, each.start) and _is_value(each)
                )
        stem = PurePosixPath(used.path.removesuffix("/__init__.py")).stem
        for each in source.words(stem, ".") if source and source.is_python else ():
            is_inner = (
                access(each.parent) and is_use_at(each.source.root.node, each.start) and _is_value(each)
            )
            if is_inner and Value("module", Bound(used.path, None)) in self._inference.value(each.parent):
                yield each

    def of_callers(self, used: Definition) -> Iterator[str]:
        yield from self.of_uses(used)
        holder = self._holder(used)
        is_constructor = holder and used.symbol in self._calls.constructors(holder)
        family = self._receivers.family(holder) if holder and is_constructor else []
        for each in family or (used, *self._calls.overridden(used)):
            handed = [
                (use.user.path, use.line)
                for use in self._calls.uses(each, everywhere=True)
                if use.kind == "route" or (use.kind == "mention" and self._hands_on(use))
            ]
            if handed:
                yield f"{each.symbol.qualified} is passed or stored as a value at {_at(handed)}."
        made = holder if is_constructor else used
        if made and made.symbol.kind == "class":
            lines = range(made.symbol.line, made.symbol.end_line + 1)
            body = "\n".join(self._bindings.line(made.path, each) for each in lines)
            if re.search(
                r"\bcls\(|\btype\(self\)\(|\.__class__\(|\bnew (?:this\b|\(?this\.constructor)", body
            ):
                yield f"{made.symbol.name} makes instances of itself without its name."

    def _hands_on(self, use: Use) -> bool:
        places = self._places(use.user.path, use.used.symbol.name, use.line)
        return not places or any(map(_is_value, places))

    def of_callees(self, caller: Definition) -> Iterator[str]:
        path, calls = caller.path, self._calls
        written = list(calls.written_in(caller))
        members = self._inference.members
        unplaced = [
            (path, use.line)
            for use in written
            if not calls.is_placed(path, use)
            or any(
                not (each.variables[0].holder.kind in FUNCTIONS and not each.variables[0].function)
                and not (each.bound and each.bound.symbol and each.bound.symbol.kind in (*BODIES, "class"))
                for place in self._inference.written(path, use)
                for each in self._inference.lookup(place)
                if each.variables
            )
        ]
        if unplaced:
            yield f"What is called at {_at(unplaced)} is known only when it runs."
        if not self._is_followed(path):
            yield self._not_followed(path)
            return
        if not unplaced:
            called = [each for use in written for each in self._inference.written(path, use)]
            yield from islice(self._receivers.of_calls(called), 1)
        for use in calls.callees(caller):
            if others := calls.overrides(use.used):
                yield f"{use.used.symbol.qualified} is overridden by {some([each.symbol.qualified for each in others], 2)}."
                break
        for statement in self._graph.facts(path).imports:
            is_inside = any(each.line <= statement.line <= each.end_line for each in calls.bodies(caller))
            if is_inside and self._graph.resolver.resolve(path, self._bindings.language(path), statement):
                yield f"The import at {path}:{statement.line} may run the top level of {statement.module}."
                break
        bodies = [
            each
            for symbol in calls.bodies(caller)
            for each in members.of_bound(Bound(path, symbol)).variables
        ]
        yield from self._unspoken([each.holder for each in bodies])

    @cached_property
    def _has_unnamed_members(self) -> bool:
        scripts = (path for path, file in self._graph.files.items() if file.language in SCRIPTS)
        return any(_UNNAMED_MEMBER.search(self._bindings.text(path)) for path in scripts)

    def _unspoken(self, functions: list[Place]) -> Iterator[str]:
        """The first thing in them that may run code of the project's with no call that names it."""
        waiting = [body for each in functions if (body := each.field("body", "value", "right"))]
        waiting += (one for each in functions for one in parameters(each) if each.source.is_script)
        special = self._graph.db.execute(_ANY_SPECIAL).fetchone() or (
            any(each.source.is_script for each in functions) and self._has_unnamed_members
        )
        for place in waiting:
            waiting += place.parts
            where = f"{place.source.path}:{place.line}"
            if (
                place.kind in ("call", "call_expression")
                and callee(place).kind not in ("identifier", "super")
                and not access(callee(place))
            ):
                yield f"What is called at {where} is known only when it runs."
                return
            read = [place.text] if places_of_use.is_unpacked(place.node) else _formatted(place)
            if found := next(filter(self._calls.may_be_property, read), ""):
                yield f"The pattern at {where} may read the property {found}."
                return
            is_name = place.kind in ("identifier", "this", "shorthand_property_identifier") and not access(
                place.parent
            )
            name = sides[1] if (sides := access(place)) else place
            is_read = sides or (is_name and binding(place) is None)
            held = self._inference.value(place) if is_read and _is_value(name) else ()
            if any(self._may_run(each, is_special=bool(special)) for each in held):
                yield f"The value {place.last_name} at {where} may run code with no call that names it."
                return

    def _may_run(self, value: Value, *, is_special: bool) -> bool:
        return value.kind in ("function", "class") or (
            is_special and value.kind not in ("outside", "foreign")
        )


def _is_quoted(place: Place, name: str) -> bool:
    """As in `getattr(x, "name")`, `"shop.cart:name"` or `"{0.name}"`, and not in a sentence, a type or `__all__`."""
    if place.kind not in ("string_content", "string_fragment") or place.within(
        _HOLDS_NO_VALUE - {"decorator"}
    ):
        return False
    statement = place.within(kinds("assignment augmented_assignment import_statement export_statement"))
    is_listing = statement and (statement.text.startswith("__all__") or statement.field("source"))
    is_whole = re.fullmatch(rf"(?:[\w./-]+[.:#])?{re.escape(name)}", place.text) is not None
    return not is_listing and (is_whole or name in _formatted(place))


def _formatted(place: Place) -> list[str]:
    """The members that Python's `format` reads for this text."""
    is_text = place.source.is_python and place.kind == "string_content"
    chains = re.findall(r"\{\w*\.([\w.]+)[}:!\[]", place.text) if is_text else []
    return [name for each in chains for name in each.split(".")]
