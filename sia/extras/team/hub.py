"""The connection to the hub. Each statement commits alone, so a client that dies leaves no lock behind."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, LiteralString

from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.store import network
from sia.store.store import Store

if TYPE_CHECKING:
    import psycopg

VERSION = 1
KEYRING_SERVICE = "sia-team"

_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
    "fallback_application_name": "sia",
}
# The hub's functions take a lock and must then see what its last holder committed.
_SETTINGS = "SET statement_timeout = '30s'; SET default_transaction_isolation = 'read committed'"
_EXAMPLE = "Give one such as postgresql://ROLE@HOST:5432/DATABASE."


class Unreachable(Refusal):
    """The hub did not answer, so trying later may be all that is needed."""


def schema() -> str:
    from importlib.resources import files

    return files("sia.extras.team").joinpath("hub.sql").read_text(encoding="utf-8")


def _require_extra() -> None:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        from sia.base import installation

        message = "The team hub needs SIA's `team` extra (psycopg and keyring), which is not installed."
        fix = installation.command(team=True)
        raise Refusal.of("team-extra-missing", message, fix) from None


def _parameters(url: str) -> dict[str, Any]:
    """No message repeats the URL, or what libpq says of it, since a password may be in it."""
    import psycopg

    if not url.startswith(("postgresql://", "postgres://")):
        raise Refusal.of("bad-input", "The URL is not that of a PostgreSQL database.", _EXAMPLE)
    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise Refusal.of("bad-input", "The URL cannot be read.", _EXAMPLE) from None
    # libpq reads a password that has a slash in it as a port and a database.
    before_host = url.partition("://")[2].partition("?")[0].rpartition("@")[0]
    if ":" in before_host or any("password" in key or "secret" in key for key in given):
        fix = f"Leave it out, and put it in ~/.pgpass or the keyring: `keyring set {KEYRING_SERVICE} URL`."
        raise Refusal.of("bad-input", "The URL holds a password, and SIA stores none.", fix)
    defaults = {key: each for key, each in _DEFAULTS.items() if f"PG{key.upper()}" not in os.environ}
    return {**defaults, **given, "client_encoding": "utf8"}


def _from_keyring(url: str) -> str | None:
    try:
        import keyring

        return keyring.get_password(KEYRING_SERVICE, url)
    except Exception:  # each backend has its own ways to be absent or locked
        return None


def _said(cause: Exception) -> str:
    line = str(cause).strip().partition("\n")[0]
    return shorten(line.rpartition("failed: ")[2].removeprefix("FATAL:").strip(), 200).rstrip(".")


def _unreachable(url: str, cause: Exception) -> Unreachable:
    fix = "Check the address and that the server runs, then try again. All other work goes on without it."
    return Unreachable.of("team-unreachable", f"The hub at {url} does not answer: {_said(cause)}.", fix)


def _connect(url: str, password: str | None = None) -> psycopg.Connection[Any]:
    """The keyring is asked only when libpq has no password that works, since it may prompt."""
    import psycopg

    try:
        return psycopg.connect(**_parameters(url), password=password, autocommit=True, prepare_threshold=None)
    except (psycopg.Error, UnicodeError) as cause:
        said = _said(cause)
        wants_password = "password" in said
        if wants_password and password is None and (kept := _from_keyring(url)):
            return _connect(url, kept)
        if wants_password:
            fix = f"Put the role's password in ~/.pgpass, or run `keyring set {KEYRING_SERVICE} '{url}'`."
        elif any(each in said for each in ("authentication", "pg_hba", "does not exist", "permi")):
            fix = "Check the role and the database in the URL with whoever runs the hub."
        else:
            raise _unreachable(url, cause) from None
        raise Refusal.of("team-login", f"The hub at {url} refused the login: {said}.", fix) from None


class Hub:
    def __init__(self, connection: psycopg.Connection[Any], url: str) -> None:
        self._connection = connection
        self._url = url
        self.role = connection.info.user
        self._run(_SETTINGS)
        self._require_version()
        ((self.can_write,),) = self.rows("SELECT has_column_privilege('sia_hub.record', 'body', 'INSERT')")

    def _run(self, statement: LiteralString, *values: object) -> psycopg.Cursor[Any]:
        import psycopg
        from psycopg import errors

        try:
            return self._connection.execute(statement, values or None)
        except errors.InsufficientPrivilege:
            raise self._denied("has no access to this", "sia_reader") from None
        except (errors.UndefinedTable, errors.InvalidSchemaName):
            fix = "Check the database's name. Its administrator sets it up with `sia team schema | psql DATABASE`."
            raise Refusal.of("team-schema", f"The database at {self._url} holds no SIA hub.", fix) from None
        except psycopg.OperationalError as cause:
            raise _unreachable(self._url, cause) from None
        except (psycopg.Error, UnicodeError) as cause:
            fix = "Show this to whoever runs the hub. Nothing here is lost."
            raise Refusal.of("team-failed", f"The hub refused a request: {_said(cause)}.", fix) from None

    def rows(self, statement: LiteralString, *values: object) -> list[Any]:
        cursor = self._run(statement, *values)
        return cursor.fetchall() if cursor.description else []

    def _require_version(self) -> None:
        ((found,),) = self.rows("SELECT max(version) FROM sia_hub.hub")
        if found != VERSION:
            message = f"The hub's schema is version {found}, and this SIA speaks version {VERSION}."
            is_newer = (found or 0) > VERSION
            fix = "Upgrade SIA." if is_newer else "Ask whoever runs the hub to upgrade it."
            raise Refusal.of("team-schema", message, fix)

    def _denied(self, what: str, group: str) -> Refusal:
        fix = f"Ask whoever runs the hub to grant it {group}."
        return Refusal.of("team-denied", f"The role {self.role} {what} hub.", fix)

    def require_writer(self) -> None:
        if not self.can_write:
            raise self._denied("may only read this", "sia_writer")


@contextlib.contextmanager
def opened(store: Store, url: str) -> Iterator[Hub]:
    network.require(store.config, "reach the team hub")
    _require_extra()
    with contextlib.closing(_connect(url)) as connection:
        yield Hub(connection, url)
