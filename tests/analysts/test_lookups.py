"""Each lookup against a brute-force answer."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

from extremism import ExtremismError

FILTERS = [
    ({}, "post_id > 0"),
    ({"forum": "r/OLD_country"}, "forum == 'old_country'"),
    ({"forum": ["old_country", "number_one"]}, "forum in ['old_country', 'number_one']"),
    ({"corpus": "Synthetic_Everyday"}, "corpus == 'synthetic_everyday'"),
    ({"since": "2024-03-05", "until": "2024-04"}, "'2024-03-05 00:00Z' <= created_at < '2024-04-01 00:00Z'"),
    ({"until": "2024-03-05", "corpus": "default"}, "post_id < 0"),
]


def post(truth, source_id):
    return truth.posts.query("source_id == @source_id")["post_id"].iloc[0]


def assert_top(found, scores, k, key="post_id"):
    expected = scores.sort_values(ascending=False).head(k)
    assert list(found[key]) == list(expected.index)
    assert list(found["score"]) == pytest.approx(list(expected), abs=2e-4)


@pytest.mark.parametrize(("filters", "condition"), FILTERS)
def test_top_posts_equal_brute_force(mixed, truth, filters, condition):
    chosen = truth.posts.query(condition).index
    factor, scale = truth.model.factors[1], truth.items.query("reverse_keyed")["scale"].iloc[0]
    forward = truth.items.query("scale == @scale and not reverse_keyed").index
    example = post(truth, "long1")
    means = truth.per_post(truth.vectors)
    for option, scores in [
        ({"item": "ext_03"}, truth.item_scores["ext_03"]),
        ({"scale": scale.upper()}, truth.item_scores[forward].mean(axis=1)),
        ({"factor": factor.name.lower()}, truth.factor_scores(factor)),
        ({"text": "rising rents"}, means @ json.loads(mixed.vector("rising rents"))),
        ({"like": example}, (means @ means.loc[example]).drop(example)),
    ]:
        assert_top(mixed.search(**option, **filters, k=7), scores[scores.index.isin(chosen)], 7)


def test_an_author_is_found_by_name_or_pseudonym(mixed, truth):
    author = truth.posts.loc[post(truth, "long1"), "author"]
    scores = truth.item_scores["ext_03"][truth.posts["author"] == author]
    for name in ("Demo_User_01", author):
        assert_top(mixed.search(item="ext_03", author=name, k=100), scores, 100)


def test_nearest_items_equal_brute_force(mixed, truth):
    long = post(truth, "long1")
    second = truth.cosines[truth.chunks.eval("post_id == @long and position == 1")][0]
    forum = truth.item_scores[truth.posts["forum"] == "old_country"].mean()
    assert_top(mixed.nearest(post=long, k=5), truth.item_scores.loc[long], 5, "item_id")
    assert_top(mixed.nearest(post=long, chunk=1), pd.Series(second, truth.items.index), 10, "item_id")
    assert_top(mixed.nearest(forum="old_country", k=200), forum, 200, "item_id")


def test_a_text_scores_as_the_same_post_does(mixed, truth):
    long = post(truth, "long2")
    text = "> someone else's words\n" + truth.posts.loc[long, "text"]
    assert_top(mixed.nearest(text, k=5), truth.item_scores.loc[long], 5, "item_id")
    expected = {factor.name: truth.factor_scores(factor)[long] for factor in truth.model.factors}
    assert dict(mixed.score(text).values) == pytest.approx(expected, abs=2e-3)


def test_nearest_needs_no_posts(study, cli):
    wording = study.items_list().set_index("item_id").loc["ext_03", "text"]
    (first, _) = cli.rows(study, "nearest", wording, "-k", 2)
    assert list(first) == ["item_id", "scale", "text", "score"]
    assert (first["item_id"], first["score"]) == ("ext_03", pytest.approx(1, abs=0.01))
    with pytest.raises(ExtremismError, match="No factor model is active"):
        study.score("anything")


def test_score_needs_no_posts_and_stores_none(study, demo, tmp_path):
    demo.models_export(output=tmp_path / "model.json")
    study.models_import(tmp_path / "model.json", activate=True)
    pd.testing.assert_frame_equal(study.score("Tear it all down."), demo.score("Tear it all down."))
    assert study.sql("SELECT hash FROM extremism_data.embeddings").empty


def test_contributions_equal_brute_force(mixed, truth):
    long, factor = post(truth, "long1"), truth.model.factors[0]
    terms = truth.terms(truth.cosines[truth.chunks["post_id"] == long], factor)
    terms = pd.DataFrame(terms / len(terms), columns=truth.items.index)
    assert len(terms) > 1
    for by, keys, expected in [
        ("both", ["chunk", "item_id"], terms.stack()),
        ("chunk", "chunk", terms.sum(axis=1)),
        ("item", "item_id", terms.sum()),
    ]:
        found = mixed.explain(long, factor=factor.name, by=by, k=10_000).set_index(keys)["contribution"]
        assert found.to_dict() == pytest.approx(expected.to_dict(), abs=2e-4)


@pytest.mark.parametrize("by", ["both", "chunk", "item"])
def test_a_posts_contributions_add_up_to_its_scores(mixed, truth, cli, by):
    long = post(truth, "long2")
    table = pd.DataFrame(cli.rows(mixed, "explain", long, "--by", by, "-k", 1))
    stored = dict(mixed.sql("SELECT factor, score FROM post_scores WHERE post_id = %s", [int(long)]).values)
    assert table.groupby("factor")["contribution"].sum().to_dict() == pytest.approx(stored, abs=1e-4)
    assert dict(table[["factor", "score"]].values) == pytest.approx(stored, abs=1e-4)
    assert len(table) == 2 * len(stored)


@pytest.mark.parametrize("by", ["post", "item"])
def test_a_months_contributions_add_up_to_its_means(mixed, by):
    table = mixed.explain(forum="old_country", month="2024-03", by=by)
    means = mixed.sql(
        "SELECT factor, mean FROM forum_month_scores WHERE (forum, month) = ('old_country', '2024-03-01')"
    )
    assert table.groupby("factor")["contribution"].sum().to_dict() == pytest.approx(
        dict(means.values), abs=1e-4
    )


@pytest.mark.parametrize("by", ["post", "item"])
def test_a_partly_embedded_mean_is_explained_as_the_views_estimate_it(demo, copy_study, by):
    study = copy_study(demo)
    study.ingest(
        demo.sql("SELECT forum, text FROM posts ORDER BY post_id LIMIT 200"), corpus="synthetic_everyday"
    )
    study.embed(per_forum=4)
    study.refresh()
    means = study.sql("SELECT factor, mean, coverage FROM corpus_scores WHERE corpus = 'synthetic_everyday'")
    assert means["coverage"].max() < 0.5
    found = study.explain(corpus="synthetic_everyday", by=by).groupby("factor")["contribution"].sum()
    assert list(found[means["factor"]]) == pytest.approx(list(means["mean"]), abs=1e-4)


def test_a_mean_is_explained_by_its_strongest_posts(mixed, truth):
    factor = truth.model.factors[0]
    scores = truth.factor_scores(factor)[truth.posts["forum"] == "old_country"]
    strongest = (scores * np.sign(scores.mean())).nlargest(4).index
    table = mixed.explain(forum="old_country", factor=factor.name, k=4)
    assert list(table["text"]) == [*truth.posts.loc[strongest, "text"], "(all the rest)"]
    assert list(table["contribution"][:4]) == pytest.approx(list(scores[strongest] / len(scores)), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search", "exactly one of"),
        ("search --item ext_01 --factor x", "exactly one of"),
        ("search --item nope", 'no item "nope"'),
        ("search --scale nope", 'no scale "nope"'),
        ("search --factor nope", "Its factors are"),
        ("search --item ext_01 --forum nope", "forum 'nope'"),
        ("search --item ext_01 --since 03/04/2024", "not a clear date"),
        ("search --item ext_01 --since 2025 --until 2024", "earlier than"),
        ("search --item ext_01 -k 99999999999", "out of range"),
        ("search --like 999999", "no post 999999"),
        ("nearest >quoted", "empty"),
        ("nearest --post 1 --chunk 9", "no chunk 9"),
        ("nearest words --post 1", "exactly one of"),
        ("explain", "either a post_id"),
        ("explain 1 --by post", "by chunk"),
        ("explain --month 2024", "not a month"),
        ("explain --month 1999-01", "No scored post"),
    ],
)
def test_a_mistake_gets_one_message(mixed, cli, arguments, message):
    result = cli(mixed, *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr


def test_an_empty_list_of_names_does_not_mean_everyone(mixed):
    with pytest.raises(ExtremismError, match="`author` is empty"):
        mixed.search(item="ext_03", author=[])


def test_an_excluded_post_says_why(mixed):
    left_out = mixed.sql("SELECT min(post_id) FROM extremism_data.posts WHERE exclusion = 'too_short'").iloc[
        0, 0
    ]
    with pytest.raises(ExtremismError, match="too_short"):
        mixed.explain(left_out)


def test_names_stay_text_in_a_query(mixed, truth):
    hostile = ["x') OR true --", "%s", "\\"]
    assert mixed.sql("SELECT * FROM top_posts(item => 'ext_01', forums => %s)", [hostile]).empty
    found = mixed.sql("SELECT * FROM top_posts(item => 'ext_01', forums => '{OLD_COUNTRY}')")
    assert set(found["forum"]) == {"old_country"}


def test_control_characters_in_posts_do_not_reach_the_terminal(demo, copy_study, cli):
    study = copy_study(demo)
    study.sql("UPDATE extremism_data.texts SET text = text || chr(27) || '[2J' || chr(7)")
    output, _ = cli.process(study, "search", "--item", "ext_01", stdout=subprocess.PIPE).communicate()
    assert b"\\x1b[2J" in output
    assert not {27, 7} & set(output)
