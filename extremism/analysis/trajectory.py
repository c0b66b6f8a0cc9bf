"""trajectory: a cohort's scores around joining, or one author's timeline."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import psycopg

from extremism.analysis import joining
from extremism.analysis.outcome import Outcome, fingerprint
from extremism.errors import ExtremismError
from extremism.stats.activity import months_since
from extremism.stats.cohort import group_posts, member_posts
from extremism.stats.trajectory import MIN_AUTHORS, trajectory
from extremism.store import histories
from extremism.store.filters import Filters
from extremism.store.queries import frame, query

MEAN = "Mean of factors"
# The months at which a timeline's phases start, other than the first.
PHASE_STARTS = (-6, 0, 3, 6)
TOP_CHUNKS = 3


def run(
    conn: psycopg.Connection,
    factors: list[str],
    design: joining.Design,
    *,
    months: int,
    span: float,
    without_target: bool,
) -> Outcome:
    found, targets = joining.read(conn, design)
    activity = found.activity
    cohort = joining.choose(activity, targets, design, MIN_AUTHORS, random_dates=True)
    rows, member, month = member_posts(activity, cohort, -months, months)
    keep, forum = activity.scorable[rows], activity.forum[rows]
    notes = [joining.funnel(cohort, design)]
    if without_target:
        keep &= ~np.isin(forum, targets) & (forum != cohort.forum[member])
        notes.append("Posts in a target, and controls' posts in the forum that they entered, are left out.")
    else:
        notes.append("Posts in the target count, and its topic alone moves the scores. Try --without-target.")
    if not keep.any():
        raise ExtremismError(f"No scorable post is left within {months} months of joining. {notes[0]}")
    cells = group_posts(activity.post_id[rows[keep]], member[keep], month[keep])
    means = histories.factor_means(conn, joining.cell_means(conn, cells))
    means, names = np.column_stack([means, means.mean(axis=1)]), [*factors, MEAN]
    result = trajectory(
        cohort, cells, means, months=months, span=span, split=not design.paper, seed=design.seed
    )

    curves = [
        pd.DataFrame(
            {"factor": name, "cohort": group, "month": result.months}
            | {
                field: values[:, index] if values.ndim > 1 else values
                for field, values in vars(curve).items()
            }
        )
        for index, name in enumerate(names)
        for group, curve in (("joiners", result.joiners), ("controls", result.controls))
    ]
    change = result.change
    counts = (
        f"{change.joiners:,} joiners and {change.controls:,} controls have posts on both sides of joining"
    )
    if np.isnan(change.difference[-1]):
        notes.append(f"Only {counts}, too few for a before-and-after difference.")
    else:
        notes.append(
            f"{counts}. On the mean of the factors, joiners' change minus controls' is {change.difference[-1]:+.3f} "
            f"(95% interval {change.ci_low[-1]:+.3f} to {change.ci_high[-1]:+.3f}). --show change gives each factor."
        )
    return Outcome(
        ", ".join(design.target),
        asdict(design) | {"months": months, "span": span, "without_target": without_target},
        fingerprint(
            [cohort.joined, cohort.case, cells.member, cells.month, cells.posts, means.astype(np.float32)]
        ),
        notes,
        {"curves": pd.concat(curves), "change": pd.DataFrame({"factor": names} | asdict(change))},
    )


def timeline(
    conn: psycopg.Connection,
    factors: list[str],
    design: joining.Design,
    *,
    author: str,
    months: int,
    without_target: bool,
) -> pd.DataFrame:
    """One author's phases around joining, each with its highest-scoring chunks on the mean of `factors`."""
    found, targets = joining.read(conn, design, Filters.of(conn, author=author).author)
    posts = found.activity
    inside = np.isin(posts.forum, targets)
    if not inside.any():
        raise ExtremismError(
            f"That author has no dated post in {', '.join(design.target)}, so no joining date."
        )
    month = months_since(posts.time[inside].min(keepdims=True), posts.time)
    keep = posts.scorable & (np.abs(month) <= months) & ~(inside & without_target)
    joining.require_scores(conn, posts.post_id[keep])
    starts = np.array([-months, *(start for start in PHASE_STARTS if -months < start <= months)])
    params = {
        "factors": factors,
        "posts": posts.post_id[keep].tolist(),
        "phases": (np.searchsorted(starts, month[keep], "right") - 1).tolist(),
        "chunks": TOP_CHUNKS,
    }
    table = frame(conn, query("author_phases"), params)
    phase = table.pop("phase").to_numpy(int)
    table.insert(0, "first_month", starts[phase])
    table.insert(1, "last_month", np.append(starts[1:] - 1, months)[phase])
    return table
