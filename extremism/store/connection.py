"""Open a study's database, and say plainly when that fails."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from extremism.errors import ExtremismError
from extremism.store.server import Server

SYSTEM_DATABASES = ("postgres", "template0", "template1")


def embedded_url(server: Server, study: str) -> str:
    """The study's address in the embedded server, which is started, and the database made, if need be."""
    if not re.fullmatch(r"\w[\w .-]*", study) or len(study.encode()) > 48 or study in SYSTEM_DATABASES:
        raise ExtremismError(
            f"{study!r} cannot name a study. Use up to 48 letters, digits, spaces, dots, hyphens or underscores, "
            f"and not {', '.join(SYSTEM_DATABASES)}."
        )
    server.start()
    with connect(server.url("postgres")) as conn:
        lock(conn, "create database", session=True)
        if not conn.execute("SELECT FROM pg_database WHERE datname = %s", [study]).rowcount:
            conn.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(study)))
    return server.url(study)


@contextlib.contextmanager
def connect(url: str) -> Iterator[psycopg.Connection]:
    """A connection in autocommit, in UTC whatever the server's or the user's zone."""
    url = re.sub(r"^postgresql\+\w+://", "postgresql://", url)  # SQLAlchemy's spelling
    try:
        options: dict[str, Any] = {"connect_timeout": 10, "application_name": "extremism"} | conninfo_to_dict(
            url
        )
        options.pop("client_encoding", None)
    except psycopg.ProgrammingError:  # Its message would repeat the password.
        raise ExtremismError(
            "The database address is not valid. Write postgresql://USER@HOST:PORT/NAME."
        ) from None
    try:
        conn = psycopg.connect(autocommit=True, client_encoding="UTF8", **options)
    except psycopg.OperationalError as error:
        raise ExtremismError(
            f"Cannot reach the database: {_first_line(error)}. Check the address, and that the server is running."
        ) from None
    with contextlib.closing(conn):
        try:
            conn.execute("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET search_path = public")
            yield conn
        except psycopg.errors.RaiseException as error:  # The schema's own functions write for users.
            raise ExtremismError(error.diag.message_primary) from error
        except psycopg.OperationalError as error:
            raise ExtremismError(
                f"The database stopped the work: {_first_line(error)}. "
                "What was committed is kept; run the command again to carry on."
            ) from error


def lock(conn: psycopg.Connection, name: str, *, shared: bool = False, session: bool = False) -> None:
    """Wait for a named lock, held until the transaction ends or, with `session`, until the connection does."""
    function = f"pg_advisory{'' if session else '_xact'}_lock{'_shared' if shared else ''}"
    conn.execute(
        sql.SQL("SELECT {}(hashtext('extremism'), hashtext(%s))").format(sql.Identifier(function)), [name]
    )


def _first_line(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
