"""What each grammar calls the things that can be broken. A language is one row."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from sia.proof.trials.mutants import values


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
    wrong=values.wrong_javascript,
    leave=lambda _: "if (!0) return;",
    compiled=False,
)
_TYPESCRIPT = _JAVASCRIPT._replace(wrong=values.wrong_typescript, leave=values.leave_typescript)

DIALECTS = {
    "python": Dialect(
        functions=_kinds("function_definition lambda"),
        never=NEVER - {"attribute"}
        | _kinds("type type_alias_statement future_import_statement case_pattern"),
        branches=_kinds("if_statement elif_clause conditional_expression if_clause"),
        negated="not ({})",
        dropped="pass",
        wrong=values.wrong_python,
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
        wrong=values.wrong_go,
        leave=values.leave_go,
    ),
    "rust": Dialect(
        functions=_kinds("function_item closure_expression"),
        never=NEVER
        | _kinds("attribute_item inner_attribute_item macro_definition match_pattern extern_modifier"),
        branches=_kinds("if_expression"),
        dropped="if false {{ {} }}",
        wrong=values.wrong_rust,
        leave=values.leave_rust,
        tails=True,
    ),
    "java": Dialect(
        functions=_kinds("method_declaration constructor_declaration lambda_expression"),
        never=NEVER | _kinds("switch_label annotation_type_declaration"),
        branches=_kinds("if_statement ternary_expression"),
        dropped="if (false) {{ {} }}",
        result="type",
        wrong=values.wrong_java,
        leave=values.leave_java,
    ),
    "lua": Dialect(unequal="~=", compiled=False),
    **dict.fromkeys(("ruby", "php", "elixir"), Dialect(compiled=False)),
    **dict.fromkeys(("c", "cpp", "csharp", "kotlin", "swift", "scala", "dart", "zig"), Dialect()),
}
