(class_definition name: (_) @name) @definition.class
((function_definition name: (_) @name) @definition.function (#set! test "^test(?!ing|able|e[dr]|imon|s(_|$))"))
(type_alias_statement . (_ [(identifier) @name (_ . (identifier) @name)])) @definition.type
(assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @definition.variable
(decorator) @decorator

((import_statement name: (dotted_name) @import.module) (#set! alias "module"))
(import_statement name: (_ name: (_) @import.module alias: (_) @import.alias))
(import_from_statement
  module_name: (_) @import.module
  [name: (dotted_name) @import.name
   name: (_ name: (_) @import.name alias: (_) @import.alias)
   (wildcard_import) @import.name])

(call function: [(identifier) @call.name (_ object: (_) @call.receiver attribute: (_) @call.name)])
(decorator [(identifier) (attribute)] @call)
(class_definition superclasses: (_ [(identifier) @extends (attribute) @extends (subscript value: (_) @extends)]))

; Flask and FastAPI. A path starts with a slash, which tells `app.patch` from `mock.patch`.
; needs: @
((decorator (_
   function: (_ attribute: (_) @_verb)
   arguments: (_ . (string) @route.path (_ name: (_) @_key value: (_) @route.method))))
 (#any-of? @_verb "route" "api_route") (#eq? @_key "methods") (#set! handler "next"))
((decorator (_ function: (_ attribute: (_) @route.method) arguments: (_ . (string) @route.path)))
 (#any-of? @route.method "route" "api_route" "websocket" "get" "post" "put" "patch" "delete" "head" "options")
 (#match? @route.path "^r?.(/|.$)") (#set! handler "next") (#set! method "GET"))

; Django
; needs: path( url(
((call
   function: (identifier) @_function
   arguments: (_ . (string) @route.path .
     [(identifier) @route.handler
      (attribute) @route.handler
      (_ function: [(identifier) (_ object: (_) @route.handler)])
      (lambda)]))
 (#any-of? @_function "path" "re_path" "url"))
