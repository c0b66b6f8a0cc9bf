"""From a table's own columns to the fields of a post."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import lru_cache
from itertools import chain
from typing import Any

from extremism.sources.columns import Columns
from extremism.sources.selection import Selection
from extremism.sources.table import MAX_RECORD_BYTES, Rows, Table, Where
from extremism.sources.times import TimeReader, with_date_order
from extremism.sources.values import LONGEST_NAME, as_texts, author_name, forum_name, label
from extremism.text.filters import is_removed

DEFAULT_CORPUS = "default"
OTHER_FORUM = "other_forum"
COMMENT, SUBMISSION = "comment", "submission"

_TEXTUAL = ("id", "author", "corpus", "scope", "text", "title", "unused_title", "parent", "kind", "clock")
_NO_PARENT = (None, "", "0")
_KINDS = {"comment": COMMENT, "t1": COMMENT, "submission": SUBMISSION, "t3": SUBMISSION}


@dataclass(frozen=True)
class RecordReader:
    """Gives batches whose columns are id, author, forum, created_at, corpus, kind, scope, text, removed
    and `kept:NAME`. The text is not yet cleaned, and authors have their real names.
    """

    selection: Selection = field(default_factory=Selection)
    corpus: str | None = None
    forum: str | None = None
    date_order: str | None = None
    zone: tzinfo = UTC
    # Lets a list of authors hold pseudonyms as well as names.
    pseudonym: Callable[[str], str | None] = lambda name: None

    def read(self, table: Table, columns: Columns) -> Iterator[Rows]:
        names = list(dict.fromkeys(chain(*columns.values())))
        forum = columns.get("forum", ("",))[0]
        if table.read_where and self.selection.forums and forum in table.sample and "." not in forum:
            # Most of a dump's lines belong to a few thousand forums.
            holds = lru_cache(2**16)(lambda name: not forum_name(name) or self._is_wanted(forum_name(name)))
            # `u/name` is a way to write `u_name`, and a row with no forum takes that of --forum.
            words = [] if self.forum else [name.removeprefix("u_") for name in self.selection.forums]
            found = table.read_where(names, Where(forum, holds, OTHER_FORUM, frozenset(words)))
        else:
            found = table.read(names)
        batches = (self._fields(rows, columns) for rows in found)
        for rows, order in with_date_order(batches, self.date_order):
            rows.columns["created_at"], bad = TimeReader(order, self.zone).column(rows.columns["created_at"])
            rows.reject(bad)
            self.selection.by_time(rows)
            self.selection.by_chance(rows)
            yield rows

    def _is_wanted(self, forum: str | None) -> bool:
        return (forum or "").lower() in (self.selection.forums or ())

    def _fields(self, rows: Rows, columns: Columns) -> Rows:
        rows.columns = {name: _first_filled(rows, sources) for name, sources in columns.items()}
        # Forums come first: picking one out of a dump leaves little for the rest to do.
        _to_text(rows, "forum")
        _to_names(rows, "forum", lambda name: forum_name(name) or self.forum)
        if self.selection.forums:
            _select(rows, "forum", self._is_wanted, OTHER_FORUM)
        for name in _TEXTUAL:
            _to_text(rows, name)
        _to_names(rows, "author", author_name)
        if (authors := self.selection.authors) is not None:
            _select(
                rows,
                "author",
                lambda n: n.lower() in authors or self.pseudonym(n) in authors,
                "other_author",
            )
        _to_names(rows, "corpus", lambda name: self.corpus or label(name) or DEFAULT_CORPUS)
        rows.columns["id"] = list(map(label, rows.columns["id"]))
        _reject_long(rows, "id")
        _reject_long(rows, "text", MAX_RECORD_BYTES)
        # Telegram lists events, such as someone joining, among a chat's messages.
        if "scope" in columns and "service" in rows.columns["kind"]:
            rows.select([kind != "service" for kind in rows.columns["kind"]], "not_a_post")
        times = rows.columns.setdefault("created_at", [None] * len(rows))
        if "clock" in columns:
            pairs = zip(times, rows.columns["clock"], strict=True)
            rows.columns["created_at"] = [f"{day} {clock}" if day and clock else day for day, clock in pairs]
        _join_titles(rows)
        return rows


def _first_filled(rows: Rows, sources: tuple[str, ...]) -> Sequence[Any]:
    values = rows.columns[sources[0]]
    for source in sources[1:]:
        others = rows.columns[source]
        if values.count(None) == len(values):
            values = others
        elif others.count(None) < len(others):
            pairs = zip(values, others, strict=True)
            values = [other if value is None or value == "" else value for value, other in pairs]
    return values


def _to_text(rows: Rows, name: str) -> None:
    if name not in rows.columns:
        rows.columns[name] = [None] * len(rows)
        return
    rows.columns[name], bad = as_texts(rows.columns[name])
    if name not in ("parent", "kind"):
        rows.reject(dict.fromkeys(bad, f"the {name} is a list or an object"))


def _to_names(rows: Rows, name: str, tidy: Callable[[str | None], str | None]) -> None:
    tidied = {value: tidy(value) for value in set(rows.columns[name])}
    rows.columns[name] = list(map(tidied.get, rows.columns[name]))
    _reject_long(rows, name)


def _reject_long(rows: Rows, name: str, limit: int = LONGEST_NAME) -> None:
    values = rows.columns[name]
    if max(map(len, filter(None, values)), default=0) > limit:
        reason = f"the {name} is longer than {limit:,} characters"
        rows.reject({at: reason for at, value in enumerate(values) if value and len(value) > limit})


def _select(rows: Rows, name: str, is_wanted: Callable[[str], bool], reason: str) -> None:
    wanted = {value for value in set(rows.columns[name]) if value and is_wanted(value)}
    rows.select(list(map(wanted.__contains__, rows.columns[name])), reason)


def _join_titles(rows: Rows) -> None:
    """A submission's text is its title and its body, and it counts as removed if the body is."""
    columns = rows.columns
    bodies = [body or "" for body in columns["text"]]
    columns["removed"] = ["[" in body and is_removed(body) for body in bodies]
    hints = [columns.pop(name) for name in ("title", "unused_title", "parent", "kind")]
    del columns["clock"]
    kinds = [COMMENT] * len(rows)
    if any(hints[0]) or any(hints[1]) or any(hints[3]):
        for at, (title, unused, parent, stated) in enumerate(zip(*hints, strict=True)):
            # Kaggle's Reddit data sets give every comment the title "Comment".
            has_title = (title or unused or "").strip() not in ("", "Comment") and parent in _NO_PARENT
            kinds[at] = _KINDS.get((stated or "").lower(), SUBMISSION if has_title else COMMENT)
            if title and has_title and kinds[at] == SUBMISSION:
                bodies[at] = f"{title.strip()}\n\n{bodies[at].strip()}"
    columns["text"], columns["kind"] = bodies, kinds
