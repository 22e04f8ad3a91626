(package_clause (_) @package)
((function_declaration name: (_) @name) @definition.function (#set! test "^(?!TestMain$)(Test|Benchmark|Fuzz|Example)([^a-z]|$)"))
((method_declaration
   receiver: (_ (_ type: [(type_identifier) @owner
                          (_ . (type_identifier) @owner)
                          (_ (generic_type type: (_) @owner))]))
   name: (_) @name) @definition.method
 (#set! test "^Test[A-Z_]"))
(type_spec name: (_) @name type: (struct_type)) @definition.class
(type_spec name: (_) @name type: (interface_type)) @definition.interface
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name) @definition.type
(method_elem name: (_) @name) @definition.method
(field_declaration name: (_) @name) @definition.field
((const_spec (identifier) @name) @definition.constant (#not-eq? @name "_"))
((var_spec name: (identifier) @name) @definition.variable (#not-eq? @name "_"))
(func_literal) @local

; needs: .Run(
((call_expression
   function: (_ field: (_) @_run)
   arguments: (_ . [(interpreted_string_literal) (raw_string_literal)] @name . (_ parameters: (_) @_given))) @definition.test
 (#eq? @_run "Run") (#match? @_given "testing\\.T\\b"))

(import_spec name: (package_identifier) @import.alias path: (_) @import.module)
((import_spec name: (dot) path: (_) @import.module) (#set! name "*"))
(import_spec name: (blank_identifier) path: (_) @import.module)
((import_spec path: (_) @import.module) (#set! alias "last"))

(call_expression function: [(identifier) @call.name (_ operand: (_) @call.receiver field: (_) @call.name)])
(composite_literal type: [(type_identifier) (qualified_type)] @call)
(field_declaration !name type: (_) @extends)
(interface_type (type_elem . (_) @extends .))

; net/http, gin, echo and chi
; needs: "/ "GET "POST "PUT "PATCH "DELETE "HEAD "OPTIONS
((call_expression
   function: (_ field: (_) @route.method)
   arguments: (_ . (interpreted_string_literal) @route.path
     [(identifier) (selector_expression) (func_literal) (call_expression)] @route.handler .))
 (#match? @route.method "^(Handle|HandleFunc|Any|GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|Get|Post|Put|Patch|Delete|Head|Options)$")
 (#match? @route.path "^.((GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) +)?/"))
