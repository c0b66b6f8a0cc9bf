"""The embedded server's read-only roles. Each study has its own pair, so that a password opens one study."""

import hashlib
import secrets
from pathlib import Path

import psycopg
from psycopg import sql

from extremism import paths
from extremism.errors import ExtremismError
from extremism.store.connection import lock
from extremism.store.queries import value

KINDS = ("analyst", "viewer")
HOST, DEFAULT_PORT = "127.0.0.1", 54311


def roles(conn: psycopg.Connection) -> dict[str, str]:
    """The roles that may connect to this study, by kind."""
    granted = {
        name
        for (name,) in conn.execute(
            "SELECT pg_get_userbyid(grantee) FROM pg_database, aclexplode(datacl) WHERE datname = current_database()"
        )
    }
    return {kind: name for kind in KINDS for name in (kind, f"{kind}_{conn.info.dbname}") if name in granted}


def password_file(home: Path, study: str) -> Path:
    # Some file systems would give the studies Pilot and pilot one file.
    return home / "passwords" / f"{study}-{hashlib.sha256(study.encode()).hexdigest()[:6]}.pgpass"


def grant(conn: psycopg.Connection, file: Path, *, new_passwords: bool) -> dict[str, tuple[str, str]]:
    """Each kind's role and password. The passwords are kept in `file`, in libpq's format."""
    with conn.transaction():
        lock(conn, "access")
        names = roles(conn)
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() and not new_passwords else []
        passwords = {name: password for *_, name, password in (line.split(":") for line in lines)}
        for kind in KINDS:
            if kind not in names:
                names[kind] = _create(conn, kind)
                passwords.pop(names[kind], None)
            if (name := names[kind]) not in passwords:
                passwords[name] = secrets.token_hex(16)
                _disconnect(conn, name)
            # Hashed here, so that the password is in no statement.
            verifier = conn.pgconn.encrypt_password(passwords[name].encode(), name.encode(), b"scram-sha-256")
            conn.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(name), verifier.decode()))
        conn.execute(
            "CALL extremism_derived.grant_access(quote_ident(%(analyst)s)::regrole, quote_ident(%(viewer)s)::regrole)",
            names,
        )
        for (database,) in conn.execute("SELECT datname FROM pg_database").fetchall():
            conn.execute(sql.SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(sql.Identifier(database)))
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with paths.written(file) as out:
            out.writelines(f"*:*:{conn.info.dbname}:{n}:{passwords[n]}\n".encode() for n in names.values())
    return {kind: (names[kind], passwords[names[kind]]) for kind in KINDS}


def revoke(conn: psycopg.Connection, file: Path) -> list[str]:
    """Remove the study's roles and end their sessions. Gives their names."""
    with conn.transaction():
        lock(conn, "access")
        names = list(roles(conn).values())
        for name in names:
            _disconnect(conn, name)
            conn.execute(sql.SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(sql.Identifier(name)))
        conn.execute("CALL extremism_derived.release()")
    file.unlink(missing_ok=True)
    return names


def require_idle(conn: psycopg.Connection) -> None:
    """Opening a port restarts the server, which would end whatever else is using it."""
    others = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
    if value(conn, f"{others} AND (state <> 'idle' OR application_name = 'extremism')"):
        raise ExtremismError(
            "Opening the port restarts the embedded server, and another command is using it. "
            "Wait for that to finish, or end it with `extremism db stop`."
        )


def _create(conn: psycopg.Connection, kind: str) -> str:
    """The first study served gets the plain name. A role that a deleted study left behind is replaced."""
    in_use = "SELECT EXISTS (SELECT FROM pg_shdepend WHERE refobjid = to_regrole(quote_ident(%s)))"
    for name in (kind, f"{kind}_{conn.info.dbname}"):
        if not value(conn, in_use, [name]):
            statement = (
                "DROP ROLE IF EXISTS {0}; CREATE ROLE {0} LOGIN;"
                " ALTER ROLE {0} SET default_transaction_read_only = on"
            )
            conn.execute(sql.SQL(statement).format(sql.Identifier(name)))
            return name
    raise ExtremismError(
        f"The server already has a role named {name} that is not this study's. Drop or rename it."
    )


def _disconnect(conn: psycopg.Connection, name: str) -> None:
    conn.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", [name])
