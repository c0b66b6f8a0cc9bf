"""What is known about each member of a cohort at each horizon, from posts strictly before the cutoff."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from extremism.stats.activity import DAY, Activity, add_months
from extremism.stats.cohort import Cells, Cohort, group_posts, member_posts
from extremism.stats.resampling import ratio

ACTIVITY_TERMS = ["log posts", "log mean words", "log days since first post", "log days since last post"]
MAX_FORUMS = 100
# A rarer forum predicts nothing, and its coefficient would describe a person.
MIN_FORUM_MEMBERS = 5


@dataclass(frozen=True)
class Features:
    """A row per member, NaN for one with no post before the cutoff, and a column per term."""

    months_before: int
    terms: list[str]
    values: np.ndarray


class History:
    """A cohort's posts before joining. Each method yields the horizons from the earliest to 0."""

    def __init__(self, activity: Activity, cohort: Cohort, months: int, window: int | None = None) -> None:
        """`window` ignores posts more than that many months before joining."""
        self.cohort, self.horizons = cohort, range(months, -1, -1)
        rows, self.member, month = member_posts(activity, cohort, None if window is None else -window, -1)
        self.posts = activity.where(rows)
        # Horizon h sees the months before -h, so the posts that every horizon sees share one month.
        self.month = np.maximum(month, -months - 1)
        scorable = self.posts.scorable
        self.cells: Cells = group_posts(
            self.posts.post_id[scorable], self.member[scorable], self.month[scorable]
        )

    def scores(self, means: np.ndarray, terms: list[str]) -> Iterator[Features]:
        """Mean scores, given the mean of each of `cells`."""
        cells, members = self.cells, len(self.cohort.case)
        totals, posts = np.zeros((members, len(terms))), np.zeros((members, 1))
        for horizon in self.horizons:
            new = cells.month == -horizon - 1
            totals[cells.member[new]] += means[new] * cells.posts[new, None]
            posts[cells.member[new]] += cells.posts[new, None]
            yield Features(horizon, terms, ratio(totals, posts))

    def activity(self) -> Iterator[Features]:
        """Volume, length, tenure and recency, counting posts too short to score."""
        members = len(self.cohort.case)
        first = np.searchsorted(self.member, np.arange(members))
        for horizon in self.horizons:
            seen = self.month < -horizon
            posts = np.bincount(self.member[seen], minlength=members)
            words = np.bincount(self.member[seen], self.posts.words[seen], minlength=members)
            cutoff = add_months(self.cohort.joined, -horizon)
            days = [(cutoff - self.posts.time[row]) / DAY for row in (first, first + posts - 1)]
            values = np.column_stack([posts, ratio(words, posts), *days])
            yield Features(horizon, ACTIVITY_TERMS, np.log1p(np.where(posts[:, None] > 0, values, np.nan)))

    def forums(self, names: list[str]) -> Iterator[Features]:
        """The square root of each member's share of posts in each of the cohort's commonest forums."""
        members = len(self.cohort.case)
        counts = csc_array((members, len(names) + 1))
        for horizon in self.horizons:
            new = self.month == -horizon - 1
            # Column 0 holds the posts with no forum.
            places = self.member[new], self.posts.forum[new] + 1
            counts = counts + csc_array((np.ones(new.sum()), places), shape=counts.shape)
            reach = np.diff(counts.indptr)[1:]
            common = np.argsort(-reach, kind="stable")[:MAX_FORUMS]
            common = common[reach[common] >= MIN_FORUM_MEMBERS]
            shares = ratio(counts[:, common + 1].toarray(), counts.sum(axis=1)[:, None])
            yield Features(horizon, [names[forum] for forum in common], np.sqrt(shares))
