(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(class_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(enum_member_declaration name: (_) @name) @definition.constant
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(local_function_statement name: (_) @name) @definition.function
(property_declaration name: (_) @name) @definition.field
(field_declaration (_ (variable_declarator name: (_) @name))) @definition.field
(attribute_list) @decorator
((attribute name: (_) @test) (#match? @test "(Fact|Theory|(^|[.])(Test|TestCase|TestCaseSource|(Data)?TestMethod))$"))

(using_directive name: (_) @import.alias (_) @import.module)
(using_directive !name [(identifier) (qualified_name)] @import.module)

(invocation_expression
  function: [(identifier) @call.name
             (generic_name . (identifier) @call.name)
             (_ expression: _ @call.receiver name: [(identifier) @call.name (_ . (identifier) @call.name)])
             (member_binding_expression . "." @call.receiver name: [(identifier) @call.name (_ . (identifier) @call.name)])])
(object_creation_expression type: (_) @call)
(base_list [(identifier) (generic_name) (qualified_name)] @extends)

; ASP.NET
; needs: [Http [Route .Map
((class_declaration (attribute_list (_ name: (_) @_route (_ . (_ (string_literal) @route.prefix))))) @route.scope
 (#eq? @_route "Route"))
((method_declaration (attribute_list (_ name: (_) @route.method (_ . (_ (string_literal) @route.path)))))
 (#match? @route.method "^(Route|Http(Get|Post|Put|Patch|Delete|Head|Options))$") (#set! handler "next"))
((method_declaration (attribute_list (_ name: (_) @route.method .) @route.path))
 (#match? @route.method "^Http(Get|Post|Put|Patch|Delete|Head|Options)$") (#set! handler "next") (#set! bare "yes"))
((invocation_expression
   function: (_ name: (_) @route.method)
   arguments: (_ . (_ (string_literal) @route.path) . (_) @route.handler))
 (#match? @route.method "^Map(Get|Post|Put|Patch|Delete)$"))
