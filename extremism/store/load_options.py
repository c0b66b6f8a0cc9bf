"""The options of `ingest`, checked and put in the form that the readers take."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, date, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from extremism.errors import ExtremismError
from extremism.sources.columns import Chooser
from extremism.sources.records import RecordReader
from extremism.sources.selection import Selection, read_names
from extremism.sources.times import DATE_ORDERS
from extremism.sources.values import author_name, forum_name, label
from extremism.store.filters import listed, moment
from extremism.text.filters import MIN_WORDS, Filter, language_codes


@dataclass(frozen=True, kw_only=True)
class Options:
    corpus: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    forum: str | None = None
    keep: str | Iterable[str] = ()
    keep_names: bool | None = None
    keep_quotes: bool | None = None
    only_forum: str | Iterable[str] = ()
    only_authors: str | os.PathLike[str] | Iterable[str] | None = None
    since: str | date | None = None
    until: str | date | None = None
    min_words: int = MIN_WORDS
    language: str | Iterable[str] = "en"
    sample: float | None = None
    sample_by: str = "post"
    seed: int = 0
    date_order: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    replace: bool = False
    dry_run: bool = False

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        """An option that is None is left at its default."""
        names = [option.name for option in fields(cls)]
        if unknown := given.keys() - set(names):
            raise ExtremismError(f"ingest has no option {min(unknown)}. It takes {', '.join(names)}.")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ExtremismError("--date-order is either dmy or mdy.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ExtremismError(f"Unknown encoding {self.encoding!r}. Give a name such as cp1251.") from None

    def chooser(self) -> Chooser:
        return Chooser(self.columns, listed(self.keep))

    def filter(self) -> Filter:
        return Filter(self.min_words, language_codes(",".join(listed(self.language))))

    def reader(self) -> RecordReader:
        # A forum's own name may hold a comma, so the whole counts as well as its parts.
        given = [part for names in listed(self.only_forum) for part in (names, *names.split(","))]
        forums = frozenset(name.lower() for name in map(forum_name, given) if name)
        since, until = moment(self.since, "--since"), moment(self.until, "--until")
        selection = Selection(
            forums or None, self._authors(), since, until, self.sample, self.sample_by, self.seed
        )
        return RecordReader(
            selection, label(self.corpus), forum_name(self.forum), self.date_order, self._zone()
        )

    def _authors(self) -> frozenset[str] | None:
        if self.only_authors is None:
            return None
        if isinstance(self.only_authors, str | os.PathLike):
            names: Iterable[str | None] = read_names(Path(self.only_authors).expanduser())
        else:
            names = (author_name(str(name)) for name in self.only_authors)
        return frozenset(name.lower() for name in names if name)

    def _zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ExtremismError(
                f"Unknown time zone {self.timezone!r}. Give a name such as Europe/Rome."
            ) from None
