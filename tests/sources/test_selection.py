"""Choosing posts while reading."""

import gzip
from collections import Counter
from datetime import UTC, datetime

import pytest

from extremism.sources import streams
from extremism.sources.selection import Selection
from tests.sources.material import HEADER, as_csv, as_lines


def test_selection_counts_what_it_leaves_out(load):
    rows = [
        ["Ann", "boats", "2020-01-01", "first day"],
        ["ann", "Gardens", "2020-01-02", "x"],
        ["bo", "Boats", "2020-01-02", "x"],
        *(["ann", "Boats", day, "x"] for day in ("2019-12-31", "2020-02-01", "")),
    ]
    since, until = datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 2, 1, tzinfo=UTC)
    selection = Selection(frozenset(["boats"]), frozenset(["ann"]), since, until)
    got = load(as_csv([HEADER[1:], *rows]), selection=selection)
    assert got.texts == ["first day"]
    assert got.skipped == dict.fromkeys(
        ["other_forum", "other_author", "before_since", "after_until", "undated"], 1
    )


@pytest.mark.parametrize("mess", ["", "\nbroken\n"])
@pytest.mark.parametrize("forums", [["big_boats"], ["big_boats", "a", "b", "c"]])
def test_picking_forums_from_a_dump_goes_by_the_key_and_accounts_for_every_line(
    load, monkeypatch, mess, forums
):
    monkeypatch.setattr(streams, "_READ_BYTES", 500)
    monkeypatch.setattr(streams, "BATCH_BYTES", 500)
    others = as_lines([{"subreddit": "Gardens", "body": body} for body in ("Big_Boats", "other")] * 15)
    wanted = '{"subreddit": "r/BIG_boats", "body": "one"}\n'
    content = gzip.compress((others + wanted + mess + others + wanted + others).encode())
    got = load(content[:-4], selection=Selection(frozenset(forums)))
    assert (got.texts, got.skipped, "truncated" in got.error) == (["one", "one"], {"other_forum": 90}, True)
    assert got.rejected == [(33, "not valid JSON")] * bool(mess)


def test_samples_follow_the_seed_and_not_the_order_of_rows(load):
    rows = [[f"p{n}", f"author{n % 100}", f"text {n}"] for n in range(1000)]

    def sample(rows, **options):
        return load(as_csv([["id", "author", "text"], *rows]), selection=Selection(sample=0.3, **options))

    assert 250 < len(sample(rows).texts) < 350
    assert sample(rows).texts == sample(rows[::-1]).texts[::-1] != sample(rows, seed=1).texts
    per_author = Counter(post[1] for post in sample(rows, sample_by="author").posts)
    assert 15 < len(per_author) < 45
    assert set(per_author.values()) == {10}
