(package_header (_) @package)
(class_declaration "interface" name: (_) @name) @definition.interface
(class_declaration name: (_) @name (enum_class_body)) @definition.enum
(class_declaration name: (_) @name) @definition.class
(object_declaration name: (_) @name) @definition.class
(enum_entry (identifier) @name) @definition.constant
(type_alias type: (_) @name) @definition.type
(function_declaration name: (_) @name) @definition.function
(property_declaration (variable_declaration . (identifier) @name)) @definition.variable
(class_parameter ["val" "var"] . (identifier) @name) @definition.field
[(lambda_literal) (block)] @local
(annotation) @decorator
((annotation) @test (#match? @test "^@([\\w.]+[.])?((Parameterized|Repeated)?Test(Factory|Template)?|Property)\\b"))

(import (qualified_identifier)) @import.tree

(call_expression . [(identifier) @call.name (navigation_expression . (_) @call.receiver (identifier) @call.name .)])
(delegation_specifier [(user_type) @extends (_ . (user_type) @extends (_))])

; Spring
; needs: Mapping
((class_declaration (modifiers (_ (_ (user_type) @_mapping (_ . (_ (string_literal) @route.prefix)))))) @route.scope
 (#eq? @_mapping "RequestMapping"))
((function_declaration (modifiers (_ (_ (user_type) @route.method (_ . (_ (string_literal) @route.path))))))
 (#match? @route.method "^(Get|Post|Put|Patch|Delete|Request)Mapping$") (#set! handler "next"))
((function_declaration (modifiers (_ (user_type) @route.method) @route.path))
 (#match? @route.method "^(Get|Post|Put|Patch|Delete)Mapping$") (#set! handler "next") (#set! bare "yes"))
