"""What each grammar calls the things that can be broken, and how it writes a wrong value. A language is one row.

A wrong value has the right type, so that an assertion fails before anything crashes.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from sia.base.lazy_pattern import lazy_pattern

# Where types are not declared, the value is looked at as the code runs. No builtin is named: it may be shadowed.
_WRONG_PYTHON = (
    "(lambda f, v: f(f, v, None))(lambda f, v, other: {"
    "'bool': lambda: not v, 'NoneType': lambda: 0, 'str': lambda: 'x' + v[:-1] + 'x', 'bytes': lambda: v + b'x', "
    "**{n: lambda: v + 1 for n in ('int', 'float', 'complex', 'Decimal', 'Fraction')}, "
    "'tuple': lambda: (*[f(f, x, x) for x in v],) or (0,), "
    "'list': lambda: [f(f, x, x) for x in v] + (v[-1:] or [0]), "
    "'dict': lambda: {**{k: f(f, x, x) for k, x in v.items()}, 'x': 0}, "
    "'set': lambda: v ^ {[*v, 0][0]}, 'frozenset': lambda: v ^ {[*v, 0][0]}"
    "}.get(v.__class__.__name__, lambda: other)(), (%s))"
)
_WRONG_JAVASCRIPT = (
    "(function f(v@, other@ = void 0)@ { "
    "if (typeof v === 'boolean') return !v; if (typeof v === 'number') return (v || 0) + 1; "
    "if (typeof v === 'string') return 'x' + v.slice(0, -1) + 'x'; if (v == null) return 0; "
    "if (typeof v.then === 'function') return v.then((x@) => f(x, other)); "
    "if (Array.isArray(v)) return v.map((x@) => f(x, x)).concat(v.length ? v.slice(-1) : [0]); "
    "if (v instanceof Date) return new Date(+v + 9e7); "
    "if (v.constructor && v.constructor.name !== 'Object') return other; "
    "const o@ = { x: 0 }; for (const k in v) o[k] = f(v[k], v[k]); return o; })"
)
_GO_NUMBER = lazy_pattern(r"u?int\d*|float\d+|byte|rune|time\.Duration")
_RUST_INTEGER = lazy_pattern(r"[iu](\d+|size)")
_RUST_EMPTY = lazy_pattern(
    r"bool|[iuf]\d+|[iu]size|char|String|&('\w+ )?(str|\[.*\])|\(\)|Option|Vec|\w+(Map|Set)"
)
_JAVA_NUMBERS = {
    "int": "0",
    "long": "0L",
    "double": "0d",
    "float": "0f",
    "short": "0",
    "byte": "0",
    "char": "0",
}
_JAVA_EMPTY = {
    "boolean": "false",
    "String": '""',
    "Optional": "java.util.Optional.empty()",
    **dict.fromkeys(("List", "Collection", "Iterable"), "new java.util.ArrayList<>()"),
    "Set": "new java.util.HashSet<>()",
    "Map": "new java.util.HashMap<>()",
    **_JAVA_NUMBERS,
}


def is_number(declared: str) -> bool:
    return bool(re.fullmatch(r"[iuf]\d+|[iu]size", declared) or _GO_NUMBER.fullmatch(declared)) or (
        declared in _JAVA_NUMBERS
    )


def wrong_python(_declared: str, value: str) -> str:
    return _WRONG_PYTHON % value


def wrong_javascript(_declared: str, value: str) -> str:
    return f"{_WRONG_JAVASCRIPT.replace('@', '')}(({value}))"


def wrong_typescript(_declared: str, value: str) -> str:
    return f"({_WRONG_JAVASCRIPT.replace('@', ': any')} as <T>(v: T) => T)(({value}))"


def leave_typescript(declared: str) -> str:
    return "if (!0) return undefined as never;" if declared else "if (!0) return;"


def wrong_go(declared: str, value: str) -> str:
    if declared == "bool":
        return f"!({value})"
    if declared == "string":
        return f'"x" + ({value})'
    if _GO_NUMBER.fullmatch(declared):
        return f"func(v {declared}) {declared} {{ return v + 1 }}({value})"
    if not declared or value == "nil" or value.endswith("{}"):
        return ""
    # The value is still worked out, so that no variable or import becomes unused.
    types = _split(declared)
    return f"func({declared}) ({', '.join('_ ' + each for each in types)}) {{ return }}({value})"


def leave_go(declared: str) -> str:
    return f"if true {{ return {', '.join(f'*new({each})' for each in _split(declared))} }};"


def wrong_rust(declared: str, value: str) -> str:
    altered = _altered_rust(declared)
    if not altered or (value == "None" and "filter" in altered) or value.startswith("Err("):
        return ""
    return f"{{ let v: {re.sub(r'impl [^,>]+', '_', declared)} = {value}; {altered} }}"


def _altered_rust(declared: str) -> str:
    name, inner = _generic(declared)
    if name in ("Option", "Result") and inner and (altered := _altered_rust(inner[0])):
        return f"v.map(|v| {altered})"
    if (
        declared.startswith("(")
        and (parts := _split(declared[1:-1]))
        and (altered := _altered_rust(parts[0]))
    ):
        return f"{{ let mut t = v; t.0 = {{ let v = t.0; {altered} }}; t }}"
    if _RUST_INTEGER.fullmatch(name):
        return "v ^ 1"
    if re.fullmatch(r"&('\w+ )?str", name):
        return 'if v.is_empty() { "x" } else { "" }'
    return {
        "bool": "!v",
        "f32": "v + 1.0",
        "f64": "v + 1.0",
        "char": "if v == 'x' { 'y' } else { 'x' }",
        "String": 'v + "x"',
        "Ordering": "v.reverse()",
        "Option": "v.filter(|_| false)",
        "Vec": "{ let mut v = v; v.pop(); v }",
    }.get(name, "")


def leave_rust(declared: str) -> str:
    name, inner = _generic(declared)
    if not declared:
        return "if true { return; }"
    if name == "Result" and _RUST_EMPTY.fullmatch(_generic(inner[0])[0] if inner else "()"):
        return "if true { return Ok(Default::default()); }"
    return "if true { return Default::default(); }" if _RUST_EMPTY.fullmatch(name) else ""


def wrong_java(declared: str, value: str) -> str:
    name = _generic(declared)[0]
    if not declared:
        return ""
    if name in ("boolean", "Boolean") and value != "null":
        return f"!({value})"
    if name in _JAVA_NUMBERS:
        return f"({name}) (({value}) + 1)"
    return f'"x" + ({value})' if name == "String" else _JAVA_EMPTY.get(name, "null")


def leave_java(declared: str) -> str:
    value = "" if declared == "void" else " " + _JAVA_EMPTY.get(_generic(declared)[0], "null")
    return f"if (true) return{value};" if declared else ""


def _generic(declared: str) -> tuple[str, list[str]]:
    """`io::Result<A, B>` as its last name and its arguments."""
    found = re.fullmatch(r"(?:\w+(?:::|\.))*(\w+)(?:<(.*)>)?", declared, re.DOTALL)
    return (found[1], _split(found[2] or "")) if found else (declared, [])


def _split(types: str) -> list[str]:
    parts, depth = [""], 0
    for token in re.findall(r"<-|->|.", types, re.DOTALL):
        depth += (token in ("<", "(", "[", "{")) - (token in (">", ")", "]", "}"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


NUMBERS = _kinds(
    "integer float number int_literal float_literal integer_literal number_literal real_literal"
    " decimal_integer_literal hex_integer_literal decimal_floating_point_literal floating_point_literal"
)
STRINGS = _kinds(
    "string template_string string_literal interpreted_string_literal raw_string_literal encapsed_string"
    " line_string_literal"
)
BOOLEANS = _kinds("true false boolean boolean_literal")
OPERATIONS = _kinds(
    "binary_expression binary_operator boolean_operator comparison_operator binary infix_expression"
    " additive_expression multiplicative_expression comparison_expression equality_expression"
    " conjunction_expression disjunction_expression relational_expression logical_and_expression"
    " logical_or_expression augmented_assignment augmented_assignment_expression compound_assignment_expr"
    " assignment_statement assignment_expression"
)
CALLS = _kinds("call call_expression method_invocation macro_invocation invocation_expression")
ASSIGNMENTS = _kinds(
    "assignment augmented_assignment assignment_expression augmented_assignment_expression update_expression"
    " compound_assignment_expr assignment_statement inc_statement dec_statement"
)
# Outside a function, these give their name to what is in them.
NAMERS = _kinds(
    "assignment assignment_expression variable_declarator const_spec var_spec const_item static_item enum_item"
    " class_definition class_declaration enum_declaration class field_definition public_field_definition"
)
INDEXES = _kinds("subscript subscript_expression index_expression array_access slice_expression")
LOOPS = _kinds("while_statement do_statement for_statement while_expression loop_expression while until")
BLOCKS = _kinds("block statement_block statement_list constructor_body switch_block_statement_group")
NEVER = _kinds(
    "ERROR comment import_statement import_from_statement import_declaration import_header import_or_export"
    " use_declaration preproc_include preproc_if attribute attribute_list annotation marker_annotation"
    " type_annotation type_arguments type_parameters array_type array_declarator"
)


class Dialect(NamedTuple):
    """With no more than the defaults, a language has its operators and literals changed."""

    functions: frozenset[str] = _kinds(
        "function_definition function_declaration method_declaration method singleton_method"
    )
    never: frozenset[str] = NEVER
    # The nodes that have a condition, and how to negate one.
    branches: frozenset[str] = frozenset()
    negated: str = "!({})"
    unequal: str = "!="
    # What a dropped statement becomes. Where a compiler minds unused names, it stays and never runs.
    dropped: str = ""
    # The field of a function that declares what it returns.
    result: str = "return_type"
    # From a declared type and an expression, another value of that type. Empty when none is known.
    wrong: Callable[[str, str], str] | None = None
    # From a declared type, a statement that returns at once. Empty when none is known.
    leave: Callable[[str], str] | None = None
    # Whether a wrong type or an unset name stops the build.
    compiled: bool = True
    # Whether a function returns its last expression.
    tails: bool = False


_JAVASCRIPT = Dialect(
    functions=_kinds(
        "function_declaration function_expression generator_function_declaration generator_function"
        " arrow_function method_definition"
    ),
    never=NEVER
    | _kinds(
        "type_alias_declaration interface_declaration ambient_declaration literal_type function_signature"
    ),
    branches=_kinds("if_statement ternary_expression"),
    dropped="{{ if (!1) {{ {} }} }}",
    wrong=wrong_javascript,
    leave=lambda _: "if (!0) return;",
    compiled=False,
)
_TYPESCRIPT = _JAVASCRIPT._replace(wrong=wrong_typescript, leave=leave_typescript)

DIALECTS = {
    "python": Dialect(
        functions=_kinds("function_definition lambda"),
        never=NEVER - {"attribute"}
        | _kinds("type type_alias_statement future_import_statement case_pattern"),
        branches=_kinds("if_statement elif_clause conditional_expression if_clause"),
        negated="not ({})",
        dropped="pass",
        wrong=wrong_python,
        leave=lambda _: "return",
        compiled=False,
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": Dialect(
        functions=_kinds("function_declaration method_declaration func_literal"),
        never=NEVER | _kinds("type_declaration struct_type"),
        branches=_kinds("if_statement"),
        dropped="if false {{ {} }}",
        result="result",
        wrong=wrong_go,
        leave=leave_go,
    ),
    "rust": Dialect(
        functions=_kinds("function_item closure_expression"),
        never=NEVER
        | _kinds("attribute_item inner_attribute_item macro_definition match_pattern extern_modifier"),
        branches=_kinds("if_expression"),
        dropped="if false {{ {} }}",
        wrong=wrong_rust,
        leave=leave_rust,
        tails=True,
    ),
    "java": Dialect(
        functions=_kinds("method_declaration constructor_declaration lambda_expression"),
        never=NEVER | _kinds("switch_label annotation_type_declaration"),
        branches=_kinds("if_statement ternary_expression"),
        dropped="if (false) {{ {} }}",
        result="type",
        wrong=wrong_java,
        leave=leave_java,
    ),
    "lua": Dialect(unequal="~=", compiled=False),
    **dict.fromkeys(("ruby", "php", "elixir"), Dialect(compiled=False)),
    **dict.fromkeys(("c", "cpp", "csharp", "kotlin", "swift", "scala", "dart", "zig"), Dialect()),
}
