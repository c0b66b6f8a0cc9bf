"""The sections on posts: which were measured, and on request, examples."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import pandas as pd

from extremism.report import plots, words
from extremism.report.parts import WIDE, Block, Chart, Panel, Section, Table
from extremism.store.reporting import Facts

# Each such post is in the study once, without its text.
FILTERS = {
    "too_short": "too short",
    "language": "in another language",
    "removed": "removed or deleted",
    "empty": "empty",
    "automoderator": "by AutoModerator",
}
EXAMPLE_LENGTH = 700


def section(facts: Facts) -> Section:
    return Section("posts", "Posts and filters", [_block(facts)])


def reasons(facts: Facts) -> str:
    return words.listed(
        f"{posts:,} {FILTERS.get(reason, reason)}" for reason, posts in facts.exclusions.items()
    )


def sampling(facts: Facts) -> str:
    """What the means rest on, if not on every post that passed the filters."""
    sampled = (
        f"Means are estimates from a random sample of {facts.counted:,} of "
        f"{facts.eligible - facts.unsampled:,} posts, stratified by forum and weighted by the inverse of "
        "each post's chance of selection."
    )
    unsampled = (
        f"The means say nothing of {words.count(facts.unsampled, 'post')} that embedding has not reached."
    )
    return " ".join([sampled] * facts.estimated + [unsampled] * bool(facts.unsampled))


def _block(facts: Facts) -> Block:
    total, skipped = facts.eligible + sum(facts.exclusions.values()), _skipped(facts)
    if not total:
        return Block("The study has no posts.", tables=skipped, command="extremism run FILE")
    lead = f"Of the study's {words.count(total, 'post')}, {facts.eligible:,} "
    lead += f"({words.share(facts.eligible, total)}) passed the filters"
    lead += f"; the rest were {reasons(facts)}." if facts.exclusions else "."
    if waiting := facts.eligible - facts.counted:
        lead += f" {sampling(facts)}"
    elif facts.counted:
        lead += " All that passed are scored."
    outcomes = [
        ("Scored", facts.counted, plots.BLUE),
        *[("Still to embed", waiting, plots.SKY)] * bool(waiting),
    ]
    for reason, posts in facts.exclusions.items():
        label = FILTERS.get(reason, reason)
        outcomes.append((label[0].upper() + label[1:], posts, plots.VERMILION))
    labels, counts, colours = zip(*outcomes, strict=True)
    draw = partial(plots.bars, counts, colours, [f"{posts:,}" for posts in counts])
    chart = Chart(
        "filters",
        "What became of the posts",
        "A post counts under the first filter that it fails, and once however often it was loaded.",
        [Panel("", draw, rows=labels, below=0.1, width=WIDE)],
        pd.DataFrame({"outcome": labels, "posts": counts}),
    )
    unfinished = sum(load["state"] != "done" for load in facts.inputs)
    notes = [f"{words.count(unfinished, 'load')} failed or did not finish. See the loads view."] * bool(
        unfinished
    )
    return Block(
        lead, notes=notes, charts=[chart], tables=skipped, command="extremism embed" if waiting else ""
    )


def _skipped(facts: Facts) -> list[Table]:
    counts = sum((Counter(load["excluded"]) for load in facts.inputs), Counter[str]())
    rows = [
        [reason.replace("_", " ").capitalize(), f"{n:,}"]
        for reason, n in counts.most_common()
        if reason not in FILTERS
    ]
    note = (
        "These are not among the posts above. A row counts again if its file was loaded with other options."
    )
    return [
        Table("skipped", "Rows of the input that were not loaded", ["Reason", "Rows"], rows, note=note)
    ] * bool(rows)


def examples(top: Mapping[str, pd.DataFrame]) -> Section:
    """`top` holds each factor's highest-scoring posts."""
    tables = [
        Table(
            f"examples_{index}",
            f"Show posts that resemble {words.name(factor)} (may be offensive)",
            ["Post", "Score"],
            [
                [words.name(" ".join(post.text.split()), EXAMPLE_LENGTH), words.score(post.score)]
                for post in posts.itertuples()
            ],
            folded=True,
        )
        for index, (factor, posts) in enumerate(top.items(), 1)
        if len(posts)
    ]
    if not tables:
        return Section(
            "examples", "Example posts", [Block("No post has a factor score.", command="extremism run FILE")]
        )
    block = Block(
        f"These are the posts that score highest on each of {words.count(len(tables), 'factor')}. They are "
        "extremes and not typical, and a post can score highly by quoting or rejecting a view.",
        warnings=[
            "Content warning: the posts below are verbatim and may be hateful, violent or sexual. A web "
            "search for their words can find their authors, so share this page with the same care as the "
            "data."
        ],
        tables=tables,
    )
    return Section("examples", "Example posts", [block])
