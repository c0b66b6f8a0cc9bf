"""compare, forecast and trajectory in a study, against pandas on the public views."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from statsmodels.nonparametric.smoothers_lowess import lowess

from extremism.errors import ExtremismError
from tests.support import write_posts

POSTS = "extremism_data.posts"


@pytest.fixture(scope="module")
def scored(community):
    """A row per scored post, with its author's joining date if any, and the factors' names."""
    scores = community.sql("SELECT * FROM post_scores").pivot(
        index="post_id", columns="factor", values="score"
    )
    posts = community.sql("SELECT post_id, author, forum, created_at FROM posts").set_index("post_id")
    joined = community.sql(f"SELECT author, min(created_at) FROM {POSTS} WHERE forum = 'target' GROUP BY 1")
    posts = posts.join(scores).join(joined.set_index("author")["min"].rename("joined"), on="author")
    return posts, list(scores.columns)


@pytest.fixture
def copy(community, copy_study):
    return copy_study(community)


def by_factor(table, column, factors):
    return table.set_index("factor").loc[factors, column].to_numpy()


def test_compare_is_author_weighted_a_minus_b(community, scored, cli):
    posts, factors = scored
    table = pd.DataFrame(cli.rows(community, "compare", "--by", "forum", "Target", "r/other"))
    a, b = (posts[posts.forum == name].groupby("author")[factors].mean() for name in ("target", "other"))
    assert list(table)[:8] == [
        *("factor", "difference", "ci_low", "ci_high", "effect_size", "p_value", "p_adjusted", "unit")
    ]
    assert set(table.unit) == {"author"}
    assert by_factor(table, "difference", factors) == pytest.approx(
        (a.mean() - b.mean()).to_numpy(), abs=1e-4
    )
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert by_factor(table, "p_value", factors) == pytest.approx(welch.pvalue, rel=0.01)


def test_compare_under_the_papers_protocol_is_students_test_on_posts(community, scored):
    posts, factors = scored
    table = community.compare("forum", "home1", "home2", protocol="paper", since="2017")
    a, b = (
        posts[(posts.forum == name) & (posts.created_at >= "2017")][factors] for name in ("home1", "home2")
    )
    assert by_factor(table, "p_value", factors) == pytest.approx(stats.ttest_ind(a, b).pvalue, rel=0.01)
    assert (table.unit[0], table.posts_a[0]) == ("post", len(a))


def test_groups_of_forums_take_the_forum_as_the_unit(copy, tmp_path):
    copy.sql(f"UPDATE {POSTS} SET forum = 'f' || (substr(source_id, 2)::int / 90 % 12)")
    rows = [f"f{n},{'true' if n < 6 else 'false'},{'few' if n < 4 else 'many'}" for n in range(12)]
    (tmp_path / "forums.csv").write_text("\n".join(["forum,banned,size", *rows]))
    copy.forums_import(tmp_path / "forums.csv")
    banned, few = copy.compare("banned", True, False), copy.compare("size", "few", "many")
    assert (banned.unit[0], banned.units_a[0], banned.units_b[0]) == ("forum", 6, 6)
    assert banned.p_value.notna().all()
    assert few.difference.notna().all() and few.p_value.isna().all()
    assert "fewer than 5 forums" in few.attrs["notes"][-1]
    assert copy.compare("corpus", "even", "odd").unit[0] == "forum"
    assert copy.compare("corpus", "even", "odd", unit="author").unit[0] == "author"
    with pytest.raises(ExtremismError, match="false, true"):
        copy.compare("banned", "yes", "no")


def test_compare_says_what_it_did_with_posts_that_have_no_author(copy, scored):
    posts, factors = scored
    copy.sql(
        f"UPDATE {POSTS} SET author = NULL WHERE forum = 'home1' OR (forum = 'home2' AND post_id % 2 = 0)"
    )
    table = copy.compare("forum", "home1", "home2")
    home2 = posts[posts.forum == "home2"]
    assert "No post of home1 has an author" in table.attrs["notes"][0]
    assert f"{(home2.index % 2 == 0).sum():,} of {len(home2):,} posts of home2" in table.attrs["notes"][1]
    expected = posts[posts.forum == "home1"][factors].mean().to_numpy()
    assert by_factor(table, "mean_a", factors) == pytest.approx(expected, abs=1e-4)
    assert table.p_value.isna().all()


def test_forecast_finds_the_drift_beside_its_baselines(community, cli):
    table = pd.DataFrame(cli.rows(community, "forecast", "--target", "target", "--match-months", 1))
    assert list(table)[:7] == ["months_before", "features", "auc", "ci_low", "ci_high", "cases", "controls"]
    assert len(table[["cases", "controls"]].drop_duplicates()) == 1
    auc = table.pivot(index="months_before", columns="features", values="auc")
    assert (list(auc.index), list(auc)) == (list(range(13)), ["activity", "factors", "forums"])
    assert auc.factors[12] < 0.7 < 0.85 < auc.factors[0]
    assert max(auc.activity[0], auc.forums[0]) < 0.7


def test_items_and_embedding_find_it_too(community):
    table = community.forecast("target", months=0, features=["items", "embedding"]).set_index("features")
    assert table.auc[["items", "embedding"]].min() > 0.8
    terms = (
        community.results(table.attrs["analysis_id"], show="coefficients").query("features == 'items'").term
    )
    assert set(terms) == set(community.sql("SELECT item_id FROM items").item_id)


def test_posts_from_joining_on_cannot_change_a_forecast(community, copy):
    copy.sql(
        "UPDATE extremism_data.post_vectors SET scores = scores + scores"
        f" WHERE post_id IN (SELECT post_id FROM {POSTS} WHERE forum IN ('target', 'other'))"
    )
    pd.testing.assert_frame_equal(copy.forecast("target", months=1), community.forecast("target", months=1))


def test_forecast_under_the_papers_protocol_equals_scikit_learn(community, scored):
    posts, factors = scored
    table = community.forecast("target", protocol="paper", keep_predictions=True, seed=4)
    members = community.results(table.attrs["analysis_id"], show="predictions")
    members = members.query("months_before == 3 and features == 'factors'")
    # A control's first forum has no history before it, so their date is their entry into "other".
    entry = community.sql(
        f"SELECT author, min(created_at) FROM {POSTS} WHERE forum IN ('target', 'other') GROUP BY 1"
    )
    date = posts.author.map(entry.set_index("author")["min"])
    window = posts.created_at.between(date - pd.DateOffset(months=12), date - pd.DateOffset(months=3), "left")
    x = posts[window].groupby("author")[factors].mean().loc[members.author]
    folds = StratifiedKFold(5, shuffle=True, random_state=4)
    aucs = cross_val_score(LogisticRegression(), x, members.joined, cv=folds, scoring="roc_auc")
    auc = table.query("features == 'factors'").set_index("months_before").auc
    assert auc[3] == pytest.approx(aucs.mean())
    assert np.isnan(auc[12])


def test_predictions_are_kept_only_on_request_and_give_the_auc(community):
    plain = community.forecast("target", months=0)
    with pytest.raises(ExtremismError, match="--keep-predictions"):
        community.results(plain.attrs["analysis_id"], show="predictions")
    rows = community.forecast("target", months=0, show="predictions").query("features == 'factors'")
    assert rows.author.str.fullmatch("a_[0-9a-f]{16}").all()
    assert roc_auc_score(rows.joined, rows.probability, sample_weight=rows.weight) == pytest.approx(
        plain.auc[0]
    )


def test_a_holdout_by_time_tests_later_joiners_and_permutations_give_a_p_value(community, scored):
    table = community.forecast(
        "target", months=0, match_months=24, controls=1, holdout_from="2018", permutations=19
    )
    joined = scored[0].groupby("author").joined.first()
    assert table.cases[0] == (joined >= "2018").sum()
    assert table.p_value[0] == 0.05
    with pytest.raises(ExtremismError, match=r"0 from then on.*Half had joined by 201"):
        community.forecast("target", holdout_from="2030")


def test_an_excluded_forum_leaves_the_features(community):
    table = community.forecast("target", months=0, match_months=3, exclude_forum="home1", show="coefficients")
    assert set(table.query("features == 'forums'").term) == {"home2", "home3"}


def test_results_are_stored_and_the_same_seed_gives_the_same_numbers(copy, cli):
    copy.sql("DELETE FROM extremism_data.analyses")
    first, again, other = (copy.forecast("target", months=1, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    copy.sql("UPDATE extremism_data.post_vectors SET scores = scores + scores WHERE post_id % 50 = 0")
    copy.forecast("target", months=1, seed=1)
    runs = copy.sql("SELECT * FROM analyses ORDER BY analysis_id")
    assert runs.fingerprint[0] == runs.fingerprint[1] != runs.fingerprint[3]
    assert (runs.seed.tolist(), runs.latest.tolist()) == ([1, 1, 2, 1], [False, False, False, True])
    assert json.loads(runs.settings[0])["months"] == 1
    assert runs.model[0] == "fit-1" and "MiniLM" in runs.encoder[0]
    number = first.attrs["analysis_id"]
    stored = f"SELECT auc FROM forecast_results WHERE analysis_id = {number} ORDER BY position"
    assert (
        copy.sql(stored).auc.tolist()
        == [row["auc"] for row in cli.rows(copy, "results", number)]
        == list(first.auc)
    )
    assert len(cli.rows(copy, "results", number, "--delete")) == 3
    assert copy.sql(stored).empty


def test_the_numbers_do_not_depend_on_the_studys_pseudonyms(community, copy):
    copy.sql(f"UPDATE {POSTS} SET author = md5(author)")
    assert copy.forecast("target", months=0, max_cases=20).equals(
        community.forecast("target", months=0, max_cases=20)
    )


def test_a_stored_comparison_holds_no_real_name(copy, planted, tmp_path):
    text = "we talked about the weather and then went home, note 1"
    copy.ingest(
        write_posts(tmp_path / "more.jsonl", [{"author": "person1", "forum": "u_person1", "text": text}])
    )
    with planted.standing_in():
        copy.embed()
    copy.compare("forum", "u_person1", "home1", author=["person1", *(f"person{n}" for n in range(2, 20))])
    assert (
        "person"
        not in copy.sql("SELECT label, settings, notes FROM analyses WHERE kind = 'compare'").to_csv()
    )


def test_a_partly_embedded_study_is_refused_and_embed_fills_only_the_gap(community, copy, planted):
    copy.sql("TRUNCATE extremism_data.chunks; DELETE FROM extremism_data.post_vectors")
    with pytest.raises(ExtremismError, match=r"not embedded.*--embed"):
        copy.forecast("target", months=1)
    with planted.standing_in():
        table = copy.forecast("target", months=1, embed=True)
    assert table.auc.tolist() == pytest.approx(community.forecast("target", months=1).auc.tolist())
    embedded = copy.sql("SELECT DISTINCT author, forum FROM posts JOIN post_scores USING (post_id)")
    assert embedded.author.nunique() == table.cases[0] + table.controls[0]
    assert not {"target", "other"} & set(embedded.forum)
    with pytest.raises(ExtremismError, match="not embedded"):
        copy.trajectory("target")
    # The cohort's posts are no random sample of their forums.
    with pytest.raises(ExtremismError, match="Run `extremism embed`"):
        copy.compare("forum", "home1", "home2")
    with planted.standing_in():
        copy.embed(per_forum=50)
    assert "embed's random sample" in copy.compare("forum", "home1", "home2").attrs["notes"][0]


def test_compare_does_not_favour_a_load_that_was_sampled_densely(copy, planted):
    truth = copy.compare("forum", "home1", "home2", protocol="paper").iloc[0]
    late = copy.sql(
        "SELECT post_id FROM posts JOIN post_scores USING (post_id) WHERE forum = 'home1' AND factor = %s"
        " ORDER BY score DESC LIMIT 150",
        [truth.factor],
    )["post_id"].tolist()
    # The highest scorers stand for a small load that is fully embedded, and the rest for a large one that is not.
    for table in ("post_vectors", "chunks"):
        copy.sql(f"DELETE FROM extremism_data.{table} WHERE post_id <> ALL(%s)", [late])
    with planted.standing_in():
        copy.embed(per_forum=150)
    found = copy.compare("forum", "home1", "home2", protocol="paper").iloc[0]
    assert abs(found.difference - truth.difference) < found.ci_high - found.ci_low
    assert found.posts_a < 350  # 150 from each corpus, and few of the 150 others


def months_from_joining(posts):
    edges = [posts.joined + pd.DateOffset(months=month) for month in range(-13, 14)]
    return sum(posts.created_at >= edge for edge in edges) - 14


def test_trajectory_under_the_papers_protocol_equals_statsmodels(community, scored):
    posts, factors = scored
    months = community.sql(
        f"SELECT author, array_agg(DISTINCT date_trunc('month', created_at)) FROM {POSTS} WHERE forum = 'target'"
        " GROUP BY 1"
    )
    active = [
        author
        for author, starts in months.itertuples(index=False)
        if any(sum(s <= t < pd.Timestamp(s) + pd.DateOffset(months=12) for t in starts) >= 10 for s in starts)
    ]
    posts = posts[posts.author.isin(active)]
    posts = posts.assign(month=months_from_joining(posts), score=posts[factors].mean(axis=1))
    points = posts[posts.month.abs() <= 12].groupby(["author", "month"], as_index=False).score.mean()
    curve = community.trajectory("target", protocol="paper").query(
        "cohort == 'joiners' and factor == 'Mean of factors'"
    )
    expected = lowess(points.score, points.month, frac=0.5, it=0, xvals=np.arange(-12.0, 13))
    assert curve.smoothed.to_numpy() == pytest.approx(expected, abs=1e-4)
    assert curve.authors.tolist() == points.groupby("month").size().tolist()


@pytest.mark.parametrize("without_target", [False, True])
def test_trajectory_change_is_the_joiners_mean_gain(community, scored, without_target):
    posts, factors = scored
    posts = posts[posts.joined.notna() & ~(without_target & (posts.forum == "target"))]
    month = months_from_joining(posts)
    before, after = (
        posts[month.between(*span)].groupby("author")[factors].mean() for span in ((-12, -1), (0, 12))
    )
    table = community.trajectory(
        "target", match_months=24, controls=1, without_target=without_target, show="change"
    )
    assert by_factor(table, "joiners_change", factors) == pytest.approx(
        (after - before).mean().to_numpy(), abs=1e-4
    )
    assert (table.ci_low * table.ci_high > 0).any()


def test_an_authors_timeline_gives_the_top_chunks_of_each_phase_and_is_not_stored(community, scored):
    posts, factors = scored
    stored = len(community.results())
    table = community.trajectory("target", author="person0", factor=factors[0].upper())
    mine = posts[posts.author == posts.author[table.post_id[0]]]
    month = months_from_joining(mine)
    assert table.first_month.unique().tolist() == [-12, -6, 0, 3, 6]
    for (first, last), rows in table.groupby(["first_month", "last_month"]):
        scores = mine[month.between(first, last)][factors[0]]
        assert rows.post_id.tolist() == scores.nlargest(3).index.tolist()
        assert rows.score.tolist() == pytest.approx(scores.nlargest(3).tolist(), abs=1e-3)
        assert (rows.posts.iloc[0], rows["mean"].iloc[0]) == pytest.approx(
            (len(scores), scores.mean()), abs=1e-4
        )
    assert table.text.str.startswith("we talked").all()
    assert len(community.results()) == stored


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "forecast --target target --months 30",
            "36 authors posted in target. Dropped: 36 with too little history",
        ),
        ("forecast --target target --max-cases 4", "leaves 4 cases"),
        ("forecast --target target other", "0 controls"),
        ("forecast --target target nowhere", "has the forum 'nowhere'"),
        ("forecast --target target --exclude-forum TARGET", "both a target and excluded"),
        (
            "forecast --target target --exclude-forum home1 --exclude-forum home2 --exclude-forum home3",
            "Too few",
        ),
        ("forecast --target target --base-rate 5", "between 0 and 1"),
        ("forecast --target target --seed -1", "--seed must be a whole number"),
        ("forecast --target target --protocol paper --permutations 9", "has no --permutations"),
        ("trajectory --target home1 home2 home3 --protocol paper", "Too few"),
        ("trajectory --target target --span nan", "--span"),
        ("trajectory --target target --author person99", "no joining date"),
        ("trajectory --target target --factor x", "only with --author"),
        ("compare --by colour red blue", "Choose from: corpus, forum"),
        ("compare --by forum home1 HOME1", "the same group"),
        ("compare --by forum home1 home2 --forum home1", "Check the name and the filters"),
        ("results 999999999999", "no analysis"),
    ],
)
def test_a_mistake_gets_a_message(community, cli, arguments, message):
    result = cli(community, *arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_posts_without_dates_get_a_message(copy):
    copy.sql(f"UPDATE {POSTS} SET created_at = NULL")
    with pytest.raises(ExtremismError, match="both an author and a date"):
        copy.forecast("target")
