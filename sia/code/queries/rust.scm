(struct_item name: (_) @name) @definition.class
(union_item name: (_) @name) @definition.class
(enum_item name: (_) @name) @definition.enum
(enum_variant name: (_) @name) @definition.constant
(trait_item name: (_) @name) @definition.interface
(type_item name: (_) @name) @definition.type
(mod_item name: (_) @name body: (_)) @definition.module
(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(macro_definition name: (_) @name) @definition.macro
(const_item name: (_) @name) @definition.constant
(static_item name: (_) @name) @definition.variable
(field_declaration name: (_) @name) @definition.field
(impl_item type: [(reference_type type: (_) @name) (type_identifier) @name (generic_type) @name (scoped_type_identifier) @name]) @scope
(attribute_item) @decorator
((attribute_item) @test (#match? @test "^#.(\\w+::)*(test|rstest|test_case|wasm_bindgen_test|bench)\\b"))

((use_declaration (visibility_modifier) argument: (_) @import.tree) (#set! separator "::") (#set! kind "export"))
((use_declaration argument: (_) @import.tree) (#set! separator "::"))
((mod_item name: (_) @import.module !body) (#set! alias "module") (#set! kind "mod"))
((extern_crate_declaration name: (_) @import.module alias: (_)? @import.alias) (#set! alias "module"))

(call_expression
  function: [(identifier) @call.name
             (_ value: (_) @call.receiver field: (_) @call.name)
             (_ path: (_) @call.receiver name: (_) @call.name)])
(generic_function
  function: [(identifier) @call.name
             (_ value: (_) @call.receiver field: (_) @call.name)
             (_ path: (_) @call.receiver name: (_) @call.name)])
(macro_invocation macro: (_) @call)
(struct_expression name: (_) @call)
(impl_item trait: (_) @extends)
(trait_item bounds: (_ (_) @extends))

; A macro's arguments are not parsed, so a call there is a name before a bracket.
(token_tree "." @call.receiver . (identifier) @call.name . (token_tree . "("))
(token_tree ["(" "," "[" "=" "&" "!" "=>"] . (identifier) @call.name . (token_tree . "("))
(token_tree (identifier) @call.receiver . "::" . (identifier) @call.name . (token_tree . "("))

; actix and Rocket
; needs: "/
((attribute (identifier) @route.method arguments: (_ . (string_literal) @route.path))
 (#any-of? @route.method "get" "post" "put" "patch" "delete" "head" "options" "route")
 (#match? @route.path "^./") (#set! handler "next"))

; axum, and actix's `web::get().to(handler)`
; needs: .route
((call_expression
   function: (_ field: (_) @_route)
   arguments: (_ . (string_literal) @route.path .
     (_ function: [(identifier) @route.method
                   (scoped_identifier) @route.method
                   (_ field: (_) @route.method)]
        arguments: (_ . (_) @route.handler))))
 (#eq? @_route "route") (#match? @route.method "(get|post|put|patch|delete|head|options|any)$"))
((call_expression
   function: (_ field: (_) @_route)
   arguments: (_ . (string_literal) @route.path .
     (_ function: (_ value: (_ function: (_) @route.method arguments: (_ . (_) @route.handler)) field: (_) @_to))))
 (#eq? @_route "route") (#not-eq? @_to "to"))
((call_expression
   function: (_ field: (_) @_route)
   arguments: (_ . (string_literal) @route.path .
     (_ function: (_ value: (_ function: (_) @route.method) field: (_) @_to) arguments: (_ . (_) @route.handler))))
 (#eq? @_route "route") (#eq? @_to "to"))
