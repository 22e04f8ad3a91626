"""What a document says it is about."""

import re

from sia.base.redaction import redact
from sia.base.text import shorten

_NOT_PROSE = r"(?s:\A---\n.*?\n---|<!--.*?-->|```.*?```)|(?m:^#.*)"


def opening(content: str | None) -> str:
    """The first paragraph of prose, without its emphasis and links. Lists, tables and badges are passed over."""
    for paragraph in map(str.strip, re.split(r"\n\s*\n", re.sub(_NOT_PROSE, "\n", (content or "")[:20_000]))):
        if re.match(r"(?:\*\*|`)?[^\W\d]", paragraph) and not re.match(
            r"\*\*[\w ]+(?::\*\*|\*\*:)", paragraph
        ):
            plain = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph).replace("**", "")
            if len(plain) > 30:
                return shorten(redact(plain), 600)
    return ""
