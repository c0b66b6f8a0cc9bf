"""compare: two groups of posts, factor by factor."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import psycopg

from extremism.analysis.outcome import Outcome, fingerprint
from extremism.errors import ExtremismError
from extremism.stats.compare import MIN_CLUSTERS, Group, Moments, compare_clusters, compare_posts
from extremism.store import groups
from extremism.store.filters import Filters
from extremism.store.groups import UNKNOWN, GroupCells


def run(
    conn: psycopg.Connection,
    factors: list[str],
    by: str,
    names: Sequence[str],
    *,
    protocol: str,
    unit: str | None,
    within: Filters,
) -> Outcome:
    first, second = (groups.select(conn, by, name, within) for name in names)
    cells = [groups.read(conn, side, name) for side, name in zip((first, second), names, strict=True)]
    if first == second:
        raise ExtremismError(f"{names[0]!r} and {names[1]!r} are the same group. Name two different ones.")
    if by in ("corpus", "forum"):
        # As stored, since a profile forum's name as typed is its owner's real name.
        names = [", ".join(getattr(side, by)) for side in (first, second)]
    table, notes = _compare(cells, names, factors, by, "post" if protocol == "paper" else unit)
    filters = {name: chosen for name, chosen in within.params().items() if chosen}
    # Stored settings must name nobody, so that erasing an author leaves no trace here.
    if within.author:
        filters["authors"] = len(filters.pop("author"))
    if filters:
        notes.append(f"Only some posts were compared, chosen by: {', '.join(filters)}.")
    return Outcome(
        f"{by}: {names[0]} minus {names[1]}",
        {"by": by, "a": names[0], "b": names[1], "protocol": protocol, "unit": unit} | filters,
        fingerprint([array for side in cells for array in (side.posts, side.means)]),
        notes,
        {"differences": table},
    )


def _compare(
    cells: Sequence[GroupCells], names: Sequence[str], factors: list[str], by: str, unit: Any
) -> tuple[pd.DataFrame, list[str]]:
    """`unit` is post, author, forum, or None to choose by what is compared."""
    notes = [
        f"Only {side.posts.sum():,} of the {side.eligible:,} posts of {name} are used, so these are "
        "estimates from embed's random sample. Run `extremism embed` to use them all."
        for side, name in zip(cells, names, strict=True)
        if side.posts.sum() < side.eligible
    ]
    if unit == "post":
        result = compare_posts(*map(_moments, cells))
        posts = [side.posts.sum() for side in cells]
        notes.append(
            "The paper's test treats every post as independent, with or without an author. Its p-values are "
            "too small wherever posts share authors or forums."
        )
    else:
        a, b = _groups(cells, names, notes)
        unit = unit or _unit(a, b, by)
        if unit == "forum" and min(a.forum.min(), b.forum.min()) < 0:
            raise ExtremismError(
                "Some of these posts have no forum, so forums cannot be the unit. Use --unit author."
            )
        result, posts = compare_clusters(a, b, unit), [a.posts.sum(), b.posts.sum()]
        notes.append(
            f"The unit is the {unit}: {result.units_a:,} in {names[0]}, {result.units_b:,} in {names[1]}."
        )
        if min(result.units_a, result.units_b) < MIN_CLUSTERS:
            notes.append(f"A side has fewer than {MIN_CLUSTERS} {unit}s, so there is no interval or p-value.")
        elif unit == "author" and by != "forum":
            notes.append(
                "The intervals hold for these particular forums, and say nothing of others like them."
            )
    authors = [len(pd.unique(side.author[side.author != UNKNOWN])) for side in cells]
    table = pd.DataFrame({"factor": factors, "unit": unit} | asdict(result))
    return table.assign(authors_a=authors[0], authors_b=authors[1], posts_a=posts[0], posts_b=posts[1]), notes


def _unit(a: Group, b: Group, by: str) -> str:
    """Two corpora are groups of forums when each has enough of them, and every post names its forum."""
    if by == "corpus":
        many = all(side.forum.min() >= 0 and len(np.unique(side.forum)) >= MIN_CLUSTERS for side in (a, b))
        return "forum" if many else "author"
    return "author" if by == "forum" else "forum"


def _groups(cells: Sequence[GroupCells], names: Sequence[str], notes: list[str]) -> list[Group]:
    """Give authors and forums codes that both sides share, and settle the posts with no author."""
    authors, forums = (_codes(*(getattr(side, field) for side in cells)) for field in ("author", "forum"))
    sides = []
    for side, name, author, forum in zip(cells, names, authors, forums, strict=True):
        keep = author >= 0
        if not keep.any():
            author, keep = -2 - forum, ~keep
            notes.append(
                f"No post of {name} has an author, so each forum's posts count as one unknown author's."
            )
        elif not keep.all():
            notes.append(
                f"Left out the {side.posts[~keep].sum():,} of {side.posts.sum():,} posts of {name} with no author."
            )
        columns = author, forum, side.posts, side.means
        sides.append(Group(*(column if keep.all() else column[keep] for column in columns)))
    return sides


def _codes(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Both sides' names numbered from 0, with -1 for none."""
    names = np.concatenate([first, second])
    return np.split(np.where(names == UNKNOWN, -1, pd.factorize(names)[0]), [len(first)])


def _moments(side: GroupCells) -> Moments:
    posts = int(side.posts.sum())
    return Moments(posts, side.posts @ side.means / posts, np.sqrt(side.squares / max(posts - 1, 1)))
