"""Source text for a wrong value of the right type, so that an assertion fails before anything crashes."""

from __future__ import annotations

import re

# Where types are not declared, the value is looked at as the code runs. No builtin is named: it may be shadowed.
_PYTHON = (
    "(lambda f, v: f(f, v, None))(lambda f, v, other: {"
    "'bool': lambda: not v, 'NoneType': lambda: 0, 'str': lambda: 'x' + v[:-1] + 'x', 'bytes': lambda: v + b'x', "
    "**{n: lambda: v + 1 for n in ('int', 'float', 'complex', 'Decimal', 'Fraction')}, "
    "'tuple': lambda: (*[f(f, x, x) for x in v],) or (0,), "
    "'list': lambda: [f(f, x, x) for x in v] + (v[-1:] or [0]), "
    "'dict': lambda: {**{k: f(f, x, x) for k, x in v.items()}, 'x': 0}, "
    "'set': lambda: v ^ {[*v, 0][0]}, 'frozenset': lambda: v ^ {[*v, 0][0]}"
    "}.get(v.__class__.__name__, lambda: other)(), (%s))"
)
_JAVASCRIPT = (
    "(function f(v@, other@ = void 0)@ { "
    "if (typeof v === 'boolean') return !v; if (typeof v === 'number') return (v || 0) + 1; "
    "if (typeof v === 'string') return 'x' + v.slice(0, -1) + 'x'; if (v == null) return 0; "
    "if (typeof v.then === 'function') return v.then((x@) => f(x, other)); "
    "if (Array.isArray(v)) return v.map((x@) => f(x, x)).concat(v.length ? v.slice(-1) : [0]); "
    "if (v instanceof Date) return new Date(+v + 9e7); "
    "if (v.constructor && v.constructor.name !== 'Object') return other; "
    "const o@ = { x: 0 }; for (const k in v) o[k] = f(v[k], v[k]); return o; })"
)
_GO_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune|time\.Duration")
_RUST_INTEGER = re.compile(r"[iu](\d+|size)")
_RUST_EMPTY = re.compile(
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
    return _PYTHON % value


def wrong_javascript(_declared: str, value: str) -> str:
    return f"{_JAVASCRIPT.replace('@', '')}(({value}))"


def wrong_typescript(_declared: str, value: str) -> str:
    return f"({_JAVASCRIPT.replace('@', ': any')} as <T>(v: T) => T)(({value}))"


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
