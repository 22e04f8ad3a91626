r"""The commands that hosts run as hooks. One is committed for every teammate, so it must suit every shell.

The shells' parts are hidden from each other:

- `\''` opens a string in sh and not in PowerShell, and `'\'` closes it. PowerShell's part lies between, and exits.
- sh's part is in `eval '...'`, as PowerShell 5.1 cannot parse `||`. It is last, as Cursor appends a here-document.
- Cursor pipes the event into the first command. In PowerShell `set NAME` keeps that, and in sh it does nothing.
- cmd.exe reads only the first line, and the others take most of that line for a comment.

Gemini CLI and Qwen Code paste `$NAME` from the environment into the text, so variables are spelt in other ways.
"""

# Where a plugin's set-up puts `sia`. It ignores XDG_DATA_HOME, which Codex hides from MCP servers.
PRIVATE_BIN = ".local/share/sia/bin"
_SH_PATH = f"PATH=${{PATH-}}:~/{PRIVATE_BIN}"
POWERSHELL_PATH = f'${{env:PATH}} += ";$home/{PRIVATE_BIN}"'


def joined(sh: str, powershell: str, cmd: str = "", *, argument: str = "") -> str:
    """No part may hold a single quote. `argument` may, and is `$1` in sh."""
    start = f"set sia_event # >nul 2>nul & {cmd}\n" if cmd else "set sia_event; "
    given = f'set "{argument}"; ' if argument else ""
    return rf"{start}set x \''; {powershell}; '\'; {given}eval '{sh}'"


def piped(call: str) -> str:
    """For PowerShell. Most hosts leave the event on stdin, which a program inherits byte for byte."""
    return f"if ($sia_event) {{ $sia_event | {call} }} else {{ {call} }}"


def attempted(statements: str, code: int = 0) -> str:
    return f"try {{ {POWERSHELL_PATH}; {statements} }} catch {{}}; exit {code}"


def placeholders(host: str) -> dict[str, str]:
    """Hosts read exit 2, and some any failure, as a denial. So with no `sia`, or an older one, each ends in 0."""
    call = f"sia hook {host}"
    sh, quiet = f"{_SH_PATH} {call} 2>/dev/null", f"{call} 2>$null"
    # An older `sia` also exits with 2, for an unknown command. It does so with no event too, and says no "SIA".
    sh_code = (
        f"said=$({_SH_PATH} {call} 2>&1); code=$?; "
        'case $said in SIA*) printf "%s\\n" "$said" >&2; exit $code;; esac'
    )
    powershell_code = attempted(
        f"{call}; if ($LASTEXITCODE -eq 2) {{ $null | {quiet}; if ($LASTEXITCODE -eq 0) {{ exit 2 }} }}"
    )
    cmd_code = f"{call} & (if not errorlevel 2 exit 0) & {call} <nul >nul 2>nul & if errorlevel 1 (exit 0) else (exit 2)"
    return {
        "hook": joined(f"{sh} || true", attempted(piped(quiet))),
        "hook_with_cmd": joined(f"{sh} || true", attempted(quiet), f"{call} 2>nul & exit 0"),
        # Any change to this one voids the approval that each user of Codex has given it.
        "hook_sh": f'PATH="$PATH:$HOME/{PRIVATE_BIN}" {call} 2>/dev/null || true',
        "hook_powershell": attempted(quiet),
        "hook_or_exit_1": joined(
            f"{sh} | grep .", attempted(f"$said = {piped(quiet)}; if ($said) {{ $said; exit 0 }}", 1)
        ),
        "hook_exit_2": joined(sh_code, powershell_code, cmd_code),
    }
