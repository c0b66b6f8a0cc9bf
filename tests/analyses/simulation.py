"""Seeded forums in which the truth is known."""

from dataclasses import dataclass

import numpy as np

from extremism.stats.activity import Activity

TARGET = np.array([0])
FORUMS = ["target", "other", "home1", "home2", "home3"]
MONTH = np.timedelta64(int(30.44 * 86400e6), "us")
START = np.datetime64("2015-01-01", "us")


@dataclass(frozen=True)
class World:
    activity: Activity
    scores: np.ndarray

    def means(self, cells):
        totals = np.zeros((len(cells.posts), self.scores.shape[1]))
        np.add.at(totals, cells.cell, self.scores[cells.post_id])
        return totals / cells.posts[:, None]


def simulate(seed, *, joiners=120, others=500, posts=40, factors=4, drift=0.0, jump=0.0, era=0.0):
    """Authors post from 24 months before entering a forum until 13 months after.

    On the first factor, joiners gain `drift` over the 12 months before entering and `jump` on entering.
    With `era`, everyone gains that much a year, and joiners tend to enter later than the others.
    """
    rng = np.random.default_rng(seed)
    authors = joiners + others
    author = np.repeat(np.arange(authors), posts)
    joiner = np.arange(authors) < joiners
    entry = 24 + 24 * np.where(joiner & (era != 0), rng.beta(4, 1.5, authors), rng.random(authors))
    month = rng.uniform(-24, 13, (authors, posts))
    month[:, 0] = 0
    month = np.sort(month).ravel()
    entered = (month == 0) | ((month > 0) & (rng.random(len(month)) < 0.7))
    forum = np.where(entered, ~joiner[author], 2 + rng.integers(3, size=authors)[author])
    scores = rng.normal(0, 0.3, (authors, factors))[author] + rng.normal(size=(len(month), factors))
    scores[:, 0] += joiner[author] * (drift * np.clip(month / 12 + 1, 0, 1) + jump * (month >= 0))
    scores[:, 0] += era * (entry[author] + month) / 12
    time = START + MONTH * (entry[author] + month)
    words = rng.integers(10, 80, len(month))
    return World(Activity(np.arange(len(month)), author, forum, time, words, words > 0), scores)
