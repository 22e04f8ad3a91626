"""The configured models and the user's consent, for a terminal."""

from sia.commands.terminal import Lines, findings_of, styled, table_of

# These are shown with every command's renderers, and the shapes would bring the HTTP client along.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.commands.providers import ModelConsent, ModelHealth
    from sia.extras.models.consent import Destination


def _allowed(allowed: "list[Destination]") -> Lines:
    for each in allowed:
        key = f", with the key in ${each['key_env']}" if each["key_env"] else ""
        yield styled(f"This project's text may go to {each['url']}{key}.")


def show_health(found: "ModelHealth") -> Lines:
    if not found["models"]:
        yield styled(
            'No model is configured, and SIA needs none. To use one, add "model" to .sia/config.json:'
        )
        yield styled('  {"default": {"url": "http://127.0.0.1:8080/v1", "name": "NAME"}}')
    for each in found["models"]:
        yield styled(f"{each['name']} at {each['url']}", "bold")
        state = "ok" if each["ok"] else "failed"
        yield from table_of([(state, f"{each['seconds']:g} s", ", ".join(each["roles"]))])
    if found["models"]:
        yield styled(f"{found['tokens_today']:,} of today's {found['daily_tokens']:,} tokens are spent.")
    yield from _allowed(found["allowed"])
    yield from findings_of(found["findings"])


def show_consent(found: "ModelConsent") -> Lines:
    if not found["allowed"]:
        yield styled("No address is allowed. Only a model on loopback that takes no key can be asked.")
    yield from _allowed(found["allowed"])
    yield from findings_of(found["findings"])
