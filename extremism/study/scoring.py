"""Embed, refresh, and look at the result."""

from __future__ import annotations

import functools
import logging
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import psycopg

from extremism import encoders
from extremism.errors import ExtremismError
from extremism.store import aggregates, connection, encoding, queue, settings
from extremism.store.queries import Params, frame, query
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Scoring(Base):
    def embed(
        self,
        *,
        precision: str | None = None,
        budget: str | float | None = None,
        per_forum: int | None = None,
        posts: Sequence[int] | None = None,
        seed: int = 0,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Embed and score the posts that are new, in a seeded random order, and count them.

        `budget` (seconds, or text such as "10m") and `per_forum` stop early; the aggregates are then estimates.
        `posts` embeds only these post ids. `scheduler` is the address of a Dask scheduler to encode on.
        """
        import pandas as pd

        from extremism.store import embedding

        seconds = seconds_in(budget)
        with self._connect() as conn:
            spec = self._prepare(conn)
            precision = settled_precision(conn, precision)
            queue.enqueue(conn, seed)
            plan, tally = queue.Plan(conn, per_forum, posts), embedding.Tally()
            if len(plan):
                load = functools.partial(encoders.on_cluster, scheduler) if scheduler else encoders.locally
                with load(spec, precision) as encoder, self._connect() as first, self._connect() as second:
                    _record_precision(conn, precision, encoder.precision)
                    tally = embedding.embed(plan, [first, second], encoder.encode, spec.revision, seconds)
                self._after_embedding(conn)
            queue.tidy(conn)
        if tally.failed:
            log.warning("%d posts could not be embedded. The embed_failures view lists them.", tally.failed)
        return pd.DataFrame([asdict(tally)])

    def refresh(self, *, force: bool = False) -> pd.DataFrame:
        """Update the aggregate views, if anything has changed."""
        with self._connect() as conn:
            aggregates.refresh(conn, force=force)
            return frame(conn, "SELECT * FROM freshness")

    def status(self) -> pd.DataFrame:
        """Counts, exclusions, staleness and settings, as `measure, value`."""
        return self.sql(query("status"))

    def sql(self, query: str, params: Params = None) -> pd.DataFrame:
        """Run SQL in the study. Values in `params` fill its %s or %(name)s placeholders."""
        with self._connect() as conn:
            try:
                return frame(conn, query, params)
            except (psycopg.Error, TypeError) as error:  # The second is for `params` of the wrong kind.
                raise ExtremismError(f"The query failed: {error}") from None

    @staticmethod
    def _freshen(conn: psycopg.Connection) -> None:
        if aggregates.refresh(conn):
            log.info("Refreshed the aggregates, which were out of date.")

    def _after_embedding(self, conn: psycopg.Connection) -> None:
        conn.execute("ANALYZE extremism_data.post_vectors (post_id), extremism_data.chunks")


def seconds_in(budget: str | float | None) -> float | None:
    if budget is None:
        return None
    units = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}
    part = r"(\d+(?:\.\d+)?) *(?:([dhms])(?:ays?|ours?|in(?:ute)?s?|ec(?:ond)?s?)? *|$)"
    if not re.fullmatch(f"(?:{part})+", text := str(budget).strip().lower()):
        raise ExtremismError(f"{budget!r} is not a length of time. Write it like 90s, 10m or 1h30m.")
    return sum(float(number) * units[unit] for number, unit in re.findall(part, text))


def settled_precision(conn: psycopg.Connection, asked: str | None) -> str:
    """The study's own precision once it has embedded a post, else the one asked for."""
    if asked not in (None, *encoders.PRECISIONS):
        raise ExtremismError(f"The precision must be {' or '.join(encoders.PRECISIONS)}, not {asked!r}.")
    recorded = settings.read(conn) if encoding.is_fixed(conn) else {}
    own = recorded.get("precision", asked or "auto")
    if asked in (None, own):
        return own
    raise ExtremismError(
        f"This study was embedded with --precision {own}, which cannot be mixed with {asked}. "
        "Leave the option out, or start a new study with --study."
    )


def _record_precision(conn: psycopg.Connection, chosen: str, actual: str) -> None:
    with conn.transaction():
        connection.lock(conn, "precision")
        used: Any = settings.read(conn).get("number_formats", []) if encoding.is_fixed(conn) else []
        settings.write(conn, precision=chosen, number_formats=sorted({*used, actual}))
