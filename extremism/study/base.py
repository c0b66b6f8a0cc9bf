"""What every part of Study shares: its database and its encoder."""

import contextlib
import functools
import os
from collections.abc import Iterator

import psycopg

from extremism import encoders, paths
from extremism.errors import ExtremismError
from extremism.store import connection, encoding, models, schema, settings
from extremism.store.server import Server


class Base:
    def __init__(
        self,
        name: str | None = None,
        *,
        db: str | None = None,
        home: str | os.PathLike[str] | None = None,
        encoder: str | None = None,
    ) -> None:
        """Open a study. Nothing is started or created until it is first used.

        Arguments that are left out come from EXTREMISM_STUDY (else "default"), EXTREMISM_DB, EXTREMISM_HOME
        and EXTREMISM_ENCODER. Naming a `home` means the embedded server, whatever EXTREMISM_DB says.
        """
        self.name = name or os.environ.get("EXTREMISM_STUDY") or "default"
        self._db = db or (None if home else os.environ.get("EXTREMISM_DB"))
        self._server = Server(paths.home(home))
        self._encoder_name = encoder or os.environ.get("EXTREMISM_ENCODER")
        self._load_encoder = functools.cache(encoders.load)

    def __repr__(self) -> str:
        return "Study(db=...)" if self._db else f"Study({self.name!r})"

    def _url(self) -> str:
        return self._db or connection.embedded_url(self._server, self.name)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[psycopg.Connection]:
        """A connection to the study, in autocommit, with the schema up to date."""
        with connection.connect(self._url()) as conn:
            schema.ensure(conn, lambda: self._adopt(conn, encoders.DEFAULT))
            yield conn

    def _spec(self, conn: psycopg.Connection) -> encoders.Spec:
        """The encoder to use: the study's own once it has embedded a post, else the one asked for."""
        if not encoding.is_fixed(conn):
            return encoders.resolve(self._encoder_name or encoders.DEFAULT.name)
        recorded = settings.read(conn)
        own = encoders.Spec(recorded["encoder"], recorded["revision"])
        asked = encoders.Spec(encoders.canonical_name(self._encoder_name or own.name), own.revision)
        # A folder is known by its contents, so it may move but not change.
        if asked == (encoders.resolve(asked.name) if asked.is_folder else own):
            return asked
        raise ExtremismError(
            f"This study was embedded with {own.name} (revision {own.revision[:8]}), and scores from another encoder "
            "cannot be mixed with it. Use that encoder, or start a new study with --study."
        )

    def _prepare(self, conn: psycopg.Connection) -> encoders.Spec:
        """Settle the encoder and give every item its vector. Needed before anything is scored."""
        spec = self._spec(conn)
        with conn.transaction():
            if settings.read(conn)["revision"] != spec.revision:
                connection.lock(conn, "vectors")
                self._adopt(conn, spec := self._spec(conn))
            encoding.embed_items(conn, functools.partial(encoders.item_vectors, spec))
        return spec

    def _encoder(self, conn: psycopg.Connection) -> encoders.Encoder:
        """The study's encoder, for a few texts. It is loaded once per Study."""
        spec = self._prepare(conn)
        return self._load_encoder(spec, settings.read(conn).get("precision", "auto"), few=True)

    @staticmethod
    def _adopt(conn: psycopg.Connection, spec: encoders.Spec) -> None:
        encoding.record(conn, spec.name, spec.revision)
        models.adopt_encoder(conn, spec.name, spec.revision)
