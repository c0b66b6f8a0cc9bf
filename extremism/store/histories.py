"""Authors' histories for forecasts and trajectories: who posted when, and mean scores per group of posts."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import psycopg
from psycopg.types.json import Jsonb

from extremism.errors import ExtremismError
from extremism.stats.activity import Activity
from extremism.stats.cohort import Cells
from extremism.store.queries import query

# As sql/queries/activity.sql packs them. Postgres counts microseconds from 2000.
RECORD = np.dtype(
    [("post_id", ">i8"), ("time", ">i8"), ("forum", ">i4"), ("words", ">i4"), ("scorable", "?")]
)
EPOCH = np.datetime64("2000-01-01", "us")


@dataclass(frozen=True)
class Histories:
    """The activity, and the names that its codes stand for."""

    activity: Activity
    authors: list[str]
    forums: list[str]


def factor_means(conn: psycopg.Connection, item_means: np.ndarray) -> np.ndarray:
    """Scores are linear, so the factor scores of mean item scores are the mean factor scores."""
    statement = "SELECT weights::real[], intercept FROM extremism_derived.active_factors ORDER BY position"
    weights, intercepts = zip(*conn.execute(statement, binary=True), strict=True)
    # Unlike @, einsum widens the means to float64 a piece at a time.
    return np.einsum("ci,fi->cf", item_means, np.array(weights)) + intercepts


def current_items(conn: psycopg.Connection) -> dict[str, int]:
    """Each current item's column among the item scores."""
    statement = (
        "SELECT item_id, position - 1 FROM extremism_data.items WHERE current AND embedding IS NOT NULL"
    )
    return dict(conn.execute(f"{statement} ORDER BY position").fetchall())


def read(conn: psycopg.Connection, authors: list[str] | None = None) -> Histories:
    """Every dated post with an author, or with one of `authors`.

    Authors are numbered by their first post, not by pseudonym, so that a seed picks the same people
    in any study of the same files.
    """
    found = conn.execute("SELECT DISTINCT forum FROM extremism_data.posts WHERE forum IS NOT NULL")
    forums = sorted(forum for (forum,) in found)
    params = {"forum_codes": Jsonb({forum: code for code, forum in enumerate(forums)}), "authors": authors}
    rows = conn.execute(query("activity"), params, binary=True).fetchall()
    if not rows:
        raise ExtremismError(
            "None of these posts has both an author and a date, so nobody can be followed over time. "
            "Load posts with both; `ingest --column` names the columns."
        )
    records = np.frombuffer(b"".join(packed for _, packed in rows), RECORD)
    lengths = np.array([len(packed) // RECORD.itemsize for _, packed in rows])
    starts = np.cumsum(lengths) - lengths
    post_id, time = records["post_id"].astype(np.int64), records["time"].astype(np.int64)
    by_debut = np.lexsort([np.minimum.reduceat(post_id, starts), np.minimum.reduceat(time, starts)])
    # Sorting each author's few posts is quicker than one sort of them all.
    order = np.concatenate(
        [
            start + np.lexsort([post_id[start:stop], time[start:stop]])
            for start, stop in zip(starts[by_debut], (starts + lengths)[by_debut], strict=True)
        ]
    )
    activity = Activity(
        post_id=post_id[order],
        author=np.repeat(np.arange(len(rows)), lengths[by_debut]),
        forum=records["forum"].astype(np.int32)[order],
        time=EPOCH + time[order].astype("timedelta64[us]"),
        words=records["words"].astype(np.int32)[order],
        scorable=records["scorable"][order],
    )
    return Histories(activity, [rows[row][0] for row in by_debut], forums)


def unscored(conn: psycopg.Connection, post_ids: np.ndarray) -> list[int]:
    return [post_id for (post_id,) in conn.execute(query("unscored_posts"), {"posts": _literal(post_ids)})]


def cell_means(
    conn: psycopg.Connection, cells: Cells, of: Literal["scores", "embeddings"] = "scores"
) -> np.ndarray | None:
    """Each cell's mean item scores, or mean embedding. None unless every post is embedded."""
    # In order of id, the server reads each page of scores once.
    order = np.argsort(cells.post_id)
    params = {"posts": _literal(cells.post_id[order]), "cells": _literal(cells.cell[order])}
    means, posts = np.empty((0, 0), np.float32), 0
    with conn.cursor(binary=True) as cursor:
        stream = cursor.stream(query(f"cell_{of}"), params, size=2000)
        while batch := list(itertools.islice(stream, 2000)):
            cell, counts, vectors = zip(*batch, strict=True)
            values = _unpack_vectors(vectors)
            if not posts:
                means = np.empty((len(cells.posts), values.shape[1]), np.float32)
            means[list(cell)] = values
            posts += sum(counts)
    return means if posts == len(cells.post_id) else None


def _unpack_vectors(sent: Sequence[bytes]) -> np.ndarray:
    """Results of vector_send as a matrix. Each has a 4-byte header, which reads as one more column."""
    return np.frombuffer(b"".join(sent), ">f4").reshape(len(sent), -1)[:, 1:]


def _literal(numbers: np.ndarray) -> str:
    """An array as Postgres text, which is far quicker than letting the driver adapt each element."""
    return "{" + str(numbers.tolist())[1:-1] + "}"
