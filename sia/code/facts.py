"""What one source file says about itself. Facts depend on the file's own text alone, so they can be kept by content."""

from __future__ import annotations

import json
from typing import NamedTuple

SYMBOL_KINDS = frozenset(
    "function method class interface type enum constant variable field module macro table model test".split()  # noqa: SIM905
)


class Symbol(NamedTuple):
    """A definition. Its lines count from 1, include both ends, and take in its decorators."""

    name: str
    # With the names of what encloses it in this file, joined by `.` in every language: `Order.total`.
    qualified: str
    # function, method, class, interface, type, enum, constant, variable, field, module, macro, table, model or test.
    kind: str
    line: int
    end_line: int
    signature: str


class Import(NamedTuple):
    # As written, without quotes: `..shop.cart`, `./cart.js`, `crate::shop`, `java.util`, `stdio.h`.
    module: str
    # What is taken from it: a name, `default`, `*` for every name, or nothing for the module itself.
    name: str
    # What the file calls it. Empty when no name is bound.
    alias: str
    line: int
    # import; export, when it is passed on to this file's own importers; mod, for Rust's `mod name;`.
    kind: str = "import"


class Reference(NamedTuple):
    """A use of a name that may be defined elsewhere."""

    name: str
    # The dotted names before it, such as `self` or `os.path`; `?` for any other expression; empty for none.
    receiver: str
    line: int
    # call, which includes making an instance and using a JSX component; or extends, for a base class or interface.
    kind: str = "call"


class Route(NamedTuple):
    # An HTTP method in capitals, or ANY.
    method: str
    path: str
    # The name of the function or class that answers it, as written. Empty for one with no name.
    handler: str
    line: int


class Facts(NamedTuple):
    # The package or namespace that the file declares, as in Go, Java and C#.
    package: str = ""
    # In the order of their first lines, an enclosing one first.
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    references: tuple[Reference, ...] = ()
    routes: tuple[Route, ...] = ()
    has_errors: bool = False

    def enclosing(self, line: int) -> Symbol | None:
        """The innermost definition that holds `line`."""
        return next((each for each in reversed(self.symbols) if each.line <= line <= each.end_line), None)


def pack(facts: Facts) -> str:
    return json.dumps(facts, separators=(",", ":"), check_circular=False)


def unpack(packed: str) -> Facts:
    package, symbols, imports, references, routes, has_errors = json.loads(packed)
    return Facts(
        package,
        tuple(map(Symbol._make, symbols)),
        tuple(map(Import._make, imports)),
        tuple(map(Reference._make, references)),
        tuple(map(Route._make, routes)),
        has_errors,
    )
