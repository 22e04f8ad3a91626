"""What a call gives back, and what it passes to a function that is among its arguments."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.code.inference import values
from sia.code.inference.annotations import type_arguments, type_parameters
from sia.code.inference.syntax import (
    CALLS,
    CONSTRUCTIONS,
    FUNCTIONS,
    LAMBDAS,
    STRINGS,
    Place,
    access,
    arguments,
    callee,
    decorator_names,
    decorators,
    kinds,
    parameter_name,
    parameters,
    results,
)
from sia.code.inference.values import CONTAINERS, FOREIGN, OUTSIDE, UNKNOWN, Given, Value, Values, union

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference

_COLLECTS = kinds("list set frozenset tuple sorted reversed iter deque filter Array.from Set")
_PICKS = kinds("next min max")
_KEEPS = kinds("copy deepcopy replace closing structuredClone Object.freeze Box::new Rc::new Arc::new append")
_PLAIN = kinds("str int float bool bytes len repr open String Number")
# A parameter whose whole type is a type variable, a class of one, or a container of them.
_VARIABLE = re.compile(r"""[:\s"']*(?:([\w.]+)[\[<])?(\w+)(\[\]|[\]>])?(?: \| (?:None|undefined))?["']?""")


class Returns:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def of_call(self, call: Place) -> Values:
        inference, called = self._inference, callee(call)
        if call.kind in CONSTRUCTIONS and not call.source.is_script:
            return inference.annotations.value(called)
        if sides := access(called):
            receivers = inference.value(sides[0])
            if containers := self._containers(receivers, sides[1].text):
                return union(self._of_container(each, sides[1].text, call) for each in containers)
            if sides[1].text in ("bind", "clone") and (kept := _kept_by(sides[1].text, receivers, call)):
                return kept
        functions = self._called(call)
        if functions and all(each.kind in ("outside", "foreign") for each in functions):
            return self._of_library(call)
        return self.of(functions, call)

    def _called(self, call: Place) -> Values:
        called = callee(call)
        return self._inference.accessed(call) if called == call else self._inference.value(called)

    def _containers(self, receivers: Values, method: str) -> Values:
        """Empty unless the method is a container's own for each, be it through a class that extends one."""
        members, found = self._inference.members, list[Value]()
        for each in receivers:
            is_heir = each.kind == "instance" and not members.of(each, method)[0].variables
            held = [one for one in (members.lineage(each) if is_heir else (each,)) if one.kind in CONTAINERS]
            if not held:
                return ()
            found.append(held[0])
        return tuple(found)

    def _of_container(self, container: Value, method: str, call: Place) -> Values:
        if method in ("map", "then") and (given := arguments(call)):
            made = self.of(self._inference.value(given[0]), None)
            return values.promise(made) if method == "then" else values.items(made)
        found = values.from_container(container, method)
        is_optional = call.source.language.name == "rust" and method in ("get", "pop", "find")
        return values.items(found) if is_optional else found

    def _of_library(self, call: Place) -> Values:
        inference, called, given = self._inference, callee(call), arguments(call)
        whole, word = called.text[:40], called.last_name
        if word == "cast" and len(given) == 2:
            return inference.annotations.value(given[0])
        if call.kind in CONSTRUCTIONS and (type_arguments(call) or word in ("Map", "WeakMap", "Promise")):
            return inference.annotations.applied(called, type_arguments(call), ())
        if whole in _PLAIN:
            return OUTSIDE
        passed = [inference.value(each) for each in given]
        if passed and (found := self._passed_on(whole.removeprefix("copy."), passed, call)):
            return found
        if word in ("list", "set", "dict", "Set", "Array", "defaultdict", "OrderedDict", "deque"):
            return values.mapping(UNKNOWN, UNKNOWN) if "dict" in word.lower() else values.items(UNKNOWN)
        if word.lstrip("_")[:1].isupper() and call.source.language.name not in ("go", "rust"):
            return FOREIGN if "Mock" in word or word == "Proxy" else OUTSIDE
        is_apart = all(each.kind in ("outside", "foreign") for one in passed for each in one)
        return FOREIGN if is_apart else UNKNOWN

    def _passed_on(self, name: str, passed: list[Values], call: Place) -> Values:
        """What the language's own functions give back of their arguments."""
        first = passed[-1 if name == "filter" else 0]
        elements = self._inference.elements
        if name in _KEEPS:
            return first
        if name in _COLLECTS or name in _PICKS:
            return values.items(elements(first, call)) if name in _COLLECTS else elements(first, call)
        if name in ("enumerate", "zip"):
            columns = [OUTSIDE, first] if name == "enumerate" else passed
            return values.items(values.row(*(elements(each, call) for each in columns)))
        if name in ("Object.values", "Object.entries"):
            held = self._inference.step(first, None)
            return values.items(held if name == "Object.values" else values.row(OUTSIDE, held))
        if name == "type":
            return tuple(each._replace(kind="class") for each in first if each.kind == "instance")
        if name == "Object.assign":
            return union(passed)
        if name == "Promise.resolve":
            return values.promise(first)
        return values.items(first) if name in ("Some", "Ok") else ()

    def of(self, functions: Values, call: Place | None) -> Values:
        """With no call, what they give for any arguments."""
        return union(self._inference.once(self._of, each, call) for each in functions)

    def _of(self, function: Value, call: Place | None) -> Values:
        inference = self._inference
        if function.kind == "class" or (
            call and call.kind in CONSTRUCTIONS and function.bound and function.kind == "function"
        ):
            written = [inference.annotations.value(each) for each in (type_arguments(call) if call else ())]
            names = type_parameters(function.places[0]) if function.places else []
            return (function._replace(kind="instance", given=tuple(zip(names, written, strict=False))),)
        if function.kind != "function":
            return self.of(found, call) if (found := self._callable(function)) else values.vague(function)
        chosen = _overloads(function, call)
        return union(self._result(each, function.given, call) for each in chosen)

    def _callable(self, value: Value) -> Values:
        """How an instance is called: by `__call__`, or by the call signature of its interface."""
        if value.kind not in ("instance", "record"):
            return ()
        if value.places and value.places[0].source.is_python:
            return tuple(each for each in self._inference.step((value,), "__call__") if each.places)
        for each in self._inference.members.lineage(value) if value.kind == "instance" else (value,):
            parts = (part for place in each.places for part in (place.field("body") or place).parts)
            if found := tuple(
                part for part in parts if part.kind in ("call_signature", "construct_signature")
            ):
                return (Value("function", None, found, given=each.given),)
        return ()

    def _result(self, function: Place, given: Given, call: Place | None) -> Values:
        inference = self._inference
        if function.kind not in FUNCTIONS:
            # Python's `Callable[[...], Result]`.
            written = type_arguments(function)
            return inference.annotations.value(written[-1], given) if written else UNKNOWN
        if stated := function.field("return_type", "result", "type"):
            return inference.annotations.value(stated, (*given, *self._solved(function, stated, call)))
        body = function.field("body")
        if body is None:
            return UNKNOWN
        if function.kind in LAMBDAS and body.kind not in ("statement_block", "block"):
            return inference.value(body)
        if yielded := results(function, "yield"):
            return values.items(union(map(inference.value, yielded)))
        own = dict(given).get("Self")
        found = union(
            own if own and each.text in ("self", "this") else inference.value(each)
            for each in results(function, "return")
        )
        is_promise = function.source.is_script and function.has("async")
        return values.promise(found) if is_promise else found or UNKNOWN

    def _solved(self, function: Place, stated: Place, call: Place | None) -> Given:
        """What the call shows of the type variables in the result."""
        if call is None:
            return ()
        inference, wanted = self._inference, set(re.findall(r"\w+", stated.text))
        written = (inference.annotations.value(each) for each in type_arguments(call))
        found = dict(zip(type_parameters(function), written, strict=False))
        sides = access(callee(call))
        own = [(each, sides[0]) for each in parameters(function)[:1] if sides and _is_receiver(each)]
        for parameter, argument in (*own, *_paired(function, call)):
            annotation = parameter.field("type")
            shape = _VARIABLE.fullmatch(annotation.text) if annotation else None
            if (
                shape
                and shape[2] in wanted
                and shape[2] not in found
                and self._is_variable(shape[2], function)
            ):
                value = inference.value(argument)
                if (shape[1] or "").lower().endswith("type"):
                    value = values.instances(value)
                elif shape[3]:
                    value = inference.elements(value, call)
                found[shape[2]] = value
        return tuple(found.items())

    def _is_variable(self, name: str, function: Place) -> bool:
        if name in type_parameters(function):
            return True
        found = self._inference.bindings.exported(function.source.path, name)
        return any(each.symbol and "TypeVar(" in each.symbol.signature for each in found)

    def passed_to(self, function: Place, position: int) -> Values:
        """What a parameter with no annotation gets, from where its function is written."""
        inference = self._inference
        outer = function.parent.parent if function.parent.kind == "keyword_argument" else function.parent
        call = outer.parent
        sides = access(callee(call)) if call.kind in CALLS and outer == call.field("arguments") else None
        if sides and (receivers := self._containers(inference.value(sides[0]), sides[1].text)):
            method = sides[1].text
            is_element = position == (method == "reduce") or method in ("sort", "toSorted")
            is_visit = method in values.VISITS or method == "reduce"
            return union(map(values.indexed, receivers)) if is_element and is_visit else UNKNOWN
        found = []
        for each in self.expected(function):
            for expected in (each,) if each.kind == "function" else self._callable(each):
                listed = _parameter_types(expected.places[0])[position : position + 1]
                found += [inference.annotations.value(one, expected.given) for one in listed if one]
        return union(found) or UNKNOWN

    def passed_by_decorator(self, function: Place, position: int) -> Values:
        """As a decorator that takes a `Callable[Concatenate[Context, P], R]` says."""
        inference = self._inference
        wrappers = (
            one for each in decorators(function) for one in inference.value(each) if one.kind == "function"
        )
        taken = (stated for each in wrappers for stated in _parameter_types(each.places[0])[:1] if stated)
        for each in union(map(inference.annotations.value, taken)):
            listed = (
                _parameter_types(each.places[0])[position : position + 1] if each.kind == "function" else []
            )
            if listed and listed[0] and values.is_ours(found := inference.annotations.value(listed[0])):
                return found
        return UNKNOWN

    def expected(self, place: Place) -> Values:
        """The type that is written for what an expression is passed as, returned as or assigned to."""
        return self._inference.once(self._expected, place)

    def _expected(self, place: Place) -> Values:
        inference, outer = self._inference, place.parent
        key = place.field("name") if outer.kind == "object" else outer.field("key")
        if key and outer.kind in ("object", "pair"):
            return inference.step(self.expected(outer if outer.kind == "object" else outer.parent), key.text)
        if outer.kind in ("parenthesized_expression", "ternary_expression"):
            return self.expected(outer)
        if outer.kind in ("as_expression", "satisfies_expression"):
            return inference.annotations.value(outer.parts[-1])
        if outer.kind == "return_statement" or outer.kind in LAMBDAS:
            function = place.within(FUNCTIONS)
            if function and (stated := function.field("return_type")):
                return inference.annotations.value(stated)
            return (
                self.of(self.expected(function), None) if function and function.kind in LAMBDAS else UNKNOWN
            )
        if stated := outer.field("type"):
            return inference.annotations.value(stated)
        call = (outer.parent if outer.kind == "keyword_argument" else outer).parent
        return self._expected_by(call, place) if call.kind in CALLS | CONSTRUCTIONS else UNKNOWN

    def _expected_by(self, call: Place, place: Place) -> Values:
        inference, found = self._inference, []
        for each in self._called(call):
            name = "__init__" if call.source.is_python else "constructor"
            functions = inference.step((each,), name) if each.kind == "class" else self._callable(each)
            for function in (one for one in functions or (each,) if one.kind == "function"):
                found += [
                    inference.annotations.value(stated, function.given)
                    for overload in _overloads(function, call)
                    for parameter, argument in _paired(overload, call)
                    if argument == place and (stated := parameter.field("type"))
                ]
        return union(found) or UNKNOWN


def _kept_by(method: str, receivers: Values, call: Place) -> Values:
    if method == "bind":
        return tuple(each for each in receivers if each.kind == "function")
    return receivers if call.source.language.name == "rust" else ()


def _is_receiver(parameter: Place) -> bool:
    return parameter_name(parameter) in ("self", "cls", "this")


def _parameter_types(function: Place) -> list[Place | None]:
    if function.kind in FUNCTIONS:
        return [each.field("type") for each in parameters(function) if not _is_receiver(each)]
    listed = next(iter(type_arguments(function)), None)
    listed = listed.parts[0] if listed and listed.kind == "type" and listed.parts else listed
    return [*(type_arguments(listed)[:-1] or listed.parts)] if listed else []


def _paired(function: Place, call: Place) -> list[tuple[Place, Place]]:
    """Each parameter with its argument. An argument that none takes is left out."""
    listed = [each for each in parameters(function) if not _is_receiver(each)]
    names = [parameter_name(each) for each in listed]
    rest = next((at for at, name in enumerate(names) if name.startswith(("*", "..."))), len(names))
    found = []
    for position, each in enumerate(arguments(call)):
        keyword, value = (
            (each.field("name"), each.field("value")) if each.kind == "keyword_argument" else (None, each)
        )
        if keyword:
            position = next(
                (at for at, name in enumerate(names) if name in (keyword.text, f"**{name[2:]}")), len(names)
            )
        if value and (position := position if keyword else min(position, rest)) < len(listed):
            found.append((listed[position], value))
    return found


def _fits(function: Place, call: Place) -> bool:
    """By the number of arguments, and by whether each that is a string or a function may be one."""
    pairs = _paired(function, call)
    taken = {parameter for parameter, _ in pairs}
    for each in parameters(function):
        is_optional = each.field("value") or each.kind == "optional_parameter" or _is_receiver(each)
        if each not in taken and not is_optional and not each.text.startswith(("*", "...")):
            return False
    for parameter, argument in pairs:
        stated = written.text if (written := parameter.field("type")) else "any"
        if argument.kind in STRINGS and not re.search(
            r"(?i)str|any|unknown|['\"]|\b[A-Z]\b|name|key", stated
        ):
            return False
        if argument.kind in LAMBDAS and re.fullmatch(r"[:\s]*(?:str|string|number|int|None)\b.*", stated):
            return False
    return len(pairs) == len(arguments(call))


def _overloads(function: Value, call: Place | None) -> tuple[Place, ...]:
    places = function.places
    if len(places) == 1:
        return places
    stated = tuple(each for each in places if not each.field("body") or "overload" in decorator_names(each))
    fitting = tuple(each for each in stated or places if call and _fits(each, call))
    return fitting[:1] or stated or places
