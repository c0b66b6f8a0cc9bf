"""Validation against labels, coded samples and the bundled statements."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from extremism import data
from extremism.errors import ExtremismError
from extremism.stats import validation
from extremism.stats.patterns import table4

VIOLENT = "Radical and Violent Intent"


def scores_of(study, factor):
    found = study.sql("SELECT post_id, score FROM post_scores WHERE factor = %s ORDER BY post_id", [factor])
    return found.set_index("post_id").score


def test_aucs_equal_scikit_learn_and_are_stored(fitted, simulated, cli):
    posts = simulated.posts
    for _ in range(2):
        found = pd.DataFrame(cli.rows(fitted, "validate", "--label", "ANGRY")).set_index("factor")
    assert found.estimate[VIOLENT] == pytest.approx(roc_auc_score(posts.angry, scores_of(fitted, VIOLENT)))
    assert found.estimate["Post length"] == pytest.approx(roc_auc_score(posts.angry, posts.words))
    assert found.ci_low["All factors"] > 0.75
    assert found.ci_low["Post length"] < 0.5 < found.ci_high["Post length"]
    assert found.iloc[0][["posts", "authors", "positives"]].tolist() == [900, 150, posts.angry.sum()]
    stored = fitted.sql("SELECT * FROM validations").set_index("factor")
    assert stored.estimate.to_dict() == found.estimate.to_dict()
    assert fitted.validate("tone", positive="angry").estimate.tolist() == found.estimate.tolist()


def test_a_numeric_label_gives_correlations_within_the_selection(fitted, simulated):
    found = fitted.validate("rating", corpus="small").set_index("factor")
    expected = simulated.posts.rating[:200].corr(scores_of(fitted, "Cold and Calculating"))
    assert found.estimate["Cold and Calculating"] == pytest.approx(expected)
    assert set(found.metric) == {"correlation"}
    assert set(fitted.sql("SELECT selection FROM validations").selection) == {"corpus small"}


def test_copies_of_an_author_s_post_neither_narrow_intervals_nor_leak_across_folds():
    rng = np.random.default_rng(0)
    labels, x, words = rng.integers(2, size=60) * 1.0, rng.standard_normal((60, 30)), rng.integers(10, 99, 60)
    names, once, often = list(map(str, range(30))), np.arange(60), np.repeat(np.arange(60), 20)
    few, many = (validation.against_label(labels[r], names, x[r], words[r], r, 0) for r in (once, often))
    assert (many[0].ci_low, many[0].ci_high) == pytest.approx((few[0].ci_low, few[0].ci_high))
    assert many[-2].kind == "cross-validated"
    assert many[-2].estimate < 0.65
    unclustered = validation.against_label(labels[often], names, x[often], words[often], np.arange(1200), 0)
    assert unclustered[-2].estimate > 0.8


@settings(max_examples=30)
@given(st.lists(st.integers(1, 4), min_size=3, max_size=20))
def test_a_weighted_correlation_equals_that_of_repeated_rows(counts):
    x, y = np.random.default_rng(0).standard_normal((2, len(counts)))
    expected = np.corrcoef(np.repeat(x, counts), np.repeat(y, counts))[0, 1]
    assert validation.weighted_correlation(y, x, np.array(counts, float)[:, None]) == pytest.approx(
        [expected]
    )


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["true", "FALSE", " Yes", "0", "1.0", "", "NA"], None, [1, 0, 1, 0, 1, np.nan, np.nan]),
        (["1", "2", "1"], None, [0, 1, 0]),
        (["1", "2.5", "-4", "inf"], None, [1, 2.5, -4, np.nan]),
        (["hate", "noHate", "skip", "Hate "], "hate", [1, 0, 0, 1]),
        (["0", "1", "2.0"], "2", [0, 0, 1]),
    ],
)
def test_labels_are_read_as_people_write_them(labels, positive, expected):
    np.testing.assert_array_equal(validation.code(labels, positive), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "nope"], "The kept columns are angry, rating, tone"),
        (["--label", "tone"], "--positive"),
        (["--label", "tone", "--positive", "sad"], "No post has the label 'sad'"),
        (["--label", "angry", "--until", "2020-01-20"], "Too few authors"),
        (["--label", "angry", "--since", "2030"], "No scored post"),
        (["--forum", "forum1"], "Name one with --label"),
        (["--sample", "0"], "1 to 100,000 posts"),
        (["--sample", "5", "--factor", "Nope"], "no factor 'Nope'"),
    ],
)
def test_a_mistake_gets_one_message(simulated, cli, arguments, message):
    result = cli(simulated.study, "validate", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_blind_sample_is_stratified_shuffled_and_can_be_read_back(fitted, simulated, cli, tmp_path):
    file = tmp_path / "sample.csv"
    arguments = ("validate", "--sample", 200, "--factor", VIOLENT, "-o", file)
    assert cli(fitted, *arguments).exit_code == 0
    sample = pd.read_csv(file)
    scores = scores_of(fitted, VIOLENT)
    assert list(sample.columns) == ["post_id", "text", "code"]
    assert sample.text.str.startswith("'=secret text, numéro").all()
    assert pd.qcut(scores, 5)[sample.post_id].value_counts().tolist() == [40] * 5
    assert abs(np.corrcoef(sample.index, scores[sample.post_id])[0, 1]) < 0.2
    assert list(fitted.validate_sample(factor=VIOLENT).post_id) == list(sample.post_id)
    assert file.stat().st_mode & 0o777 == 0o600
    assert "does not exist yet" in cli(fitted, *arguments).stderr
    assert "Fill in that column" in cli(fitted, "validate", "--codes", file).stderr

    truth = simulated.posts.angry[sample.post_id]
    sample["code"] = np.where(truth, "yes", "no")
    sample.to_csv(file, sep=";", index=False, encoding="cp1252")
    sample.to_excel(tmp_path / "sample.xlsx", index=False)
    for coded in (file, tmp_path / "sample.xlsx"):
        found = fitted.validate(codes=coded).set_index("factor")
        assert found.estimate[VIOLENT] == pytest.approx(roc_auc_score(truth, scores[sample.post_id]))
    assert "sample" not in " ".join(fitted.sql("SELECT label FROM validations")["label"])


def test_every_factor_of_the_paper_has_statements_of_each_stance():
    counts = pd.DataFrame(data.rows("statements.csv")).groupby(["factor", "stance"]).size()
    expected = {(name, s): 6 for name in table4().names for s in ("endorsing", "denying", "quoting")}
    assert counts.to_dict() == expected | {("", "off-topic"): 24}


def test_denial_is_measured_from_the_statements_scores(fitted):
    fitted.models_rename(VIOLENT, "Force")
    found = fitted.validate().set_index("factor")
    statements = pd.DataFrame(data.rows("statements.csv")).query("factor in (@VIOLENT, '')")
    weights = fitted.sql("SELECT weight FROM model_loadings WHERE factor = 'Force' AND active").weight
    with fitted._connect() as conn:
        encode = fitted._encoder(conn).encode
        raw = (
            encode(list(statements.text))
            @ encode([item.text for item in data.items()]).T
            @ weights.to_numpy()
        )
    means = pd.Series(raw).groupby(statements.stance.to_numpy()).mean()
    gap = means["denying"] - means["off-topic"]
    assert found.denial_above_off_topic["Force"] == pytest.approx(gap, rel=0.02)
    assert found.denial_share["Force"] == pytest.approx(
        gap / (means["endorsing"] - means["off-topic"]), rel=0.02
    )
    stored = fitted.sql("SELECT * FROM denial_checks").set_index("factor")
    assert stored.denying.to_dict() == found.denying.to_dict()


def test_statements_are_not_applied_to_factors_that_earned_no_name(fitted):
    fitted.fit(scale="General Extremist", activate=True)
    with pytest.raises(ExtremismError, match="has none of them"):
        fitted.validate()


def test_a_study_with_no_scores_says_to_embed_first(copy_study):
    with pytest.raises(ExtremismError, match="extremism embed"):
        copy_study(encoder=None).validate_sample()
