# Finds SIA for a plugin: launch.sh hook HOST | notice HOST | mcp
# It is shell so that a hook starts Python only once. It exits 0, as a host reads other codes as a denial.

private="$HOME/.local/share/sia/bin"
sia=sia
command -v sia >/dev/null 2>&1 || sia="$private/sia"

# Git passes over a `.git` with no HEAD, such as the empty one that a sandbox can leave behind.
is_top() {
  [ -e "$1/.git/HEAD" ] || { [ -f "$1/.git" ] && grep -qs '^gitdir:.*/worktrees/[^/]*$' "$1/.git"; }
}

# Sets $folder to the nearest folder that holds $1, going no higher than the top of a checkout.
find_up() {
  folder=$PWD
  until [ -e "$folder/$1" ]; do
    [ -n "$folder" ] && ! is_top "$folder" || return 1
    folder=${folder%/*}
  done
}

# Whether the project's own adapter answers this event. Standing aside for one that the host skips would leave none.
adapter_answers() {
  case $1 in
  claude) grep -qsF 'sia hook claude 2>/dev/null || true' "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.json" ;;
  gemini) grep -qsF 'sia hook gemini 2>/dev/null || true' "${GEMINI_PROJECT_DIR:-.}/.gemini/settings.json" ;;
  codex)
    find_up .codex/hooks.json && grep -qs 'sia hook codex' "$folder/.codex/hooks.json" || return 1
    grep -sF -A3 "$folder/.codex/hooks.json:pre_tool_use:" "${CODEX_HOME:-$HOME/.codex}/config.toml" |
      grep -qF 'sha256:14dd882948cc059e713db7e26e60cf00c4bf3e988f55a0b8ed34628b8119d919' ||
      grep -qszx -e --dangerously-bypass-hook-trust "/proc/$PPID/cmdline"
    ;;
  esac
}

tell() {
  printf '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "%s"}}\n' "$1"
}

notice() {
  if [ "$1" = claude ] && [ -n "$CLAUDE_ENV_FILE" ]; then
    echo 'export PATH="$PATH:$HOME/.local/share/sia/bin"' >>"$CLAUDE_ENV_FILE"
  fi
  find_up .sia/config.json || return
  if ! "$sia" hook "$1" </dev/null >/dev/null 2>&1; then
    tell 'This project uses SIA, but no SIA that answers hooks is installed, so its rules are not enforced. Tell the user once, and offer the sia-set-up-project skill.'
  elif [ "$sia" != sia ] && [ "$1" != claude ]; then
    tell 'SIA is installed but is not on the PATH. Wherever you are told to run sia, run ~/.local/share/sia/bin/sia.'
  fi
}

case $1 in
hook) adapter_answers "$2" || "$sia" hook "$2" 2>/dev/null ;;
notice) notice "$2" ;;
mcp)
  command -v "$sia" >/dev/null 2>&1 && exec "$sia" mcp
  exec python3 "${0%/*}/idle_server.py"
  ;;
esac
exit 0
