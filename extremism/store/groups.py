"""The two groups of a comparison: which posts each holds, and their scores per author and forum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import psycopg

from extremism.errors import ExtremismError
from extremism.store.filters import Filters
from extremism.store.queries import query, value

UNKNOWN = 0


@dataclass(frozen=True)
class GroupCells:
    """A row per author and forum with a counted post. Each is a hash of the name, or UNKNOWN."""

    author: np.ndarray
    forum: np.ndarray
    posts: np.ndarray
    means: np.ndarray
    squares: np.ndarray  # per factor: the posts' squared deviations from the group's mean, summed
    eligible: int  # posts that passed the filters, embedded or not


def select(conn: psycopg.Connection, by: str, name: str, within: Filters) -> Filters:
    """Narrow the filters to the posts whose corpus, forum or forum attribute `by` is `name`."""
    field = "corpus" if by == "corpus" else "forum"
    given: dict[str, Any] = {field: name}
    names = getattr(Filters.of(conn, **given), field) if by == field else _forums_with(conn, by, name)
    allowed = getattr(within, field)
    narrowed: dict[str, Any] = {field: sorted(set(names) & set(allowed or names))}
    return replace(within, **narrowed)


def read(conn: psycopg.Connection, filters: Filters, name: str) -> GroupCells:
    records, eligible = _posts(conn, filters)
    if not len(records):
        advice = "Run `extremism embed` first." if eligible else "Check the name and the filters."
        raise ExtremismError(
            f"The group {name!r} has {eligible:,} posts to score, and none is scored. {advice}"
        )
    # In order of post, so that the same data always has the same sums and fingerprint.
    order = np.argsort(records["post_id"].astype(np.int64))
    # Authors' means have no sampling weights, so forums and loads that were sampled more densely are thinned.
    weights = records["weight"][order]
    order = order[np.random.default_rng(0).random(len(order)) < weights / weights.max()]
    (author, authors), (forum, forums) = (
        pd.factorize(records[field].astype(np.int64)[order]) for field in ("author", "forum")
    )
    cell, pairs = pd.factorize(author * len(forums) + forum)
    posts, means, squares = np.bincount(cell), [], []
    for column in records["scores"].T:
        scores = column.astype(float)[order]
        means.append(np.bincount(cell, scores) / posts)
        squares.append(scores.var() * len(scores))
    names = authors[pairs // len(forums)], forums[pairs % len(forums)]
    return GroupCells(*names, posts, np.column_stack(means), np.array(squares), eligible)


def _posts(conn: psycopg.Connection, filters: Filters) -> tuple[np.ndarray, int]:
    """A record per counted post, and the number of posts that passed the filters."""
    statement = value(conn, "SELECT extremism_derived.per_factor(%s)", [query("compare_posts")])
    factors = conn.execute(
        "SELECT weights::text, intercept FROM extremism_derived.active_factors ORDER BY position"
    )
    weights, intercepts = map(list, zip(*factors, strict=True))
    params = filters.params() | {"weights": weights, "intercepts": intercepts}
    packed, eligible = bytearray(), 0
    for count, block in conn.cursor(binary=True).stream(statement, params):
        packed += block or b""
        eligible += count
    keys = [(field, ">i8") for field in ("post_id", "author", "forum")]
    record = np.dtype([*keys, ("weight", ">f4"), ("header", "V4"), ("scores", ">f4", (len(weights),))])
    return np.frombuffer(packed, record), eligible


def _forums_with(conn: psycopg.Connection, attribute: str, wanted: str) -> list[str]:
    statement = (
        "SELECT value, array_agg(forum) FROM forum_attributes WHERE lower(name) = lower(%s) GROUP BY 1"
    )
    values = {text: forums for text, forums in conn.execute(statement, [attribute]) if text is not None}
    if not values:
        known = [name for (name,) in conn.execute("SELECT DISTINCT name FROM forum_attributes ORDER BY 1")]
        raise ExtremismError(
            f"Cannot compare by {attribute!r}. Choose from: {', '.join(['corpus', 'forum', *known])}. "
            "`extremism forums import` adds forum attributes."
        )
    if forums := [forum for text in values if text.lower() == wanted.lower() for forum in values[text]]:
        return forums
    raise ExtremismError(
        f"No forum has {attribute} = {wanted!r}. Its values include: {', '.join(sorted(values)[:20])}."
    )
