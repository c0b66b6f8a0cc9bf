"""Nearest items, top posts, and the evidence behind a score. Each method calls the SQL function for the job."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Unpack

import psycopg

from extremism.errors import ExtremismError
from extremism.store import search_index, settings
from extremism.store.filters import Filters, Options, moment
from extremism.store.queries import frame
from extremism.study.scoring import Scoring

if TYPE_CHECKING:
    import pandas as pd

FILTERS = "%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s"
LONGEST_TEXT = 20_000  # words
# Scoring this many posts exactly costs a search less than indexing them first.
TOLERATED_BACKLOG = 2000


class Lookups(Scoring):
    def nearest(
        self,
        text: str | None = None,
        *,
        post: int | None = None,
        chunk: int | None = None,
        k: int = 10,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """The k items nearest to a text, to a post or one chunk of it, or to the posts that match the filters."""
        if [text is not None, post is not None, _any(filters)].count(True) != 1:
            raise ExtremismError("Give exactly one of: a text, --post, or filters such as --forum.")
        if chunk is not None and post is None:
            raise ExtremismError("--chunk goes with --post.")
        with self._connect() as conn:
            return _call(
                conn,
                f"nearest_items(%(post)s, %(chunk)s, %(vector)s, %(k)s, {FILTERS})",
                **Filters.of(conn, **filters).params(),
                vector=None if text is None else self._vector(conn, text),
                post=post,
                chunk=chunk,
                k=k,
            )

    def score(self, text: str) -> pd.DataFrame:
        """A text's factor scores, as a post with that text would get them. Nothing is stored."""
        with self._connect() as conn:
            return _call(conn, "score_vector(%(vector)s)", vector=self._vector(conn, text))

    def vector(self, text: str) -> str:
        """A text's vector as SQL takes it, for top_posts, nearest_items and score_vector."""
        with self._connect() as conn:
            return self._vector(conn, text)

    def search(
        self,
        *,
        item: str | None = None,
        scale: str | None = None,
        factor: str | None = None,
        text: str | None = None,
        like: int | None = None,
        k: int = 10,
        exact: bool = False,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """The top k posts for an item, a scale, a factor or a text, or those most `like` a post.

        In a large study `text` and `like` use an index, which may miss a post. `exact` compares them all.
        """
        if [item, scale, factor, text, like].count(None) != 4:
            raise ExtremismError("Give exactly one of --item, --scale, --factor, --text and --like.")
        with self._connect() as conn:
            chosen = Filters.of(conn, **filters)
            if not exact and (text is not None or like is not None):
                search_index.update(conn, TOLERATED_BACKLOG)
            return _call(
                conn,
                f"top_posts(%(item)s, %(scale)s, %(factor)s, %(like)s, %(vector)s, %(k)s, {FILTERS}, %(exact)s)",
                **chosen.params(),
                vector=None if text is None else self._vector(conn, text),
                item=item,
                scale=scale,
                factor=factor,
                like=like,
                k=k,
                exact=exact,
            )

    def explain(
        self,
        post: int | None = None,
        *,
        factor: str | None = None,
        by: str | None = None,
        k: int = 3,
        month: str | None = None,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """Per factor, the k largest contributions to a score and the rest, which together add up to it.

        A post's score splits `by` "chunk", "item" or "both". The mean of the posts that match the filters,
        or `month` (such as "2020-03"), splits `by` "post" or "item".
        """
        if month is not None:
            start = moment(month, "--month")
            if not start or not re.fullmatch(r"\d{4}-\d\d(-01( 00:00:00)?)?", str(month)):
                raise ExtremismError(f"--month: {month!r} is not a month. Write it like 2020-03.")
            if filters.get("since") or filters.get("until"):
                raise ExtremismError("Give either --month, or --since and --until.")
            filters |= {"since": start, "until": (start + timedelta(days=31)).replace(day=1)}
        if (post is not None) == _any(filters):
            raise ExtremismError("Give either a post_id, or filters such as --author, --forum or --month.")
        with self._connect() as conn:
            if post is not None:
                function, by = "explain_post(%(post)s, %(factor)s, %(k)s, %(by)s)", by or "both"
            else:
                function, by = f"explain_mean(%(factor)s, %(k)s, %(by)s, {FILTERS})", by or "post"
            chosen = Filters.of(conn, **filters)
            table = _call(conn, function, **chosen.params(), post=post, factor=factor, k=k, by=by)
        unused = {
            "chunk": ["item_id", "item"],
            "post": ["item_id"],
            "item": ["chunk", "post_id", "post_score"],
        }
        return table.drop(columns=unused.get(by, []), errors="ignore")

    def _after_embedding(self, conn: psycopg.Connection) -> None:
        super()._after_embedding(conn)
        search_index.update(conn)

    def _vector(self, conn: psycopg.Connection, text: str) -> str:
        """The mean of the chunks' vectors, with the text cleaned and the vectors rounded as a post's are."""
        from extremism.text import chunks, clean

        if not isinstance(text, str):
            raise ExtremismError(f"Give one text as a string, not a {type(text).__name__}.")
        recorded = settings.read(conn)
        words = clean(
            text, keep_quotes=recorded.get("keep_quotes", False), mask_mentions=not recorded.get("keep_names")
        )
        if not (pieces := chunks(words)):
            raise ExtremismError(
                "The text is empty. Lines that start with > are quotations, and do not count."
            )
        if len(words.split()) > LONGEST_TEXT:
            raise ExtremismError(f"The text is over {LONGEST_TEXT:,} words. Load it with `extremism ingest`.")
        vectors = self._encoder(conn).encode(pieces)
        return str(vectors.astype("float16").astype(float).mean(axis=0).tolist())


def _any(filters: Options) -> bool:
    return any(given is not None for given in filters.values())


def _call(conn: psycopg.Connection, function: str, **params: Any) -> pd.DataFrame:
    # As text, a value takes the type of the function's argument, whichever kind of integer it is in Python.
    for name in {"post", "like", "chunk", "k"} & params.keys():
        params[name] = None if params[name] is None else str(params[name])
    try:
        return frame(conn, f"SELECT * FROM {function}", params)
    except psycopg.DataError as error:
        raise ExtremismError(f"Check the arguments: {error.diag.message_primary or error}.") from None
