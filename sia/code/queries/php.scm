(namespace_definition name: (_) @package)
(class_declaration name: (_) @name) @definition.class
(trait_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(enum_case name: (_) @name) @definition.constant
(function_definition name: (_) @name) @definition.function
((method_declaration name: (_) @name) @definition.method (#set! test "^test(?!ing|able|e[dr]|imon|s$)"))
(const_declaration (_ . (name) @name)) @definition.constant
(property_declaration (_ name: (_ (name) @name))) @definition.field
((function_call_expression function: (name) @_test arguments: (_ . (_ [(string) (encapsed_string)] @name) . (_ (anonymous_function)))) @definition.test
 (#any-of? @_test "it" "test" "describe"))
(attribute_list) @decorator
((attribute . (_) @test) (#match? @test "(^|\\W)Test$"))
((comment) @test (#match? @test "\\s@test\\s"))

((namespace_use_declaration) @import.tree (#set! separator "\\") (#set! whole "yes"))
(require_expression [(string) (encapsed_string)] @import.module)
(require_once_expression [(string) (encapsed_string)] @import.module)
(include_expression [(string) (encapsed_string)] @import.module)
(include_once_expression [(string) (encapsed_string)] @import.module)

(function_call_expression function: [(name) (qualified_name)] @call)
(object_creation_expression [(name) (qualified_name)] @call)
(member_call_expression object: (_) @call.receiver name: (name) @call.name)
(nullsafe_member_call_expression object: (_) @call.receiver name: (name) @call.name)
(scoped_call_expression scope: (_) @call.receiver name: (name) @call.name)
(base_clause (_) @extends)
(class_interface_clause (_) @extends)
(use_declaration [(name) (qualified_name)] @extends)

; Laravel and Symfony
; needs: Route
((scoped_call_expression
   scope: (name) @_route
   name: (name) @route.method
   arguments: (_ . (_ [(string) (encapsed_string)] @route.path) . (_) @route.handler))
 (#eq? @_route "Route") (#any-of? @route.method "get" "post" "put" "patch" "delete" "options" "any" "resource" "apiResource"))
((class_declaration attributes: (_ (_ (_ (name) @_route parameters: (_ . (_ (string) @route.prefix)))))) @route.scope
 (#eq? @_route "Route"))
((method_declaration attributes: (_ (_ (_ (name) @_route parameters: (_ . (_ (string) @route.path) (_ name: (_) @_key (_) @route.method))))))
 (#eq? @_route "Route") (#eq? @_key "methods") (#set! handler "next"))
((method_declaration attributes: (_ (_ (_ (name) @_route parameters: (_ . (_ (string) @route.path))))))
 (#eq? @_route "Route") (#set! handler "next"))
