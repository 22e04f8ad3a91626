#!/usr/bin/env true
# {{marker}}
# For Cline's extension on Windows. The first line keeps its CLI, which has the plugin, from running this too.
{{hook_powershell}}
