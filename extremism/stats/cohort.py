"""Who joined a community, and whom to compare them with. Scores play no part in the choice."""

from dataclasses import dataclass

import numpy as np

from extremism.stats.activity import (
    DAY,
    Activity,
    add_months,
    expand_ranges,
    month_of,
    months_since,
    range_sums,
)

# How far a control's earlier activity may be from its case's: a factor of 3 in the number of posts,
# and a factor of 1.5 in their mean age.
CALIPERS = np.log([3, 1.5])
PAPER_HISTORY_MONTHS = 12
PAPER_ACTIVE_MONTHS = 10


@dataclass(frozen=True)
class Funnel:
    """What became of the authors who posted in a target forum."""

    joiners: int
    not_active: int = 0
    too_little_history: int = 0
    not_sampled: int = 0
    unmatched: int = 0


@dataclass(frozen=True)
class Cohort:
    """A row per member. A control's `joined` is their first post in `forum`, which is not a target."""

    author: np.ndarray
    joined: np.ndarray
    forum: np.ndarray
    case: np.ndarray
    matched_set: np.ndarray
    weight: np.ndarray  # A matched case weighs 1, and so do its controls together.
    funnel: Funnel

    @property
    def cases(self) -> int:
        return int(self.case.sum())

    @property
    def controls(self) -> int:
        return len(self.case) - self.cases


@dataclass(frozen=True)
class Cells:
    """The posts whose scores an analysis needs, grouped by member and month."""

    post_id: np.ndarray
    cell: np.ndarray  # for each post, its row in the arrays below
    member: np.ndarray
    month: np.ndarray
    posts: np.ndarray


def matched_cohort(
    activity: Activity,
    targets: np.ndarray,
    *,
    lead_months: int,
    min_posts: int = 1,
    controls: int = 3,
    match_months: int = 0,
    max_cases: int | None = None,
    seed: int = 0,
) -> Cohort:
    """Match each joiner with up to `controls` authors who entered another forum in the same month.

    Every member has `min_posts` scorable posts more than `lead_months` before their date. Matching
    looks at those posts alone, so nothing after the earliest cutoff picks the controls.
    """
    rng = np.random.default_rng(seed)
    joins, entries = _first_posts(activity, targets)
    rows = np.concatenate([joins, entries])
    cutoff = add_months(activity.time[rows], -lead_months)
    start, stop = activity.rows_before(activity.author[rows], cutoff)
    posts = range_sums(activity.scorable, start, stop)
    days = range_sums(activity.scorable * _days(activity.time), start, stop)
    enough = posts >= min_posts
    rows, posts = rows[enough], posts[enough]
    age = _days(activity.time[rows]) - days[enough] / posts
    # A month is added so that ages of a few hours and a few days do not count as far apart.
    traits = np.log(np.column_stack([posts, age + 30])) / CALIPERS

    eligible = int(enough[: len(joins)].sum())
    order = rng.permutation(eligible)
    matches = _match(
        order,
        eligible + rng.permutation(len(rows) - eligible),
        activity.author[rows],
        month_of(activity.time[rows]),
        traits,
        (controls, match_months),
    )
    sets = [members for members in matches if len(members) > 1]
    sampled = sets[:max_cases]
    funnel = Funnel(
        joiners=len(joins),
        too_little_history=len(joins) - eligible,
        unmatched=eligible - len(sets),
        not_sampled=len(sets) - len(sampled),
    )
    chosen = np.array([member for members in sampled for member in members], dtype=int)
    sizes = np.array([len(members) for members in sampled], dtype=int)
    matched_set, case, rows = np.repeat(np.arange(len(sizes)), sizes), chosen < eligible, rows[chosen]
    weight = np.where(case, 1, 1 / (sizes[matched_set] - 1))
    return Cohort(
        activity.author[rows], activity.time[rows], activity.forum[rows], case, matched_set, weight, funnel
    )


def paper_cohort(
    activity: Activity,
    targets: np.ndarray,
    *,
    random_dates: bool,
    min_posts: int = 1,
    controls: int = 3,
    max_cases: int | None = None,
    seed: int = 0,
) -> Cohort:
    """The paper's cohort: joiners active in 10 of 12 consecutive months, and unmatched controls.

    A control's date is their entry into a random forum or, with `random_dates`, a random time between
    their first and last post. Every member has `min_posts` scorable posts in the 12 months before.
    """
    rng = np.random.default_rng(seed)
    joins, entries = _first_posts(activity, targets)
    active = joins[np.isin(activity.author[joins], _sustained_authors(activity, targets))]
    rows = np.concatenate([active, rng.permutation(entries)])
    author, joined, forum = activity.author[rows], activity.time[rows], activity.forum[rows]
    case = np.arange(len(rows)) < len(active)
    if random_dates:
        first = activity.time[np.searchsorted(activity.author, author)]
        last = activity.time[np.searchsorted(activity.author, author, "right") - 1]
        fraction = rng.random(activity.author.max(initial=0) + 1)[author]
        joined, forum = np.where(case, joined, first + (last - first) * fraction), np.where(case, forum, -2)
    history = activity.rows_between(author, add_months(joined, -PAPER_HISTORY_MONTHS), joined)
    enough = np.flatnonzero(range_sums(activity.scorable, *history) >= min_posts)
    enough = enough[np.unique(author[enough], return_index=True)[1]]
    eligible = rng.permutation(enough[case[enough]])
    cases = eligible[:max_cases]
    chosen = np.concatenate([cases, rng.permutation(enough[~case[enough]])[: controls * len(cases)]])
    chosen = chosen[np.argsort(author[chosen])]
    funnel = Funnel(
        joiners=len(joins),
        not_active=len(joins) - len(active),
        too_little_history=len(active) - len(eligible),
        not_sampled=len(eligible) - len(cases),
    )
    alone = np.arange(len(chosen))
    return Cohort(
        author[chosen], joined[chosen], forum[chosen], case[chosen], alone, np.ones(len(chosen)), funnel
    )


def member_posts(
    activity: Activity, cohort: Cohort, first_month: int | None, last_month: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The activity row, member and month of each post in a span of months around each member's date."""
    since = None if first_month is None else add_months(cohort.joined, first_month)
    until = add_months(cohort.joined, last_month + 1)
    rows, member = expand_ranges(*activity.rows_between(cohort.author, since, until))
    return rows, member, months_since(cohort.joined[member], activity.time[rows])


def group_posts(post_id: np.ndarray, member: np.ndarray, month: np.ndarray) -> Cells:
    """Group posts that are already ordered by member and month."""
    opens = (np.diff(member, prepend=-1) != 0) | (np.diff(month, prepend=0) != 0)
    cell = np.cumsum(opens) - 1
    return Cells(post_id, cell, member[opens], month[opens], np.bincount(cell))


def _days(time: np.ndarray) -> np.ndarray:
    return (time - np.datetime64(0, "us")) / DAY


def _first_posts(activity: Activity, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of joiners' first target posts, and of everyone else's first post in each forum."""
    inside = np.flatnonzero(np.isin(activity.forum, targets))
    joiners, first = np.unique(activity.author[inside], return_index=True)
    outside = np.flatnonzero(~np.isin(activity.author, joiners) & (activity.forum >= 0))
    pair = (
        activity.author[outside].astype(int) * (activity.forum.max(initial=0) + 1) + activity.forum[outside]
    )
    return inside[first], np.sort(outside[np.unique(pair, return_index=True)[1]])


def _sustained_authors(activity: Activity, targets: np.ndarray) -> np.ndarray:
    inside = np.isin(activity.forum, targets)
    author, month = np.unique([activity.author[inside], month_of(activity.time[inside])], axis=1)
    step = PAPER_ACTIVE_MONTHS - 1
    sustained = (author[step:] == author[:-step]) & (month[step:] - month[:-step] < 12)
    return author[step:][sustained]


def _match(
    cases: np.ndarray,
    candidates: np.ndarray,
    author: np.ndarray,
    month: np.ndarray,
    traits: np.ndarray,
    limits: tuple[int, int],
) -> list[list[int]]:
    """Greedy nearest neighbours within the calipers, each author used once. A set starts with its case.

    Cases choose in rounds, so that no case gets a second control while another could get its first.
    """
    controls, match_months = limits
    candidates = candidates[np.argsort(month[candidates], kind="stable")]
    lows = np.searchsorted(month[candidates], month[cases] - match_months)
    highs = np.searchsorted(month[candidates], month[cases] + match_months, "right")
    authors, (volume, age) = author[candidates], traits[candidates].T.astype(np.float32, order="C")
    taken = np.zeros(author.max(initial=0) + 1, dtype=np.float32)
    sets = [[case] for case in cases.tolist()]
    for size in range(1, controls + 1):
        for members, low, high in zip(sets, lows.tolist(), highs.tolist(), strict=True):
            if len(members) < size or low == high:
                continue
            case_volume, case_age = traits[members[0]].tolist()
            distance = np.maximum(abs(volume[low:high] - case_volume), abs(age[low:high] - case_age))
            distance += taken[authors[low:high]]
            nearest = int(distance.argmin())
            if distance[nearest] <= 1 + 1e-6:
                members.append(int(candidates[low + nearest]))
                taken[authors[low + nearest]] = np.inf
    return sets
