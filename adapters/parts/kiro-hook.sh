said=$(PATH="$PATH:$HOME/.local/share/sia/bin" sia hook kiro 2>&1); code=$?; case $said in SIA*) printf '%s\n' "$said" >&2; exit $code;; esac
