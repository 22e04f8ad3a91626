"""Write the plugins, their marketplaces and the support table from the adapters' data. Run `make plugins`."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from sia.base.version import __version__
from sia.hosts import hook_lines, host_table, trust

ROOT = Path(__file__).resolve().parent.parent
# How each host names the plugin's own folder in a hook command.
PLUGIN_ROOTS = {"claude": "${CLAUDE_PLUGIN_ROOT}", "codex": "${PLUGIN_ROOT}", "gemini": "${extensionPath}"}
SUMMARY = 'Makes a coding agent\'s "done" true, and makes a correction stick'
MANIFEST = {"name": "sia", "version": __version__, "description": SUMMARY}
SET_UP = "skills/sia-set-up-project"
NOT_INSTALLED = (
    "This project uses SIA, but no SIA that answers hooks is installed, so its rules are not enforced. "
    "Tell the user once, and offer the sia-set-up-project skill."
)


def _json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def _in_powershell(name: str, job: str) -> str:
    """What launch.sh does. It is no script of its own, since by default Windows runs none."""
    if job == "notice":
        said = {"hookEventName": "SessionStart", "additionalContext": NOT_INSTALLED}
        fields = "; ".join(f'{key} = "{value}"' for key, value in said.items())
        is_needed = "(Test-Path .sia/config.json) -and -not (Get-Command sia -ErrorAction Ignore)"
        telling = f"ConvertTo-Json -Compress @{{ hookSpecificOutput = @{{ {fields} }} }}"
        return hook_lines.attempted(f"if ({is_needed}) {{ {telling} }}")
    answering = hook_lines.piped(f"sia hook {name} 2>$null")
    if name == "codex":  # whether it trusts the project's adapter is too much to work out here
        return hook_lines.attempted(answering)
    settings = f'"${{env:{name.upper()}_PROJECT_DIR}}/.{name}/settings.json"'
    has_adapter = (
        f'(Get-Content -LiteralPath {settings} -ErrorAction Ignore) -match "sia hook {name} 2>.null"'
    )
    return hook_lines.attempted(f"if (-not ({has_adapter})) {{ {answering} }}")


def _hooks(name: str) -> dict[str, Any]:
    launcher = f"{PLUGIN_ROOTS[name]}/launch.sh"

    def launching(group: dict[str, Any], job: str) -> dict[str, Any]:
        # An update can delete the folder under a running host, and `sh MISSING` would exit 2, which denies.
        sh = f'[ ! -f "$1" ] || exec sh "$1" {job} {name}'
        commands = {"command": hook_lines.joined(sh, _in_powershell(name, job), argument=launcher)}
        if name == "codex":
            commands = {"command": sh.replace("$1", launcher), "commandWindows": commands["command"]}
        return {**group, "hooks": [{**hook, **commands} for hook in group["hooks"]]}

    groups = {entry["keys"][-1]: entry["value"] for entry in host_table.hook_entries(host_table.load(name))}
    hooks = {event: [launching(group, "hook")] for event, group in groups.items()}
    hooks["SessionStart"].append(launching({"matcher": "startup", **groups["SessionStart"]}, "notice"))
    return {"hooks": hooks}


def _manifests(name: str) -> dict[str, Any]:
    server = {"command": "sh", "args": [f"{PLUGIN_ROOTS[name]}/launch.sh", "mcp"]}
    if name == "gemini":
        return {"gemini-extension.json": {**MANIFEST, "mcpServers": {"sia": server}}}
    if name == "claude":
        manifest = {**MANIFEST, "author": {"name": "SIA"}, "license": "MIT"}
        return {".claude-plugin/plugin.json": manifest, ".mcp.json": {"mcpServers": {"sia": server}}}
    # Codex expands no variable in a server's arguments, but can start it in the plugin's folder.
    server = {"command": "sh", "args": ["./launch.sh", "mcp"], "cwd": "."}
    manifest = {**MANIFEST, "mcpServers": "./.mcp.json"}
    return {".codex-plugin/plugin.json": manifest, ".mcp.json": {"mcpServers": {"sia": server}}}


def _plugin(name: str) -> dict[str, str]:
    guard = next(
        each for each in host_table.hook_entries(host_table.load("codex")) if each["keys"][-1] == "PreToolUse"
    )
    words = {
        "host": name,
        "version": __version__,
        "private_bin": hook_lines.PRIVATE_BIN,
        "not_installed": NOT_INSTALLED,
        "codex_seal": trust.codex_seal(guard),
        "marker": "Written by `make plugins`.",
        "install": "{{parts/install-by-script.md}}",
    }

    def part(file: str, **more: str) -> str:
        return host_table.expand("{{parts/" + file + "}}\n", words | more)

    def source(file: str) -> str:
        return host_table.expand((ROOT / "plugins/source" / file).read_text(encoding="utf-8"), words)

    # A Codex plugin cannot carry agents.
    roles = () if name == "codex" else ("implementer", "reviewer")
    return {
        **{path: _json(value) for path, value in _manifests(name).items()},
        **{f"agents/sia-{role}.md": part(f"{role}-agent.md") for role in roles},
        "hooks/hooks.json": _json(_hooks(name)),
        "launch.sh": source("launch.sh"),
        "idle_server.py": source("idle_server.py"),
        f"{SET_UP}/SKILL.md": part("set-up-skill.md", name="sia-set-up-project"),
        f"{SET_UP}/scripts/install.py": source("install.py"),
        "skills/sia-work-current-stage/SKILL.md": part("work-skill.md", name="sia-work-current-stage"),
        "skills/sia-debug-with-memory/SKILL.md": part("debug-skill.md", name="sia-debug-with-memory"),
        "skills/sia-orchestrate/SKILL.md": part("orchestrate-skill.md", name="sia-orchestrate"),
    }


def _marketplaces() -> dict[str, str]:
    claude = {"name": "sia", "source": "./plugins/claude", "description": SUMMARY}
    codex = {"name": "sia", "source": {"source": "local", "path": "./plugins/codex"}}
    return {
        ".claude-plugin/marketplace.json": _json(
            {"name": "sia", "description": SUMMARY, "owner": {"name": "SIA"}, "plugins": [claude]}
        ),
        ".agents/plugins/marketplace.json": _json({"name": "sia", "plugins": [codex]}),
    }


def _in_brief(path: str) -> str:
    return re.sub(r"(?<=/skills/sia).*|(?<=/agents/sia-).*|(?<=^\.clinerules/hooks/).*", "*", path)


def _page() -> str:
    hosts = sorted(host_table.every(), key=lambda host: (host["checked"] != "run", host["title"].lower()))
    columns = ("instructions", "skills", "mcp", "hooks", "agents")
    support = [
        ["Host", "`--host`", "Instructions", "Skills", "MCP", "Hooks", "Agents", "Checked"],
        ["---"] * 8,
        *(
            [
                host["title"],
                f"`{host['name']}`",
                *(host["support"][column] for column in columns),
                f"{host['checked']}: {host['against']}",
            ]
            for host in hosts
        ),
    ]
    written = [["Host", "Writes", "Merges into", "Each user must"], ["---"] * 4]
    for host in hosts:
        cells = [
            ", ".join(dict.fromkeys(f"`{_in_brief(part['path'])}`" for part in parts)) or "nothing"
            for parts in (host["files"], [*host["regions"], *host["settings"]])
        ]
        written.append([host["title"], *cells, " ".join(host["note"].split()) or "do nothing more"])
    page = (ROOT / "docs/hosts.md").read_text(encoding="utf-8")
    for name, rows in {"support": support, "files": written}.items():
        lines = "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in rows)
        found = re.search(rf"(?s)<!-- {name}: written by `make plugins` -->\n(.*?)<!-- end -->", page)
        page = f"{page[: found.start(1)]}\n{lines}\n{page[found.end(1) :]}"
    return page


def files() -> dict[str, str]:
    plugins = {
        f"plugins/{name}/{path}": text for name in PLUGIN_ROOTS for path, text in _plugin(name).items()
    }
    return {**plugins, **_marketplaces(), "docs/hosts.md": _page()}


if __name__ == "__main__":
    generated = files()
    for name in PLUGIN_ROOTS:
        shutil.rmtree(ROOT / "plugins" / name, ignore_errors=True)
    for name, content in generated.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(content, encoding="utf-8", newline="\n")
