"""Who posted where and when, and calendar arithmetic on it. Times are UTC."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Activity:
    """A row per dated post with an author, including posts too short to score.

    Rows are sorted by author, then time. Authors and forums are codes counted from 0; a post with no
    forum has forum -1.
    """

    post_id: np.ndarray
    author: np.ndarray
    forum: np.ndarray
    time: np.ndarray  # datetime64[us]
    words: np.ndarray
    scorable: np.ndarray

    def where(self, keep: np.ndarray) -> "Activity":
        return Activity(*(getattr(self, field.name)[keep] for field in fields(self)))

    def rows_before(self, author: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each author and time, the start and stop of that author's rows strictly before the time."""
        start = self._bounds[author]
        low, high = start, self._bounds[author + 1]
        while (searching := low < high).any():
            middle = (low + high) // 2
            earlier = searching & (self.time.take(middle, mode="clip") < time)
            low, high = np.where(earlier, middle + 1, low), np.where(earlier, high, middle)
        return start, low

    def rows_between(
        self, author: np.ndarray, since: np.ndarray | None, until: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same from `since`, inclusive. None reaches back to the author's first post."""
        start, stop = self.rows_before(author, until)
        return (start if since is None else self.rows_before(author, since)[1]), stop

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(np.bincount(self.author))])


def range_sums(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The sum of values[start:stop] for each pair."""
    running = np.concatenate([[0], np.cumsum(values)])
    return running[stop] - running[start]


def expand_ranges(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every index in every range, and the number of the range that each belongs to."""
    lengths = stop - start
    owner = np.repeat(np.arange(len(start)), lengths)
    return np.arange(len(owner)) + (stop - np.cumsum(lengths))[owner], owner


def month_of(time: np.ndarray) -> np.ndarray:
    """Calendar months since January 1970."""
    return time.astype("datetime64[M]").astype(int)


def add_months(time: np.ndarray, months: np.ndarray | int) -> np.ndarray:
    """The same day and hour some months on, or the month's last day where it is shorter, as in SQL."""
    month, day = time.astype("datetime64[M]"), time.astype("datetime64[D]")
    target = month + np.asarray(months).astype("timedelta64[M]")
    last_day = (target + np.timedelta64(1, "M")).astype("datetime64[D]") - DAY
    return np.minimum(target + (day - month), last_day) + (time - day)


def months_since(origin: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Whole months from origin to time: 0 from the origin on, -1 in the month before it."""
    months = month_of(time) - month_of(origin)
    return months - (time < add_months(origin, months))
