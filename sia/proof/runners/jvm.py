"""Maven and Gradle. Their results come as JUnit XML."""

import re

from sia.base import system
from sia.base.lazy_pattern import lazy_pattern
from sia.code.imports.file_tree import stem
from sia.proof.runners import report_paths
from sia.proof.runners.narrowing import CannotNarrow, Command, Narrowed, Narrowing, Wanted, refuse
from sia.proof.runners.runner import (
    Asked,
    Runner,
    closing,
    from_total,
    without_words,
)

_METHOD = lazy_pattern(r"(?:^|::)([\w.$]+)::([\w ]+)(?:[(\[{].*)?$")


def _classes(command: Command, wanted: Wanted, tasks: str) -> list[str]:
    refuse(
        command,
        rf"(?!(?:{tasks}|-[Bqo]|-ntp|-Dmaven\.repo\.local=.*|--(?:batch-mode|offline|no-build-cache|no-daemon|console=\w+))$).*",
    )
    files = [path for path in wanted.files if "/src/test/" in f"/{path}"]
    if "test" not in command.values or not all(path.endswith(".java") for path in files):
        raise CannotNarrow("it runs more than Java's unit tests")
    return files


def _narrow_maven(command: Command, wanted: Wanted) -> Narrowed:
    # `-Dtest` takes the place of Surefire's own choice of classes.
    if re.search(r"<(?:includes|excludes|test|suiteXmlFiles)(?:File)?>", wanted.read(r"pom\.xml")):
        raise CannotNarrow("pom.xml may pick the tests")
    found = _classes(command, wanted, "clean|test")
    files = [path for path in found if re.fullmatch(r"Test.*|.*(?:Tests?|TestCase)", stem(path))]
    last = ["-Dtest=" + ",".join(map(stem, files)), "-Dsurefire.failIfNoSpecifiedTests=false"]
    return Narrowed(command.spelled(last=last), files)


def _narrow_gradle(command: Command, wanted: Wanted) -> Narrowed:
    if re.search(r"\b(?:in|ex)clude", wanted.read(r"(?:settings|build)\.gradle(?:\.kts)?")):
        raise CannotNarrow("Gradle fails a project in which no test matches")
    files = _classes(command, wanted, "clean|cleanTest|test")
    cut = command.values.index("test") + 1
    split = command._replace(
        head=[*command.head, *command.arguments[:cut]], arguments=command.arguments[cut:]
    )
    return Narrowed(split.spelled([word for path in files for word in ("--tests", f"{stem(path)}*")]), files)


def _methods(asked: Asked) -> list[tuple[str, str]]:
    """The class and the method of each wanted test. Empty when all have to run."""
    tests = (each for each in asked.only if (each["file"] or ".java").endswith((".java", ".kt")))
    named = (_METHOD.search(each["id"]) for each in tests)
    found = {(each[1], each[2]) if each else ("", "") for each in named}
    return sorted(found) if len(found) < 50 and ("", "") not in found else []


def _adapt_gradle(words: list[str], asked: Asked) -> list[str]:
    # The script's listener cannot be kept in the configuration cache.
    settings = ["org.gradle.configuration-cache=false", "org.gradle.unsafe.isolated-projects=false"]
    settings += ["sia.trial=true"] if asked.trial else []
    if methods := _methods(asked):
        settings.append("sia.only=" + ",".join(f"{owner}.{name}" for owner, name in methods))
    added = [
        "--init-script",
        system.quote(report_paths.injected("results.gradle")),
        f"-Dsia.report={report_paths.REPORT}",
    ]
    added += [system.quote(f"-D{each}") for each in settings]
    words = without_words(words, "--configuration-cache" + ("|--fail-fast|--continue" if asked.trial else ""))
    return [*added, *(["--continue"] if asked.trial else []), *words]


def _adapt_maven(words: list[str], asked: Asked) -> list[str]:
    if {"test", "package", "verify", "install"}.isdisjoint(words):
        return words
    # Surefire 2 leaves the project's own frames out of a stack.
    settings = {"trimStackTrace": "false"}
    if asked.trial:
        settings |= {"maven.test.failure.ignore": "true", "surefire.skipAfterFailureCount": "0"}
    # Where no `-Dtest` is given yet, one would take the place of the choice that pom.xml makes.
    if words != without_words(words, """['"]?-Dtest=.*""") and (methods := _methods(asked)):
        settings["test"] = ",".join(f"{owner}#{name}+{name}[*]" for owner, name in methods)
    own = without_words(words, f"""['"]?-D(?:{"|".join(map(re.escape, settings))})(?:=.*)?""")
    return [*(system.quote(f"-D{name}={value}") for name, value in settings.items()), *own]


RUNNERS = [
    Runner(
        "maven",
        launch=(r"(?:\S*/)?mvnw?", _adapt_maven),
        totals=[
            closing(
                r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",
                from_total("run:", ("Skipped:",), ("Failures:", "Errors:")),
            )
        ],
        none_ran=r"(?:\[\w+\] )?(?:Tests are skipped|There are no tests to run)",
        # Told to ignore failed tests, Maven also ignores a process that died.
        broken=r"\[INFO\] BUILD FAILURE|(?:\[ERROR\] )?(?:The forked VM terminated|There was an? \w+ .{0,20}in the fork)",
        narrowing=Narrowing("mvn", _narrow_maven),
    ),
    Runner(
        "gradle",
        launch=(report_paths.start(r"gradlew?(?:\.bat)?", "sh|bash"), _adapt_gradle),
        totals=[closing(r"\d+ tests? completed, .*", from_total("tests?", ("skipped",), ("failed",)))],
        none_ran=r"(?:\[\w+\] )?> Task \S*:test NO-SOURCE",
        narrowing=Narrowing("gradle", _narrow_gradle),
    ),
]
