"""Whether this user has told a host to trust the project's hooks. Each skips the others without a word."""

import os
import re
from collections.abc import Callable, Iterator

from sia.base import paths, system
from sia.base.findings import as_warnings, error, some, warning
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.hosts import host_table
from sia.hosts.host_table import Entry, Host
from sia.hosts.settings_file import located, setting

CODEX_HOOKS = ".codex/hooks.json"
_CODEX_HOME = "${CODEX_HOME:-~/.codex}"
_CODEX_COMMAND = {"posix": "command", "windows": "commandWindows"}
_COPILOT_HOME = "${COPILOT_HOME:-~/.copilot}"
_CODE = "hooks-untrusted"
_CI_VARIABLES = ("CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION")


def codex_event(entry: Entry) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", entry["keys"][-1]).lower()


def codex_seal(entry: Entry, key: str = "command") -> str:
    """The hash that Codex stores when its user approves this hook. It covers the one command that Codex would run."""
    hooks = [
        {
            "async": False,
            "type": hook["type"],
            "timeout": hook["timeout"],
            "command": hook.get(key, hook["command"]),
        }
        for hook in entry["value"]["hooks"]
    ]
    return "sha256:" + digest(canonical({**entry["value"], "event_name": codex_event(entry), "hooks": hooks}))


def skipped_by_codex(root: str, entries: list[Entry]) -> list[str]:
    """The events whose hook it would skip."""
    approvals = setting(located(root, f"{_CODEX_HOME}/config.toml"), "hooks", "state")
    file = os.path.normpath(os.path.join(root, CODEX_HOOKS))

    def is_trusted(entry: Entry) -> bool:
        seal = codex_seal(entry, _CODEX_COMMAND[system.NAME])
        return isinstance(approvals, dict) and any(
            os.path.normcase(key).startswith(os.path.normcase(f"{file}:{codex_event(entry)}:"))
            and isinstance(state, dict)
            and state.get("trusted_hash") == seal
            and state.get("enabled", True)
            for key, state in approvals.items()
        )

    return [entry["keys"][-1] for entry in entries if not is_trusted(entry)]


def _has_state(root: str, home: str, *names: str) -> bool:
    return any(os.path.exists(located(root, f"{home}/{name}")) for name in names)


def _codex(root: str, host: Host) -> Iterator[Finding]:
    # Its app and its editor extension put no program on the PATH, so one sign is enough for a warning.
    signs = host_table.is_on_path(host), _has_state(root, _CODEX_HOME, "config.toml", "auth.json", "sessions")
    if any(signs) and (events := skipped_by_codex(root, host_table.hook_entries(host))):
        message = f"Codex has not been told to trust SIA's hooks, and skips them: {some(events, 7)}."
        report = error if all(signs) and "PreToolUse" in events else warning
        yield report(_CODE, message, "Start codex here, and approve them in /hooks.", CODEX_HOOKS)


def _holds(folder: object, root: str) -> bool:
    if not isinstance(folder, str) or not os.path.isabs(folder) or "\0" in folder:
        return False
    return paths.real(folder) == root or paths.relative(paths.real(folder), root) is not None


def _copilot(root: str, host: Host) -> Iterator[Finding]:
    program = system.find_program("copilot")
    # VS Code puts a stand-in on its terminal's PATH, which only offers to install the CLI.
    if not program or "copilot-chat" in program:
        return
    # AWS has a program of the same name.
    if not _has_state(root, _COPILOT_HOME, "config.json", "session-state"):
        return
    if "true" in map(os.environ.get, ("COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS")):
        return
    folders = setting(located(root, f"{_COPILOT_HOME}/config.json"), "trustedFolders")
    if not any(_holds(folder, root) for folder in (folders if isinstance(folders, list) else ())):
        message = "Copilot has not been told to trust this folder, so `copilot -p` skips SIA's hooks here."
        yield error(_CODE, message, "Start copilot here, trust the folder, and have it remember that.")


def _gemini(root: str, host: Host) -> Iterator[Finding]:
    """In a folder that it has no word on, it asks, or will not run."""
    home = "${GEMINI_CLI_HOME:-~}/.gemini"
    is_asked = (
        setting(located(root, f"{home}/settings.json"), "security", "folderTrust", "enabled") is not False
    )
    if (
        not is_asked
        or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true"
        or not host_table.is_on_path(host)
    ):
        return
    rules = setting(located(root, f"{home}/trustedFolders.json"))
    reaching = {
        folder: level
        for folder, level in (rules if isinstance(rules, dict) else {}).items()
        if _holds(os.path.dirname(folder) if level == "TRUST_PARENT" else folder, root)
    }
    if reaching and reaching[max(reaching, key=len)] == "DO_NOT_TRUST":
        message = "Gemini CLI has been told not to trust this folder, so it skips SIA's hooks here."
        yield error(_CODE, message, "Start gemini here, and trust the folder in /permissions.")


_CHECKS: dict[str, Callable[[str, Host], Iterator[Finding]]] = {
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
}


def faults(root: str, host: Host) -> list[Finding]:
    found = list(_CHECKS[host["name"]](root, host)) if host["name"] in _CHECKS else []
    # Nobody is there to give trust.
    is_ci = any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES)
    return as_warnings(found) if is_ci else found
