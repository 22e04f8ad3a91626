"""Install SIA into a private environment, from the repository that this plugin came from."""

import argparse
import filecmp
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HOST = "codex"
HERE = Path(__file__).resolve()
PRIVATE_BIN = Path.home() / ".local/share/sia/bin"
ENVIRONMENT = PRIVATE_BIN.parent / "env"
# Where a virtual environment keeps its programs, and how their names end.
PROGRAMS, SUFFIX = ("Scripts", ".exe") if os.name == "nt" else ("bin", "")
SIA = f"sia{SUFFIX}"


def use_a_new_enough_python():
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 - any python3 may start this script
        for minor in range(20, 10, -1):
            if python := shutil.which(f"python3.{minor}"):
                os.execv(python, [python, str(HERE), *sys.argv[1:]])
        sys.exit("SIA needs Python 3.11 or later. Install one, then run this again.")


def recorded(path, *keys):
    """The folder that a host's own JSON or TOML file names at `keys`, if it does."""
    import tomllib

    try:
        value = (tomllib if path.suffix == ".toml" else json).loads(path.read_text(encoding="utf-8"))
        for key in keys:
            value = value[key]
        return [Path(value)]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def origins():
    """Hosts copy only the plugin's folder, but each notes where it came from."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    yield from HERE.parents[5:6]
    if HOST == "claude":
        yield from recorded(claude / "plugins/known_marketplaces.json", "sia", "installLocation")
    if HOST == "codex":
        yield from recorded(codex / "config.toml", "marketplaces", "sia", "source")
        yield codex / ".tmp/marketplaces/sia"
    for plugin in recorded(HERE.parents[3] / ".gemini-extension-install.json", "source"):
        yield plugin.parent.parent


def is_source(folder):
    return folder.is_absolute() and all(
        (folder / name).is_file() for name in ("pyproject.toml", "sia/hosts/adapter.py")
    )


def run(fix, *command):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    if done.returncode:
        sys.exit(f"{done.stdout[-2000:]}\nSIA was not installed. {fix}")


def link(folder, target):
    """Someone else's `sia` is never replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / SIA):
        # On Windows a link takes a privilege, and a copy still names the environment's Python.
        shutil.copy(target, folder / SIA) if SUFFIX else (folder / SIA).symlink_to(target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="source", metavar="DIR", help="a checkout of SIA's repository")
    given = parser.parse_args().source
    use_a_new_enough_python()
    source = next(filter(is_source, [Path(given).expanduser().resolve()] if given else origins()), None)
    if source is None:
        sys.exit(
            "SIA's source was not found. Ask the user for their checkout of it, and pass that with --from DIR."
        )
    run("Install Python's venv module (python3-venv on Debian).", sys.executable, "-m", "venv", ENVIRONMENT)
    pip = [ENVIRONMENT / PROGRAMS / f"python{SUFFIX}", "-m", "pip", "install", "--quiet"]
    run("pip must be able to reach a package index, for SIA's dependencies.", *pip, source)
    link(PRIVATE_BIN, ENVIRONMENT / PROGRAMS / SIA)
    usual = [Path.home() / ".local/bin", Path.home() / "bin"]
    shared = next((folder for folder in usual if str(folder) in os.get_exec_path()), usual[0])
    link(shared, PRIVATE_BIN / SIA)
    print(f"Installed SIA from {source} into {ENVIRONMENT}.")
    found = shutil.which("sia")
    if found is None:
        print(f"{shared} is not on the PATH. Until the user adds it, run {PRIVATE_BIN / SIA} for `sia`.")
    elif not filecmp.cmp(found, PRIVATE_BIN / SIA, shallow=False):
        print(f"{found} is another `sia`, and hides this one from the hooks. Ask the user to uninstall it.")
    print("The MCP tools appear when the host is next started.")


if __name__ == "__main__":
    main()
