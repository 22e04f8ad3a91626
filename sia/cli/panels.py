"""The commands as `sia --help` lists them: the daily ones first, and one line of 80 columns for each."""

PANELS = {
    "Every day": {
        "next": "Say what to do now, with the exact command.",
        "advance": "Pass the current stage's gate.",
        "status": "Show where the current change stands.",
        "run": "Run the checks, and try the tests without the change.",
        "trace": "Show which requirements are proven.",
        "check": "Give the one verdict for CI.",
        "change": "Start, list, diff, switch, take back or abandon changes.",
        "task": "Mark, import, claim, cancel or retry tasks.",
        "amend": "Accept edits to evidence that has passed its gate.",
        "approve": "Approve a document, as a person.",
        "allow": "Let an agent take a step that was refused, as a person.",
    },
    "Find and remember": {
        "brief": "Name a task's likely files, tests, rules and cautions.",
        "search": "Search the code, docs, commits and notes.",
        "code": "Follow definitions, calls, imports, tests and history.",
        "index": "Build the index ahead of a query.",
        "why": "Show the rules, decisions and requirements behind a file.",
        "note": "Write, read, join and end notes.",
        "memory": "Check, compare, feed and export the notes as a whole.",
    },
    "Rules and feedback": {
        "rule": "Learn, test, list, override or retire rules.",
        "preflight": "Ask the rules whether an edit or a command may go ahead.",
        "record": "Record that a proposal passed or deviated.",
        "capture": "Record a deviation.",
        "convergence": "Show whether mistakes came back after their rules.",
    },
    "Agents and models": {
        "skill": "Write and match skills that quote their requirement.",
        "exec": "Run a script, and get back only the output that matters.",
        "undo": "Take back one step's edits.",
        "orchestrate": "Route tasks to models within a budget, and run them.",
        "integration": "Record that the reviewed tasks work together.",
        "model": "Have a language model propose summaries, reviews and notes.",
        "bench": "Measure on your history whether rules and briefs help.",
    },
    "See and share": {
        "log": "Show who did what and when.",
        "view": "See the proof, rules, notes and code in a browser.",
        "report": "Write a pull-request body, a digest or another report.",
        "workspace": "Link repositories, and compare them.",
        "pack": "Install rules, skills and notes from a folder or a git URL.",
        "team": "Share knowledge and claims through a PostgreSQL hub.",
    },
    "Set up": {
        "init": "Set SIA up in this folder.",
        "adapter": "Install SIA into an agent host, or remove it.",
        "git-hooks": "Apply the rules at every commit.",
        "owner": "Hand a stage to another tool.",
        "doctor": "Examine the store and the adapters for damage.",
        "demo": "Take a change through a small, temporary project.",
    },
    "Look up": {
        "guide": "Print the whole workflow.",
        "template": "Print a blank document to fill in.",
        "inspect": "Read a document as a gate would.",
        "explain": "Explain a finding.",
        "schema": "Print the JSON Schema of a result or a file.",
    },
}
FOR_HOSTS = {"mcp": "Serve the operations as MCP tools.", "hook": "Answer one hook event."}
SUMMARIES = {name: summary for panel in PANELS.values() for name, summary in panel.items()}
