"""Results out: exports, and access for other tools."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import psycopg

from extremism import paths
from extremism.errors import ExtremismError
from extremism.store import access
from extremism.store.queries import value
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Sharing(Base):
    def export(self, view: str, output: str | os.PathLike[str], *, source_ids: bool = False) -> pd.DataFrame:
        """Write a view to a .csv, .parquet or .xlsx file that only you can read.

        The source_id column leads back to the author, so it is left out unless `source_ids` is set.
        """
        import pandas as pd

        from extremism.store import exports, reloads

        path = paths.destination(output, *exports.WRITERS)
        with self._connect() as conn:
            reloads.protect(conn, path)
            found = exports.View.find(conn, view, source_ids=source_ids)
            if value(conn, "SELECT stale FROM freshness") and "posts" in found.columns:
                log.warning("The aggregates are stale. Run `extremism refresh` to bring them up to date.")
            try:
                with paths.written(path) as file:
                    rows = exports.WRITERS[path.suffix.lower()](found, file)
            except (psycopg.DataError, psycopg.ProgrammingError) as error:
                raise ExtremismError(f"{found.name} cannot be read: {error}") from None
        return pd.DataFrame([{"view": found.name, "rows": rows, "file": str(path)}])

    def db_serve(
        self, *, port: int | None = None, show_passwords: bool = False, new_passwords: bool = False
    ) -> pd.DataFrame:
        """Open a loopback port, and give the connection details of the read-only analyst and viewer roles.

        The passwords are kept in a private file, and are in the result only with `show_passwords`.
        """
        import pandas as pd

        file = self._password_file()
        if port is not None and not 1024 <= port <= 65535:
            raise ExtremismError("--port is a number from 1024 to 65535.")
        with self._connect() as conn:
            open_port = self._server.port if self._server.listening else None
            if (port := port or open_port or access.DEFAULT_PORT) != open_port:
                access.require_idle(conn)
        self._server.start(listen=port)
        with self._connect() as conn:
            logins = access.grant(conn, file, new_passwords=new_passwords)
        if not show_passwords:
            log.info("The passwords are in %s. To print them, add --show-passwords.", file)
        rows = []
        for kind, (user, password) in logins.items():
            place = f"{access.HOST}:{port}/{quote(self.name)}"
            row = {"role": kind, "host": access.HOST, "port": port, "database": self.name, "user": user}
            if show_passwords:
                row |= {"password": password, "url": f"postgresql://{quote(user)}:{password}@{place}"}
            else:
                row |= {"url": f"postgresql://{quote(user)}@{place}?passfile={quote(str(file))}"}
            rows.append(row)
        return pd.DataFrame(rows)

    def db_unserve(self) -> list[str]:
        """Remove the study's read-only roles and end their sessions. Gives the roles' names."""
        file = self._password_file()
        with self._connect() as conn:
            return access.revoke(conn, file)

    def _password_file(self) -> Path:
        if self._db:
            raise ExtremismError(
                "Only the embedded server can be served from here. On your own, create the roles with db/roles.sql."
            )
        return access.password_file(self._server.home, self.name)
