"""The grammar of shell commands. What a command does is worked out in `rules/shell/`."""
