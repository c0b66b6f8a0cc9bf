"""Run, protect and remove a study."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psycopg

from extremism.errors import ExtremismError
from extremism.store import connection, databases, erasure, schema, scrubbing
from extremism.store.filters import Names
from extremism.store.queries import frame
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

SUMMARY = (
    "SELECT count(*) AS posts, (SELECT count(*) FROM extremism_data.post_vectors) AS scored FROM public.posts"
)


class Operations(Base):
    def db_url(self, *, show_password: bool = False) -> str:
        """The study's address, for psql, pandas or R. The embedded server is started if need be."""
        with self._connect():
            return self._url() if show_password else connection.without_secrets(self._url())

    def db_stop(self) -> bool:
        """Stop the embedded server, and say whether it was running."""
        self._require_embedded("be stopped")
        return self._server.stop()

    def db_backup(self, file: str | os.PathLike[str], *, replace: bool = False) -> pd.DataFrame:
        """Write the whole study to one private file. It holds the posts' text and the pseudonym key."""
        from extremism.store import backups

        path = Path(file).expanduser()
        if path.is_dir() or not path.parent.is_dir():
            raise ExtremismError(f"{path} cannot be written. Name a file in a folder that exists.")
        if path.exists() and not (replace and path.is_file()):
            raise ExtremismError(f"{path} exists. Choose another name, or overwrite it with --replace.")
        with self._existing() as conn:
            backups.write(conn, path, None if self._db else self._url())
            log.info("Wrote %s. It holds the posts' text and the pseudonym key, so keep it private.", path)
            return frame(conn, SUMMARY)

    def db_restore(self, file: str | os.PathLike[str], *, replace: bool = False) -> pd.DataFrame:
        """Make this study from a backup. A study that exists is overwritten only with `replace`."""
        from extremism.store import backups

        path = Path(file).expanduser()
        backups.manifest(path)  # Checked before a database is made for it.
        with connection.connect(url := self._url()) as conn:
            backups.restore(conn, path, url, replace=replace)
            return frame(conn, SUMMARY)

    def erase(
        self,
        *,
        author: Names = None,
        post: int | Iterable[int] | None = None,
        forum: Names = None,
        corpus: Names = None,
        dry_run: bool = False,
    ) -> pd.DataFrame:
        """Remove posts for good, with their vectors, scores and predictions, and count what went: `what, count`.

        Give one kind of thing, and one or several of it. Erased authors and posts stay out of later loads.
        With `dry_run`, only count.
        """
        import pandas as pd

        named: dict[str, list[Any]] = {
            kind: names
            for kind, given in {"author": author, "post": post, "forum": forum, "corpus": corpus}.items()
            if given is not None
            and (
                names := list(given)
                if isinstance(given, Iterable) and not isinstance(given, str)
                else [given]
            )
        }
        if len(named) != 1:
            raise ExtremismError("Name what to erase with one of --author, --post, --forum and --corpus.")
        ((kind, names),) = named.items()
        with self._existing() as conn:
            done = erasure.erase(conn, kind, names, dry_run=dry_run)
            if not dry_run:
                scrubbing.scrub(conn, embedded=not self._db)
        if done.unknown_authors:
            log.warning(
                "Authors named who have no posts here: %d of %d. Check the spelling. "
                "Erasing them only keeps them out of later loads.",
                done.unknown_authors,
                len(names),
            )
        if not dry_run:
            log.info(
                "Erasure does not reach earlier backups, exports or reports, your own tables, or the source files."
            )
        return pd.DataFrame(done.counts.items(), columns=["what", "count"])

    def studies_list(self) -> pd.DataFrame:
        """The studies in the embedded server: `study, posts, release, megabytes`."""
        import pandas as pd

        self._require_embedded("list its studies")
        rows = [
            (name, *databases.describe(self._server, name), round(size / 1e6))
            for name, size in databases.sizes(self._server).items()
        ]
        return pd.DataFrame(rows, columns=["study", "posts", "release", "megabytes"])

    def studies_delete(self, name: str) -> None:
        """Delete a study of the embedded server for good, ending any command that is using it."""
        self._require_embedded("delete a study")
        self._require_study(name)
        databases.drop(self._server, name)

    def _require_embedded(self, action: str) -> None:
        if self._db:
            raise ExtremismError(
                f"Only the embedded server can {action} from here, and --db or EXTREMISM_DB names another."
            )

    def _require_study(self, name: str) -> None:
        if name not in databases.sizes(self._server):
            raise ExtremismError(f"There is no study named {name!r}. See `extremism studies list`.")

    @contextlib.contextmanager
    def _existing(self) -> Iterator[psycopg.Connection]:
        """Like `_connect`, but a mistyped name is refused: backing up or erasing a new study would seem to work."""
        if not self._db:
            self._require_study(self.name)
        with connection.connect(self._url()) as conn:
            if not schema.installed(conn):
                raise ExtremismError(f"The database {conn.info.dbname!r} holds no study.")
        with self._connect() as conn:
            yield conn
