"""What forecast and trajectory share: choosing a cohort in a study, and reading its scores."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import psycopg

from extremism.errors import ExtremismError
from extremism.stats.activity import Activity
from extremism.stats.cohort import Cells, Cohort, matched_cohort, paper_cohort
from extremism.store import histories
from extremism.store.filters import Filters, Names, listed


class NotEmbedded(ExtremismError):
    def __init__(self, posts: list[int], needed: int) -> None:
        super().__init__(
            f"{len(posts):,} of the {needed:,} posts that this analysis needs are not embedded, and the rest "
            "could be a biased subset. Add --embed to embed just those, or run `extremism embed`."
        )
        self.posts = posts


@dataclass(frozen=True)
class Design:
    """The options that choose a cohort. Forum names are as stored."""

    target: list[str]
    exclude_forum: list[str]
    protocol: str
    min_history: int
    min_posts: int
    controls: int
    match_months: int
    max_cases: int | None
    seed: int

    @property
    def paper(self) -> bool:
        return self.protocol == "paper"


def forum_names(conn: psycopg.Connection, target: Names, exclude_forum: Names) -> tuple[list[str], list[str]]:
    targets, excluded = (
        sorted(set(Filters.of(conn, forum=listed(names) or None).forum or []))
        for names in (target, exclude_forum)
    )
    if not targets:
        raise ExtremismError("Name at least one target forum, with --target.")
    if both := set(targets) & set(excluded):
        raise ExtremismError(f"{', '.join(sorted(both))} cannot be both a target and excluded.")
    return targets, excluded


def read(
    conn: psycopg.Connection, design: Design, authors: list[str] | None = None
) -> tuple[histories.Histories, np.ndarray]:
    """The posts outside the excluded forums, and the targets' codes."""
    found = histories.read(conn, authors)
    targets, excluded = (
        np.flatnonzero(np.isin(found.forums, names)) for names in (design.target, design.exclude_forum)
    )
    if design.exclude_forum:
        found = replace(found, activity=found.activity.where(~np.isin(found.activity.forum, excluded)))
    return found, targets


def choose(
    activity: Activity, targets: np.ndarray, design: Design, least: int, random_dates: bool = False
) -> Cohort:
    """The cohort, or a message with the counts if it has fewer than `least` cases or controls."""
    size = {"min_posts": design.min_posts, "controls": design.controls, "seed": design.seed}
    if design.paper:
        cohort = paper_cohort(
            activity, targets, random_dates=random_dates, max_cases=design.max_cases, **size
        )
    else:
        matching = {"lead_months": design.min_history, "match_months": design.match_months}
        cohort = matched_cohort(activity, targets, max_cases=design.max_cases, **matching, **size)
    if min(cohort.cases, cohort.controls) < least:
        advice = "Load more authors' histories"
        if cohort.funnel.not_sampled:
            advice = "Raise --max-cases"
        elif not design.paper:
            advice += ", ask for fewer months of history, or widen --match-months"
        raise ExtremismError(
            f"Too few cases: at least {least} cases and {least} controls are needed. {funnel(cohort, design)} {advice}."
        )
    return cohort


def funnel(cohort: Cohort, design: Design) -> str:
    counts = cohort.funnel
    lead = f"more than {design.min_history} months before" if design.min_history else "before"
    when = "in the 12 months before" if design.paper else lead
    posts = "no scorable post" if design.min_posts == 1 else f"under {design.min_posts} scorable posts"
    dropped = [
        (counts.not_active, "not active there in 10 of 12 consecutive months"),
        (counts.too_little_history, f"with too little history ({posts} {when} joining)"),
        (counts.unmatched, "with no matching control"),
        (counts.not_sampled, "not sampled"),
    ]
    reasons = ", ".join(f"{count:,} {reason}" for count, reason in dropped if count) or "none"
    return (
        f"{counts.joiners:,} authors posted in {', '.join(design.target)}. Dropped: {reasons}. "
        f"That leaves {cohort.cases:,} cases and {cohort.controls:,} controls."
    )


def require_scores(conn: psycopg.Connection, post_ids: np.ndarray) -> None:
    if missing := histories.unscored(conn, post_ids):
        raise NotEmbedded(missing, len(post_ids))


def cell_means(
    conn: psycopg.Connection, cells: Cells, of: Literal["scores", "embeddings"] = "scores"
) -> np.ndarray:
    if (means := histories.cell_means(conn, cells, of)) is None:
        raise NotEmbedded(histories.unscored(conn, cells.post_id), len(cells.post_id))
    return means
