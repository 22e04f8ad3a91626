(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.module
((method name: (_) @name) @definition.function (#set! test "^test_"))
(singleton_method name: (_) @name) @definition.method
(assignment left: (constant) @name) @definition.constant
((call !receiver method: (_) @_attribute arguments: (_ (simple_symbol) @name)) @definition.field
 (#any-of? @_attribute "attr_reader" "attr_writer" "attr_accessor"))
((call method: (_) @_test arguments: (_ . [(string) (constant) (scope_resolution)] @name) block: (_)) @definition.test
 (#any-of? @_test "describe" "context" "it" "specify" "example" "test" "feature" "scenario"
   "xdescribe" "xcontext" "xit" "xspecify" "xexample" "xfeature" "xscenario" "fdescribe" "fcontext" "fit"))

((call method: (_) @_require arguments: (_ . (string) @import.module))
 (#any-of? @_require "require" "require_relative" "load"))
((call method: (_) @_require arguments: (_ . (simple_symbol) . (string) @import.module)) (#eq? @_require "autoload"))

((call receiver: (_)? @call.receiver method: (_) @call.name) (#not-eq? @call.name "new"))
((call receiver: [(constant) (scope_resolution)] @call method: (_) @_new) (#eq? @_new "new"))
(superclass (_) @extends)
((call !receiver method: (_) @_include arguments: (_ [(constant) (scope_resolution)] @extends))
 (#any-of? @_include "include" "extend" "prepend"))

; Rails and Sinatra. A request in a test has neither a handler nor a block.
; needs: get post put patch delete match resource
((call !receiver method: (_) @route.method
   arguments: (_ . (string) @route.path)
   block: (_))
 (#any-of? @route.method "get" "post" "put" "patch" "delete") (#match? @route.path "^./"))
((call !receiver method: (_) @route.method arguments: (_ . (string) @route.path (_ key: (_) value: (string) @route.handler)))
 (#any-of? @route.method "get" "post" "put" "patch" "delete" "match") (#match? @route.handler "\\w#\\w"))
((call !receiver method: (_) @route.method arguments: (_ . (_ key: (string) @route.path value: (string) @route.handler)))
 (#any-of? @route.method "get" "post" "put" "patch" "delete" "match") (#match? @route.handler "\\w#\\w"))
((call !receiver method: (_) @_resources arguments: (_ . (simple_symbol) @route.path @route.handler))
 (#any-of? @_resources "resources" "resource"))
((call !receiver method: (_) @_namespace arguments: (_ . [(simple_symbol) (string)] @route.prefix) block: (_)) @route.scope
 (#any-of? @_namespace "namespace" "scope"))
