(package_declaration [(identifier) (scoped_identifier)] @package)
(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(annotation_type_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(enum_constant name: (_) @name) @definition.constant
((method_declaration name: (_) @name) @definition.method (#set! test "^test[A-Z_]"))
(constructor_declaration name: (_) @name) @definition.method
(field_declaration declarator: (_ name: (_) @name)) @definition.field
(constant_declaration declarator: (_ name: (_) @name)) @definition.constant
(modifiers [(annotation) (marker_annotation)] @decorator)
((modifiers (_ name: (_) @test)) (#match? @test "(^|[.])((Parameterized|Repeated)?Test(Factory|Template)?|Property)$"))

(import_declaration) @import.tree

(method_invocation object: (_)? @call.receiver name: (_) @call.name)
(object_creation_expression type: (_) @call)
(method_reference . (_) @call.receiver (identifier) @call.name .)
(superclass (_) @extends)
(super_interfaces (_ (_) @extends))
(extends_interfaces (_ (_) @extends))

; Spring
; needs: Mapping
((class_declaration (modifiers (_ name: (_) @_mapping arguments: (_ . [(string_literal) @route.prefix (_ value: (string_literal) @route.prefix)])))) @route.scope
 (#eq? @_mapping "RequestMapping"))
((method_declaration (modifiers (_
   name: (_) @_mapping
   arguments: (_ (_ key: (_) @_path value: (string_literal) @route.path) (_ key: (_) @_key value: (_) @route.method)))))
 (#eq? @_mapping "RequestMapping") (#any-of? @_path "value" "path") (#eq? @_key "method") (#set! handler "next"))
((method_declaration (modifiers (_ name: (_) @route.method arguments: (_ . (string_literal) @route.path))))
 (#match? @route.method "^(Get|Post|Put|Patch|Delete|Request)Mapping$") (#set! handler "next"))
((method_declaration (modifiers (_
   name: (_) @route.method
   arguments: (_ (_ key: (_) @_path value: [(string_literal) @route.path (_ (string_literal) @route.path)])))))
 (#match? @route.method "^(Get|Post|Put|Patch|Delete|Request)Mapping$") (#any-of? @_path "value" "path") (#set! handler "next"))
((method_declaration (modifiers (marker_annotation name: (_) @route.method) @route.path))
 (#match? @route.method "^(Get|Post|Put|Patch|Delete|Request)Mapping$") (#set! handler "next") (#set! bare "yes"))
