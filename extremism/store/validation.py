"""What `validate` reads from a study, and the results that it leaves there."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import numpy as np
import psycopg
from psycopg.types.json import Jsonb

from extremism.errors import ExtremismError
from extremism.stats.validation import Agreement, Denial
from extremism.store.connection import lock
from extremism.store.filters import Filters
from extremism.store.fitting import NO_POSTS
from extremism.store.models import NO_MODEL
from extremism.store.queries import query, value


@dataclass(frozen=True)
class Scorer:
    """The active model, held so that a switch in another session cannot mix two models in one result."""

    model_id: int
    factors: list[str]
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def active(cls, conn: psycopg.Connection) -> "Scorer":
        rows = conn.execute(
            "SELECT model_id, factor, weights::real[], intercept FROM extremism_derived.active_factors"
            " ORDER BY position"
        ).fetchall()
        if not rows:
            raise ExtremismError(NO_MODEL)
        if rows[0][2] is None:
            raise ExtremismError(NO_POSTS)
        ids, factors, weights, intercepts = zip(*rows, strict=True)
        return cls(ids[0], list(factors), np.array(weights), np.array(intercepts))

    def of_vectors(self, conn: psycopg.Connection, vectors: np.ndarray) -> np.ndarray:
        """Factor scores of texts of one chunk each, from their unit vectors."""
        items = conn.execute(
            "SELECT embedding::real[] FROM extremism_data.items ORDER BY position LIMIT %s",
            [self.weights.shape[1]],
        )
        return vectors @ np.array([row[0] for row in items]).T @ self.weights.T + self.intercepts


@dataclass(frozen=True)
class Labelled:
    labels: list[str]
    words: np.ndarray
    authors: np.ndarray
    scores: np.ndarray


def kept_column(conn: psycopg.Connection, label: str) -> str:
    """The stored spelling of a column kept at ingest."""
    kept = value(
        conn, "SELECT ARRAY(SELECT DISTINCT jsonb_object_keys(kept) FROM extremism_data.texts ORDER BY 1)"
    )
    if found := [name for name in [label] if name in kept] or [
        n for n in kept if n.casefold() == label.casefold()
    ]:
        return found[0]
    known = f"The kept columns are {', '.join(kept)}. " if kept else ""
    raise ExtremismError(
        f"No post has a kept column {label!r}. {known}Load the posts with `extremism ingest FILE --keep {label}`."
    )


def labelled(
    conn: psycopg.Connection, scorer: Scorer, filters: Filters, label: str | dict[str, str]
) -> Labelled:
    """The posts that have a value in a kept column, or among codes given by post id."""
    params = filters.params() | {
        "label": label if isinstance(label, str) else None,
        "codes": Jsonb({} if isinstance(label, str) else label),
        "weights": [str(row) for row in scorer.weights.tolist()],
        "intercepts": scorer.intercepts.tolist(),
    }
    labels: list[str] = []
    numbers = []
    cursor = conn.execute(query("labelled_posts"), params, binary=True)
    while rows := cursor.fetchmany(10_000):
        labels += [row[0] for row in rows]
        numbers.append(np.array([[words, author, *scores] for _, words, author, scores in rows]))
    if not labels:
        raise ExtremismError(
            "No scored post in the selection has this label. Widen it, or run `extremism embed`."
        )
    table = np.vstack(numbers)
    return Labelled(labels, table[:, 0], table[:, 1], table[:, 2:])


def describe(filters: Filters) -> str:
    """The selection in words. Authors are counted and not named."""
    parts = [
        f"{name} {', '.join(sorted(names))}"
        for name in ("corpus", "forum")
        if (names := getattr(filters, name))
    ]
    parts += [
        f"{name} {moment.isoformat()}" for name in ("since", "until") if (moment := getattr(filters, name))
    ]
    parts += [f"{len(filters.author)} chosen authors"] if filters.author else []
    return "; ".join(parts) or "all posts"


def save_agreement(conn: psycopg.Connection, results: Sequence[Agreement], **about: object) -> None:
    """`about` is the model_id, label, selection and seed."""
    with conn.transaction():
        lock(conn, "validations")
        conn.execute(
            "DELETE FROM extremism_data.validations"
            " WHERE (model_id, label, selection) = (%(model_id)s, %(label)s, %(selection)s)",
            about,
        )
        conn.cursor().executemany(
            "INSERT INTO extremism_data.validations VALUES (%(model_id)s, %(label)s, %(selection)s, %(position)s,"
            " %(factor)s, %(kind)s, %(metric)s, nullif(%(estimate)s, 'NaN'), nullif(%(ci_low)s, 'NaN'),"
            " nullif(%(ci_high)s, 'NaN'), %(posts)s, %(authors)s, %(positives)s, %(seed)s)",
            [about | asdict(result) | {"position": position} for position, result in enumerate(results, 1)],
        )


def save_denial(conn: psycopg.Connection, model_id: int, results: dict[int, Denial]) -> None:
    """`results` go by the factor's position."""
    with conn.transaction():
        lock(conn, "validations")
        conn.execute("DELETE FROM extremism_data.denial_checks WHERE model_id = %s", [model_id])
        conn.cursor().executemany(
            "INSERT INTO extremism_data.denial_checks VALUES (%s, %s, %s, %s, %s, %s, %s, nullif(%s, 'NaN'))",
            [(model_id, position, *astuple(result)) for position, result in results.items()],
        )
