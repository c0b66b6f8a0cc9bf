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
        names = Pseudonyms.of(conn)
        return cls(
            _stored(conn, "corpus", corpus, str),
            _stored(conn, "forum", forum, names.stored_forum),
            _stored(conn, "author", author, names.stored),
            start,
            end,
        )

    def params(self) -> dict[str, Any]:
        return dict(vars(self))


def listed(names: Names) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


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
    conn: psycopg.Connection, field: str, given: Names, spell: Callable[[str], str]
) -> list[str] | None:
    if given is None:
        return None
    exact = f"SELECT ARRAY(SELECT {field} FROM extremism_data.posts WHERE {field} = %s LIMIT 1)"
    any_case = (
        f"SELECT ARRAY(SELECT DISTINCT {field} FROM extremism_data.posts WHERE lower({field}) = lower(%s))"
    )
    stored = []
    for name in listed(given):
        spelling = [spell(str(name))]
        if not (found := value(conn, exact, spelling) or value(conn, any_case, spelling)):
            raise ExtremismError(
                f"No post in this study has the {field} {name!r}. "
                f'To list them: extremism sql "SELECT DISTINCT {field} FROM posts"'
            )
        stored += found
    if not stored:
        raise ExtremismError(f"The list for `{field}` is empty. To keep every post, leave it out.")
    return stored
