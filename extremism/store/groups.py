"""The two groups of a comparison: which posts each holds, and their scores per author and forum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import psycopg

from extremism.errors import ExtremismError
from extremism.store.filters import POSTS, Filters
from extremism.store.histories import unpack_vectors
from extremism.store.queries import query, value


@dataclass(frozen=True)
class GroupCells:
    """A row per author and forum with a counted post. Either name may be None."""

    author: np.ndarray
    forum: np.ndarray
    posts: np.ndarray
    means: np.ndarray
    variances: np.ndarray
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
    statement = value(conn, "SELECT extremism_derived.per_factor(%s)", [query("compare_cells")])
    factors = conn.execute(
        "SELECT weights::text, intercept FROM extremism_derived.active_factors ORDER BY position"
    )
    weights, intercepts = map(list, zip(*factors, strict=True))
    params = filters.params() | {"weights": weights, "intercepts": intercepts}
    eligible = value(conn, f"SELECT count(*) FROM {POSTS} WHERE exclusion IS NULL", params)
    if not (rows := conn.execute(statement, params, binary=True).fetchall()):
        advice = "Run `extremism embed` first." if eligible else "Check the name and the filters."
        raise ExtremismError(
            f"The group {name!r} has {eligible:,} posts to score, and none is scored. {advice}"
        )
    # In order of first post, so that the same data always has the same fingerprint.
    author, forum, posts, _, vectors = zip(*sorted(rows, key=lambda row: row[3]), strict=True)
    means, variances = np.hsplit(unpack_vectors(vectors).astype(float), 2)
    names = np.array(author, dtype=object), np.array(forum, dtype=object)
    return GroupCells(*names, np.array(posts), means, variances, eligible)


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
