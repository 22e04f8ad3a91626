"""Running the scripts of `sia exec`, once the command guard has passed them. A new runtime is a row of `RUNTIMES`."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sia.base import paths, process, system, text
from sia.base.errors import Refusal
from sia.base.findings import error, errors, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.dispatch.scripts import sandbox, script_output
from sia.dispatch.scripts.script_output import Ran
from sia.proof.runners.reported import plain
from sia.rules import book, outcomes, preflight
from sia.rules.engine import for_edits
from sia.rules.shell.effects import Script as ShellScript
from sia.store.store import Store


class Runtime(NamedTuple):
    # The first that is installed is used. The script's path follows its words.
    commands: tuple[str, ...]
    suffixes: tuple[str, ...]
    # A flag that takes the code itself, where that makes imports start from the working directory.
    inline: str | None = None
    is_shell: bool = False


RUNTIMES = {
    "shell": Runtime(("bash", "sh"), (".sh", ".bash"), is_shell=True),
    "python": Runtime(system.PYTHON_NAMES, (".py",), "-c"),
    "node": Runtime(("node",), (".js", ".mjs", ".cjs"), "-e"),
    "typescript": Runtime(("tsx", "bun run"), (".ts", ".mts")),
    "ruby": Runtime(("ruby",), (".rb",)),
    "perl": Runtime(("perl",), (".pl",)),
    "php": Runtime(("php",), (".php",)),
    "lua": Runtime(("lua", "luajit"), (".lua",)),
    "r": Runtime(("Rscript",), (".r",)),
    "go": Runtime(("go run",), (".go",)),
    "java": Runtime(("java",), (".java",)),
    "elixir": Runtime(("elixir",), (".exs",)),
}
_OWN_PROGRAMS = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin")
_ISOLATE = (
    "On Linux, install bubblewrap and allow user namespaces. On macOS, run SIA outside any other sandbox."
)


class Script(NamedTuple):
    name: str
    code: str
    runtime: Runtime
    launcher: list[str]
    # Where it is on disk, unless it was given as text.
    path: str | None = None


def _launcher(root: str, runtime: Runtime) -> list[str] | None:
    """The project's own environment comes first, so that a script finds the project's packages."""
    for folders in (os.pathsep.join(os.path.join(root, each) for each in _OWN_PROGRAMS), None):
        for program, *words in map(str.split, runtime.commands):
            if found := system.find_program(program, folders):
                return [os.path.abspath(found), *words]
    return None


def _choices(root: str) -> str:
    installed = [name for name, runtime in RUNTIMES.items() if _launcher(root, runtime)]
    return f"Give --runtime one of those installed here: {', '.join(installed) or 'none'}."


def _named(word: str) -> Runtime | None:
    """By its own name, or that of one of its programs."""
    by_program = (each for each in RUNTIMES.values() if word in each.commands)
    return RUNTIMES.get(word.lower()) or next(by_program, None)


def _found(root: str, name: str) -> tuple[Runtime, list[str]]:
    if (runtime := _named(name)) is None:
        raise Refusal.of("runtime-unknown", f"SIA knows no runtime named {name!r}.", _choices(root))
    if (launcher := _launcher(root, runtime)) is None:
        programs = " or ".join(command.split()[0] for command in runtime.commands)
        raise Refusal.of(
            "runtime-missing", f"{name} is not installed: no {programs} on PATH.", _choices(root)
        )
    return runtime, launcher


def of_code(root: str, code: str, runtime: str | None) -> Script:
    return Script(code, code, *_found(root, runtime or "shell"))


def of_file(root: str, path: str, name: str, runtime: str | None) -> Script:
    code, suffix = text.read(path, name), os.path.splitext(path)[1].lower()
    shebang = re.match(r"#! *\S*/(?:env +(?:-S +)?)?([A-Za-z]+)", code)
    by_suffix = next((key for key, each in RUNTIMES.items() if suffix in each.suffixes), None)
    if not (runtime := runtime or by_suffix or (shebang[1] if shebang else None)):
        message = f"Neither the suffix nor the first line of {name} says what runs it."
        raise Refusal.of("runtime-unknown", message, _choices(root), name)
    return Script(name, code, *_found(root, runtime), paths.real(path))


def _as_command(script: Script, file: str | None) -> str:
    """Of a script in another language, the guard can judge only the program that starts it."""
    if not script.runtime.is_shell:
        program, *words = script.launcher
        return " ".join(map(paths.quoted, [os.path.basename(program), *words, script.path or "script"]))
    return f"FILE={paths.quoted(file)}; {script.code}" if file and "FILE" in script.code else script.code


def _for_hooks(parsed: ShellScript, written: list[str]) -> Iterator[str]:
    """What hooks would weigh against claims and the person's consent, and only isolation otherwise stops."""
    if written:
        yield f"writes {some(written, 3)}"
    for command in parsed.commands:
        if command.program == "sia":
            yield "calls sia"
        elif command.program == "git" and "core.hookspath" in map(str.lower, command.argv[:-1]):
            yield "moves git's hooks"


def guard_verdict(
    store: Store, script: Script, cwd: str, file: str | None, is_isolated: bool
) -> list[Finding]:
    """A host's hook sees only `sia exec`, so the command guard is asked again here. It runs nothing.

    An error among the findings means that the script must not run.
    """
    command = _as_command(script, file)
    parsed = preflight.parse(command, cwd)
    edits = preflight.written_by(store.root, parsed)
    engine = for_edits(store, book.compiled(store))
    broken = preflight.first_of_each(preflight.violations(engine, edits, command, parsed))
    outcomes.note_firings(store, (each["rule"] for each in broken if each["severity"] == "error"))
    found: list[Finding] = [
        {**error(each["code"], each["message"], each["fix"], each["path"]), "severity": each["severity"]}
        for each in broken
    ]
    if not is_isolated and (what := next(_for_hooks(parsed, [each.path or "." for each in edits]), None)):
        message = f"The script {what}, and nothing here can keep the project read-only."
        found.append(error("script-writes", message, "Run that command by itself, without `sia exec`."))
    return found


def _command(script: Script, folder: str) -> list[str]:
    if script.path:
        return [*script.launcher, script.path]
    if script.runtime.inline and len(script.code) < system.LONGEST_ARGUMENT:
        return [*script.launcher, script.runtime.inline, script.code]
    source = Path(folder, "script" + script.runtime.suffixes[0])
    source.write_bytes(script.code.encode("utf-8", "surrogateescape"))
    return [*script.launcher, str(source)]


def run(
    root: str, cwd: str, scripts: Sequence[Script], file: str | None, timeout: float, is_isolated: bool
) -> script_output.Kept:
    done = script_output.Kept(script_output.new_id(), is_isolated, [], [])
    env = {name: value for name, value in os.environ.items() if name != "FILE"}
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"} | ({"FILE": file} if file else {})
    # Into a pipe on Windows, Python would refuse to print what the ANSI code page lacks.
    env.setdefault("PYTHONIOENCODING", "utf-8")
    limit = script_output.MAX_BYTES // len(scripts)
    for number, script in enumerate(scripts, 1):
        # Output is kept here until it is redacted, so an interrupted run leaves no secret in the project.
        with tempfile.TemporaryDirectory(prefix="sia-exec-", ignore_cleanup_errors=True) as folder:
            command, raw = _command(script, folder), Path(folder, "output")
            if is_isolated:
                isolation = sandbox.prefix(root, cwd, folder, filter(None, (file, script.path)))
                assert isolation, "a script that was promised isolation must not run without it"
                command = [*isolation, *command]
            ended = process.run(
                command, cwd, timeout=timeout, env=env, output_path=str(raw), max_output_bytes=limit
            )
            printed = redact(plain(system.decode_output(raw.read_bytes())))
        text = script_output.bounded(printed, script_output.MAX_LINES // len(scripts))
        ran: Ran = {
            "name": shorten(redact(script.name), 60),
            "status": "timeout" if ended.timed_out else "passed" if ended.exit_code == 0 else "failed",
            "exit_code": ended.exit_code,
            "seconds": round(ended.seconds, 2),
            "lines": script_output.lines(text),
            "truncated": ended.truncated or text != printed,
            "output": script_output.path(done.id, number),
        }
        done.scripts.append(ran)
        done.texts.append(text)
    return done


def run_guarded(
    store: Store, cwd: str, scripts: Sequence[Script], file: str | None, timeout: float, *, must_isolate: bool
) -> tuple[script_output.Kept, list[Finding]]:
    """Nothing runs unless the guard passes every script. The output is kept."""
    obstacle = sandbox.obstacle(store.root, cwd)
    if obstacle and must_isolate:
        raise Refusal.of("not-isolated", f"Nothing was run, since {obstacle}.", _ISOLATE)
    findings = [found for each in scripts for found in guard_verdict(store, each, cwd, file, not obstacle)]
    if errors(findings):
        raise Refusal(errors(findings), "Nothing was run.")
    if obstacle:
        message = f"Not isolated: {obstacle}. The script could use the network and write any of your files."
        findings.append(warning("not-isolated", message, _ISOLATE))
    done = run(store.root, cwd, scripts, file, timeout, not obstacle)
    script_output.keep(store, done)
    return done, findings
