"""The page as one document. Served, it asks for its data part by part; saved, it carries every part."""

import base64
import hashlib
import json
from collections.abc import Iterable
from importlib import resources

MARK = '<meta name="generator" content="sia view">'
# In the order in which they run. They share one scope, so that a saved file needs no module loader.
_SCRIPTS = (
    "vendor/cytoscape.min.js",
    "elements.js",
    "parts.js",
    "change.js",
    "rules.js",
    "timeline.js",
    "grouping.js",
    "drawing.js",
    "explorer.js",
    "knowledge.js",
    "code.js",
    "app.js",
)


def _asset(name: str) -> str:
    return resources.files("sia.extras.view").joinpath("assets", *name.split("/")).read_text(encoding="utf-8")


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


def encoded(value: object) -> str:
    """JSON in which nothing can end the element that holds it."""
    return json.dumps(value, separators=(",", ":"), check_circular=False).replace("<", "\\u003c")


def render(parts: Iterable[tuple[str, object]] | None = None) -> str:
    """Only the shipped scripts and style may run, and none of them may turn a string into markup."""
    style, scripts = _asset("page.css"), [_asset(name) for name in _SCRIPTS]
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_source, scripts))}; style-src {_source(style)}; "
        f"""connect-src '{"self" if parts is None else "none"}'; img-src data:; base-uri 'none'; """
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    held = [
        f'<script type="application/json" data-part="{name.encode().hex()}">{encoded(value)}</script>'
        for name, value in parts or ()
    ]
    return _asset("page.html").format(
        mark=MARK,
        policy=policy,
        style=style,
        scripts="\n".join([*held, *(f"<script>{each}</script>" for each in scripts)]),
    )
