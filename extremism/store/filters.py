"""Choosing posts by corpus, forum, author and date: one way, for every command."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypedDict

import psycopg

from extremism.errors import ExtremismError
from extremism.store.pseudonyms import Pseudonyms
from extremism.store.queries import value

Names = str | Iterable[str] | None
Moment = str | date | None

# Stands where a table would, with the columns of extremism_data.posts. Its parameters are `Filters.params()`.
POSTS = "extremism_derived.filtered_posts(%(corpus)s, %(forum)s, %(author)s, %(since)s, %(until)s)"


class Options(TypedDict, total=False):
    """The filters as a user gives them: one name or several, and dates or their text."""

    corpus: Names
    forum: Names
    author: Names
    since: Moment
    until: Moment


@dataclass(frozen=True)
class Filters:
    """Names as they are stored. `since` is inclusive and `until` exclusive. None keeps every post."""

    corpus: list[str] | None = None
    forum: list[str] | None = None
    author: list[str] | None = None
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(
        cls,
        conn: psycopg.Connection,
        *,
        corpus: Names = None,
        forum: Names = None,
        author: Names = None,
        since: Moment = None,
        until: Moment = None,
    ) -> "Filters":
        """Look up what a user gave. A name that no post has is refused, since a typo would change the result."""
        start, end = moment(since, "--since"), moment(until, "--until")
        if start and end and start >= end:
            raise ExtremismError("--since must be earlier than --until.")
        return cls(
            _stored(conn, "corpus", corpus, _corpus),
            _stored(conn, "forum", forum, _forum),
            _stored(conn, "author", author, _author),
            start,
            end,
        )

    def params(self) -> dict[str, Any]:
        return dict(vars(self))


def moment(given: Moment, option: str) -> datetime | None:
    """A date or a time, in UTC unless it names a zone. A year or a month stands for its first day."""
    if given is None:
        return None
    from extremism.sources.times import TimeReader

    if re.fullmatch(r"\d{4}(-\d\d)?", str(given)):
        given = f"{given}-01-01"[:10]
    try:
        # 03/04/2020 reads differently in the two orders, and is refused.
        (found,) = {TimeReader(order).read(given) for order in ("dmy", "mdy")}
    except (ValueError, OverflowError):
        found = None
    if found is None:
        raise ExtremismError(f"{option}: {given!r} is not a clear date. Write it like 2020-03-31.")
    return found


def _stored(
    conn: psycopg.Connection, field: str, given: Names, find: Callable[[psycopg.Connection, str], list[str]]
) -> list[str] | None:
    stored = []
    for name in [given] if isinstance(given, str) else [] if given is None else given:
        if not (found := find(conn, str(name))):
            raise ExtremismError(
                f"No post in this study has the {field} {name!r}. "
                f'To list them: extremism sql "SELECT DISTINCT {field} FROM posts"'
            )
        stored += found
    return stored or None


def _corpus(conn: psycopg.Connection, name: str) -> list[str]:
    # With a LIMIT in place of DISTINCT, the usual case of an exact name does not read every post.
    exact = "SELECT ARRAY(SELECT corpus FROM extremism_data.posts WHERE corpus = %s LIMIT 1)"
    any_case = (
        "SELECT ARRAY(SELECT DISTINCT corpus FROM extremism_data.posts WHERE lower(corpus) = lower(%s))"
    )
    return value(conn, exact, [name]) or value(conn, any_case, [name])


def _forum(conn: psycopg.Connection, name: str) -> list[str]:
    from extremism.sources.values import forum_name

    return value(conn, "SELECT extremism_derived.forums_named(%s)", [[forum_name(name)]])


def _author(conn: psycopg.Connection, name: str) -> list[str]:
    from extremism.sources.values import author_name

    stored = Pseudonyms.of(conn).stored(author_name(name) or name)
    exact = "SELECT ARRAY(SELECT author FROM extremism_data.posts WHERE author = %s LIMIT 1)"
    any_case = (
        "SELECT ARRAY(SELECT DISTINCT author FROM extremism_data.posts WHERE lower(author) = lower(%s))"
    )
    return value(conn, exact, [stored]) or value(conn, any_case, [stored])
