; What JavaScript and TypeScript share. An inner node is written `(_ field: ...)` wherever its fields tell what it
; is, because each named parent adds milliseconds to compiling.

; A test has a title and a body, or a computed title and a function, or only a title while it is still to write.
; needs: it( it. test( test. describe context suite specify
((call_expression
   function: (_) @_test
   arguments: [(_ . [(string) (template_string) (binary_expression)] @name . (_))
               (_ . (comment) [(string) (template_string)] @name . (_))
               (_ . (_) @name . [(arrow_function) (function_expression)])]) @definition.test
 (#match? @_test "^([xf]?(it|describe)|x?(test|context|specify)|suite|(t|ctx|Deno)\\.test)(\\s*\\.\\s*(describe|only|skip|todo|fixme|fail|fails|failing|concurrent|sequential|serial|parallel|shuffle))*(\\s*\\.\\s*(each|for|skipIf|runIf|if)\\s*[(`<][\\s\\S]*)?$"))
((call_expression function: (_) @_test arguments: (_ . [(string) (template_string)] @name .)) @definition.test
 (#match? @_test "^(x?it|it\\.skip|(it|test)\\.todo)$"))

; A name that `require` binds is an import.
; needs: require
((variable_declarator
   name: (identifier) @name
   value: [(_ function: (identifier) @_require) (_ object: (_ function: (identifier) @_require) property: (_))]) @definition.none
 (#eq? @_require "require"))
((variable_declarator
   name: (identifier) @import.alias
   value: (_ object: (_ function: (identifier) @_require arguments: (_ . (string) @import.module)) property: (_) @import.name))
 (#eq? @_require "require"))

; needs: memo forwardRef useCallback
((variable_declarator
   name: (identifier) @name
   value: (_ function: (_) @_wrapper arguments: (_ . [(arrow_function) (function_expression)]))) @definition.function
 (#match? @_wrapper "^(React[.])?(memo|forwardRef|useCallback)$"))

; needs: class
(class_declaration name: (_) @name) @definition.class
(variable_declarator name: (identifier) @name value: (class)) @definition.class

(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(method_definition name: (_) @name) @definition.method
(pair key: [(property_identifier) (string)] @name value: [(arrow_function) (function_expression)]) @definition.method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(variable_declarator name: (identifier) @name) @definition.variable
[(arrow_function) (function_expression) (generator_function) (for_statement)] @local
(decorator) @decorator

; needs: prototype
((assignment_expression
   left: (_ object: (_ object: (_) @owner property: (_) @_prototype) property: (_) @name)
   right: [(arrow_function) (function_expression) (generator_function)]) @definition.method
 (#eq? @_prototype "prototype"))

; needs: exports
((assignment_expression left: (_) @_exports right: (function_expression name: (_) @name)) @definition.function
 (#any-of? @_exports "module.exports" "exports"))
((assignment_expression left: (_) @_exports right: (class name: (_) @name)) @definition.class
 (#any-of? @_exports "module.exports" "exports"))
((assignment_expression
   left: (member_expression) @_exports
   right: (_ function: (identifier) @_require arguments: (_ . (string) @import.module)))
 (#eq? @_exports "module.exports") (#eq? @_require "require") (#set! name "*") (#set! kind "export"))

((assignment_expression
   left: (_ object: (_) @owner property: (_) @name)
   right: [(arrow_function) (function_expression) (generator_function)]) @definition.function
 (#not-eq? @name "exports") (#set! unowned "exports module.exports this window globalThis"))

; needs: default
(export_statement "default" @name value: [(arrow_function) (function_expression)]) @definition.function
(export_statement "default" @name value: (class)) @definition.class

((import_statement (_ (identifier) @import.alias) source: (_) @import.module) (#set! name "default"))
(import_statement
  (_ [(namespace_import (identifier) @import.alias) (_ (_ name: (_) @import.name alias: (_)? @import.alias))])
  source: (_) @import.module)
(import_statement source: (_) @import.module)
((export_statement
   [(export_clause (_ name: (_) @import.name alias: (_)? @import.alias))
    (namespace_export (identifier) @import.alias)
    "*" @import.name]
   source: (_) @import.module)
 (#set! kind "export"))

; needs: require import(
((variable_declarator
   name: [(identifier) @import.alias
          (_ [(shorthand_property_identifier_pattern) @import.name (_ key: (_) @import.name value: (identifier) @import.alias)])]
   value: [(_ function: (identifier) @_require arguments: (_ . (string) @import.module))
           (_ "await" (_ function: (import) @_require arguments: (_ . (string) @import.module)))])
 (#any-of? @_require "require" "import"))
((call_expression function: [(identifier) (import)] @_require arguments: (_ . (string) @import.module))
 (#any-of? @_require "require" "import"))

(call_expression function: [(identifier) @call.name (_ object: (_) @call.receiver property: (_) @call.name)])
(new_expression constructor: (_) @call)

; Express and Fastify. The receiver's name, or the handler's first parameter, tells a route from a client's request.
; needs: '/ "/ '* "*
((call_expression
   function: (_ property: (_) @route.method)
   arguments: (_ . (string) @route.path
     [(identifier) (member_expression) (arrow_function) (function_expression) (call_expression)] @route.handler .)) @_call
 (#any-of? @route.method "get" "post" "put" "patch" "delete" "head" "options" "all")
 (#match? @route.path "^.[/*]")
 (#match? @_call "(?i)^([\\w.]*(app|router?|routes|server|fastify|hono)(\\(\\))?\\s*[.]|\\w+[.]\\w+\\([^(]*\\(\\s*_?(req|request|ctx|c)\\b)"))

; Nest
; needs: @Get @Post @Put @Patch @Delete @Head @Options @All
((decorator (_ function: (identifier) @route.method arguments: (_ . (string) @route.path)))
 (#any-of? @route.method "Get" "Post" "Put" "Patch" "Delete" "Head" "Options" "All") (#set! handler "next"))
((decorator (_ function: (identifier) @route.method arguments: (_) @route.path))
 (#any-of? @route.method "Get" "Post" "Put" "Patch" "Delete" "Head" "Options" "All")
 (#eq? @route.path "()") (#set! handler "next") (#set! bare "yes"))
((export_statement (_ (_ function: (identifier) @_controller arguments: (_ . (string) @route.prefix)))) @route.scope
 (#eq? @_controller "Controller"))
