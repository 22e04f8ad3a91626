((function_definition name: (_) @name) @definition.function (#set! test "^test_"))
((command name: (_) @_test . argument: (_) @name) @definition.test (#eq? @_test "@test"))
(program (variable_assignment name: (variable_name) @name) @definition.variable)
(declaration_command (variable_assignment name: (variable_name) @name)) @definition.variable

((command name: (_) @_source . argument: (_) @import.module) (#any-of? @_source "source" "."))
