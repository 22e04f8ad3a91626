"""What `view` did, in words."""

from typing import Any

from sia.commands.terminal import Lines, findings_of, styled


def show_viewed(result: Any) -> Lines:
    written = result["output"]
    yield styled(f"Wrote {written}. It holds no private or personal note." if written else "Stopped.")
    yield from findings_of(result["findings"])
