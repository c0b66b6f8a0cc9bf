"""Open a study's database, and say plainly when that fails."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from extremism.errors import ExtremismError
from extremism.store.queries import query
from extremism.store.server import Server

SYSTEM_DATABASES = ("postgres", "template0", "template1")
SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")


def embedded_url(server: Server, study: str) -> str:
    """The study's address in the embedded server, which is started, and the database made, if need be."""
    if not re.fullmatch(r"\w[\w .-]*", study) or len(study.encode()) > 48 or study in SYSTEM_DATABASES:
        raise ExtremismError(
            f"{study!r} cannot name a study. Use up to 48 letters, digits, spaces, dots, hyphens or underscores, "
            f"and not {', '.join(SYSTEM_DATABASES)}."
        )
    server.start()
    with connect(server.url("postgres")) as conn:
        # An interrupted DROP DATABASE leaves a connection limit of -2, and a database that can only be dropped.
        usable = "SELECT FROM pg_database WHERE datname = %s AND datconnlimit <> -2"
        if not conn.execute(usable, [study]).rowcount:
            lock(conn, "create database", session=True)
            if not conn.execute(usable, [study]).rowcount:
                # The last keeps out the roles that are served another study.
                for step in (
                    "DROP DATABASE IF EXISTS {}",
                    "CREATE DATABASE {}",
                    "REVOKE ALL ON DATABASE {} FROM PUBLIC",
                ):
                    conn.execute(sql.SQL(step).format(sql.Identifier(study)))
    return server.url(study)


def parse(url: str) -> dict[str, Any]:
    """libpq's options in an address. A faulty one is never quoted, since it may hold a password."""
    url = re.sub(r"^postgresql\+\w+://", "postgresql://", url)  # SQLAlchemy's spelling
    # libpq would take the end of a password with a bare @ or / for the host or the name, and then print it.
    if not re.match(r"\w+://[^?]*[@/][^?]*@", url):
        with contextlib.suppress(psycopg.ProgrammingError):
            return conninfo_to_dict(url)
    raise ExtremismError(
        "The database address is not valid. Write postgresql://USER@HOST:PORT/NAME, and put the password in "
        "PGPASSWORD or ~/.pgpass, or percent-encode it (%40 for @, %2F for /, %25 for %)."
    )


def without_secrets(url: str) -> str:
    options = {name: value for name, value in parse(url).items() if name not in SECRETS}
    user, name = (quote(options.pop(key, ""), safe="") for key in ("user", "dbname"))
    place = ""
    if re.fullmatch(r"[\w.-]+", options.get("host", "")):
        place = ":".join(options.pop(key) for key in ("host", "port") if key in options)
    rest = urlencode(options, safe="/", quote_via=quote)
    return f"postgresql://{user and user + '@'}{place}/{name}{rest and '?' + rest}"


@contextlib.contextmanager
def connect(url: str) -> Iterator[psycopg.Connection]:
    """A connection in autocommit, whose session is the same whatever the server's or the user's defaults."""
    options = {"connect_timeout": 10, "application_name": "extremism"} | parse(url)
    if str(options.get("host")).startswith("/"):
        options.setdefault("hostaddr", "")  # Else PGHOSTADDR would send the posts to another server.
    options["client_encoding"] = "UTF8"
    try:
        conn = psycopg.connect(autocommit=True, **options)  # type: ignore[arg-type]
    except psycopg.Error as error:
        raise ExtremismError(
            f"Cannot reach the database: {_first_line(error)}. Check the address, and that the server is running."
        ) from None
    with contextlib.closing(conn):
        try:
            conn.execute(query("session"))
            yield conn
        except psycopg.errors.RaiseException as error:  # The schema's own functions write for users.
            raise ExtremismError(error.diag.message_primary) from error
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise ExtremismError(
                f"The database refused: {_first_line(error)}. Connect as the role that created the study, "
                f"or ask an administrator for: GRANT that_role TO {sql.Identifier(conn.info.user).as_string()};"
            ) from error
        except psycopg.OperationalError as error:
            first = "free some space, then " if isinstance(error, psycopg.errors.DiskFull) else ""
            raise ExtremismError(
                f"The database stopped the work: {_first_line(error)}. "
                f"What was committed is kept; {first}run the command again to carry on."
            ) from error


def lock(conn: psycopg.Connection, name: str, *, shared: bool = False, session: bool = False) -> None:
    """Wait for a named lock, held until the transaction ends or, with `session`, until the connection does."""
    function = f"pg_advisory{'' if session else '_xact'}_lock{'_shared' if shared else ''}"
    conn.execute(
        sql.SQL("SELECT {}(hashtext('extremism'), hashtext(%s))").format(sql.Identifier(function)), [name]
    )


def _first_line(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
