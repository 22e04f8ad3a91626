#!/bin/sh
# {{marker}}
# Cline expects an object even when there is nothing to say.
({{hook_sh}}) | grep . || echo '{"cancel": false}'
