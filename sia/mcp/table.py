"""Which operations are tools, and where each is listed.

Names are those of the command line. One whose operation does not exist is passed over, and an operation that
is named nowhere here is a writing tool of `--tools all`.
"""

from typing_extensions import TypedDict

from sia.ops.declare import REQUIRED, Input, Parameter

# An operation with one of these words in its name, or with one of these names, is never a tool.
NEVER = {
    *(
        "purge",
        "memory export",
        "memory import",
        "allow",
        "approve",
        "override",
        "demo",
        "orchestrate run",
        "exec",
    ),
    *("view", "team", "bench", "model", "pack install", "pack remove"),
    *(f"workspace {name}" for name in ("create", "add", "remove", "connect", "disconnect")),
}

DEFAULT = (
    "next",
    "status",
    "advance",
    "run",
    "check",
    "amend",
    "change start",
    "task done",
    "preflight",
    "brief",
    "search",
    "code impact",
    "note add",
    "why",
    "rule learn",
    "rule list",
    "skill context",
    "skill write",
    "init",
    "doctor",
)

# sia-package's tools, which prompts and scripts call by name without reading the list.
COMPATIBLE = {
    "advance",
    "capture",
    "convergence",
    "doctor",
    "guide",
    "init",
    "integration",
    "next",
    "orchestrate configure",
    "orchestrate example",
    "orchestrate plan",
    "orchestrate receipt",
    "orchestrate status",
    "owner",
    "preflight",
    "record",
    "rule learn",
    "rule list",
    "rule retire",
    "skill context",
    "skill list",
    "skill retire",
    "skill write",
    "status",
    "task prepare",
}

READ_ONLY = {
    "adapter list",
    "brief",
    "change diff",
    "change list",
    "check",
    *(
        f"code {name}"
        for name in ("calls", "def", "history", "impact", "map", "outline", "query", "refs", "tests")
    ),
    "convergence",
    "doctor",
    "explain",
    "guide",
    "inspect",
    "log",
    "memory staged",
    "next",
    "note candidates",
    *(f"memory {name}" for name in ("conflicts", "diff", "stats", "verify")),
    *(f"note {name}" for name in ("neighbours", "path")),
    "note list",
    "note show",
    "why",
    "orchestrate example",
    "orchestrate status",
    "pack list",
    "preflight",
    "report",
    "rule list",
    "rule show",
    "rule test",
    "schema",
    "search",
    "skill context",
    "skill list",
    "skill match",
    "status",
    "task claims",
    "task list",
    "template",
    "trace",
    "trace suggest",
    "workspace compare",
    "workspace list",
}

NEED_NO_PROJECT = {
    "explain",
    "guide",
    "orchestrate example",
    "schema",
    "template",
    "workspace compare",
    "workspace list",
}

# Hosts run a read-only tool without asking, so it takes no flag that writes or runs anything.
# The flags of `init` replace a project's checks, which is for the shell, where the command guard sees it.
WITHHELD = {
    "check": {"rerun"},
    "doctor": {"fix"},
    "index": {"embed", "model", "watch"},
    "init": {"check", "force"},
    "memory ingest": {"allow_private"},
    "memory promote": {"force"},
    "memory verify": {"fix"},
    "run": {"with"},
    "template": {"output"},
}

# Accepted always, but described only by `--tools all`.
RARE_ARGUMENTS = {
    "brief": {"explain"},
    "search": {"archived", "diverse", "explain", "known_at", "no_vectors", "vectors", "workspace"},
    "why": {"as_of", "limit", "workspace"},
    "code impact": {"workspace"},
    "note add": {"category", "expires", "personal", "valid_from"},
    "run": {"budget", "deep"},
    "check": {"change", "message", "staged", "strict"},
    "rule learn": {
        "bad",
        "forbid_import",
        "good",
        "max_lines",
        "no_new_dependency",
        "no_secrets",
        "only_in",
        "require_file",
        "personal",
    },
}

# In place of help that speaks of exit codes.
DESCRIPTIONS = {"check": "Give the one verdict: `ok` when what is claimed is true and no rule is broken."}


class Citation(TypedDict):
    source: str
    quote: str


# These take a JSON document. The tool takes its fields, so a model never has to write JSON inside a string.
DOCUMENT_FLAG = "--spec-json"
DOCUMENT_FIELDS = {
    "skill write": (
        Parameter("name", str, REQUIRED, Input("In kebab-case.")),
        Parameter("description", str, REQUIRED, Input('What it does, and "Use when ...".')),
        Parameter("body", str, REQUIRED, Input("The instructions, in Markdown.")),
        Parameter(
            "requirements", list[Citation], REQUIRED, Input("Exact quotes, each with its document's path.")
        ),
        Parameter("paths", list[str], None, Input("Globs that it applies to.")),
        Parameter("hosts", list[str], None, Input("The hosts to write it for.")),
    ),
}
