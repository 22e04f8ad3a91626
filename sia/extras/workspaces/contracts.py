"""Edges from contracts: who serves each one, who keeps a copy of it, and who calls its operations."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base.findings import some
from sia.code.graph import key
from sia.extras.workspaces import contract_formats
from sia.extras.workspaces.contract_formats import Operation
from sia.extras.workspaces.outlines import Contract, Outline
from sia.extras.workspaces.repository_links import Link, Place


class Side(TypedDict):
    """`id` is that of a rule or a note, or the path of a contract."""

    repository: str
    id: str
    text: str


class Drift(TypedDict):
    kind: Literal["rule", "decision", "contract"]
    reason: str
    sides: list[Side]


# For each operation's name: files, lines, and whether each is a guess.
_Places = dict[str, list[tuple[str, int, bool]]]


class Held(NamedTuple):
    repository: str
    contract: Contract
    # By repository, where the operations are answered and where they are called.
    served: dict[str, _Places]
    called: dict[str, _Places]

    @property
    def place(self) -> Place:
        return Place(self.repository, self.contract.path)


@cache
def _parts(name: str) -> tuple[str, str]:
    method, _, path = name.partition(" ")
    return method, contract_formats.template(path)


def _agree(method: str, other: str) -> bool:
    return method == other or "ANY" in (method, other)


def _routes(contract: Contract, outline: Outline, *, is_holder: bool) -> _Places:
    """A router may be mounted under a prefix elsewhere, so beside the contract the end of a path will do, as a guess."""
    found: _Places = {}
    routes = [(file, route, contract_formats.template(route.path)) for file, route in outline.routes]
    for operation in contract.operations:
        method, path = _parts(operation.name)
        alike = [each for each in routes if _agree(method, each[1].method)]
        whole = [
            (file, route.line, False) for file, route, own in alike if own in (path, contract.base + path)
        ]
        ends = [
            (file, route.line, True)
            for file, route, own in (alike if is_holder and not whole else ())
            if (path.endswith(own) and path.removesuffix(own).split("/")[-1].rstrip("s") in file)
            or contract_formats.means(own, contract.base, path)
        ]
        if whole or ends:
            found[operation.name] = whole or ends
    return found


def _resolvers(contract: Contract, outline: Outline) -> _Places:
    fields = {key(each.name.partition(".")[2]): each.name for each in contract.operations}
    found: _Places = {}
    for name, path, line in outline.resolvers:
        if name in fields:
            found.setdefault(fields[name], []).append((path, line, True))
    return found


def _by_address(contract: Contract, outline: Outline) -> Iterator[tuple[str, str, int]]:
    routing = {(path, route.line) for path, route in outline.routes}
    by_word: dict[str, list[Operation]] = {}
    for each in contract.operations:
        words = [part for part in _parts(each.name)[1].split("/") if part not in ("", "{}")]
        by_word.setdefault(words[-1] if words else "", []).append(each)
    for path, address in outline.addresses:
        method, spelled = _parts(address.name)
        fitting = [
            each.name
            for word in dict.fromkeys(spelled.split("/")[1:])
            for each in by_word.get(word, ())
            if _agree(method, _parts(each.name)[0])
            and contract_formats.means(spelled, contract.base, _parts(each.name)[1])
        ]
        # `/orders/new` is not `/orders/{id}` where the contract has both.
        fewest = min((name.count("{") for name in fitting), default=0)
        if (path, address.line) not in routing:
            yield from ((name, path, address.line) for name in fitting if name.count("{") == fewest)


def _by_alias(contract: Contract, outline: Outline) -> Iterator[tuple[str, str, int]]:
    """A generated client names its methods after the operations. One word, such as `list`, says too little."""
    aliases = {
        key(each.alias): each.name for each in contract.operations if re.search(r"\w[A-Z_]", each.alias)
    }
    for path, names in outline.names.items() if aliases else ():
        yield from ((aliases[each], path, 0) for each in sorted(aliases.keys() & key(names).split()))


def _calls(contract: Contract, outline: Outline) -> _Places:
    if contract.kind == "graphql":
        known = {each.name for each in contract.operations}
        calls = [(each.name, path, each.line) for path, each in outline.requests if each.name in known]
    else:
        calls = [*_by_address(contract, outline)]
        spelled = {each[:2] for each in calls}
        calls += [each for each in _by_alias(contract, outline) if each[:2] not in spelled]
    found: _Places = {}
    for name, path, line in calls:
        found.setdefault(name, []).append((path, line, True))
    return found


def survey(outlines: Mapping[str, Outline]) -> list[Held]:
    return [
        Held(
            holder,
            contract,
            {
                name: _routes(contract, each, is_holder=name == holder)
                if contract.kind == "openapi"
                else _resolvers(contract, each)
                for name, each in outlines.items()
            },
            {name: _calls(contract, each) for name, each in outlines.items()},
        )
        for holder, outline in outlines.items()
        for contract in outline.contracts
    ]


def _server(held: Held) -> str:
    """Every service has a `/health`, so another repository must answer most of the operations."""
    best = max(held.served, key=lambda name: (len(held.served[name]), name == held.repository))
    return best if 2 * len(held.served[best]) > len(held.contract.operations) else held.repository


def _signatures(contract: Contract) -> dict[tuple[str, str], str]:
    return {_parts(each.name): each.name for each in contract.operations}


def _standing(held: Held) -> tuple[bool, int, bool]:
    """Of two copies, the original is beside the code that serves it, or else away from the code that calls it."""
    own = held.repository
    return _server(held) == own, len(held.served[own]), not held.called[own]


def _original(held: Held, every: list[Held]) -> Held | None:
    ours = _signatures(held.contract).keys()
    twins = [
        other
        for other in every
        if other.repository != held.repository and other.contract.title == held.contract.title
        if 2 * len(ours & (theirs := _signatures(other.contract).keys())) > min(len(ours), len(theirs))
    ]
    best = max(twins, key=_standing, default=None)
    return best if best and _standing(best) > _standing(held) else None


def _of_original(held: Held, keepers: set[str]) -> Iterator[Link]:
    """A call from a repository that keeps the contract is no guess."""
    kind, server = held.contract.kind, _server(held)
    for name, line, _ in held.contract.operations:
        written = Place(held.repository, held.contract.path, line)
        answers = [(Place(server, path, at), guess) for path, at, guess in held.served[server].get(name, ())]
        yield from (Link(place, written, kind, name, guess) for place, guess in answers)
        for caller, calls in held.called.items():
            for path, at, _ in calls.get(name, ()) if name not in held.served[caller] else ():
                user, is_guess = Place(caller, path, at), caller not in keepers
                yield Link(user, written, kind, name, is_guess)
                for place, guess in answers:
                    yield Link(user, place, kind, name, is_guess or guess, kind == "openapi")


def links(every: list[Held]) -> Iterator[Link]:
    originals = [(held, _original(held, every)) for held in every]
    for held, original in originals:
        if original:
            is_same = _signatures(held.contract).keys() == _signatures(original.contract).keys()
            name = held.contract.title or "schema"
            yield Link(held.place, original.place, held.contract.kind, name, not is_same)
        else:
            keepers = {held.repository, *(copy.repository for copy, source in originals if source is held)}
            found = _of_original(held, keepers)
            yield from (each for each in found if each.user.repository != each.used.repository)


def drift(every: list[Held]) -> Iterator[Drift]:
    for held in every:
        original = _original(held, every)
        if original is None:
            continue
        ours, theirs = _signatures(held.contract), _signatures(original.contract)
        if ours.keys() != theirs.keys():
            only = [
                [one[each] for each in one if each not in other]
                for one, other in ((ours, theirs), (theirs, ours))
            ]
            yield {
                "kind": "contract",
                "reason": "A copy of a contract has other operations than the original.",
                "sides": [
                    {
                        "repository": each.repository,
                        "id": each.contract.path,
                        "text": f"Only here: {some(names)}" if names else "Nothing is only here",
                    }
                    for each, names in zip((held, original), only, strict=True)
                ],
            }
