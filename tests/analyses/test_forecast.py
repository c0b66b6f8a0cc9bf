import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from extremism.stats.calibration import calibration, precision_at
from extremism.stats.cohort import matched_cohort, paper_cohort
from extremism.stats.features import History
from extremism.stats.forecast import MatchedEvaluator, evaluate_as_paper
from tests.analyses.simulation import TARGET, simulate


def horizons(world, cohort):
    history = History(world.activity, cohort, 12)
    terms = [str(factor) for factor in range(world.scores.shape[1])]
    return {f.months_before: f.values for f in history.scores(world.means(history.cells), terms)}


def prepared(seed, **truth):
    world = simulate(seed, **truth)
    cohort = matched_cohort(world.activity, TARGET, lead_months=12, seed=seed)
    return MatchedEvaluator(cohort, seed), horizons(world, cohort)


def test_a_planted_drift_is_found_and_the_auc_rises_toward_joining():
    evaluator, values = prepared(0, drift=3)
    results = [evaluator.evaluate(values[months]) for months in (12, 6, 3, 0)]
    assert results[0].ci_low < 0.5 < results[0].ci_high
    assert np.all(np.diff([result.auc for result in results]) > 0.04)
    assert results[-1].ci_low > 0.8
    assert np.abs(results[-1].coefficients).argmax(axis=1).tolist() == [0] * 5


@pytest.mark.parametrize("truth", [{"jump": 3}, {"era": 2}])
def test_auc_stays_at_chance_when_groups_differ_only_after_joining_or_by_era(truth):
    results = []
    for seed in range(40):
        evaluator, values = prepared(seed, posts=15, **truth)
        results.append(evaluator.evaluate(values[0]))
    assert np.mean([result.auc for result in results]) == pytest.approx(0.5, abs=0.025)
    assert sum(result.ci_low > 0.5 for result in results) <= 2
    assert sum(result.ci_low < 0.5 < result.ci_high for result in results) >= 35


def test_the_papers_unmatched_controls_learn_the_era():
    world = simulate(0, era=2, posts=120)
    cohort = paper_cohort(world.activity, TARGET, random_dates=False)
    assert evaluate_as_paper(horizons(world, cohort)[0], cohort.case, 0).ci_low > 0.6


def test_more_noise_features_than_authors_stay_at_chance():
    evaluator, values = prepared(0, joiners=40, others=200, factors=300, posts=10)
    result = evaluator.evaluate(values[0])
    assert result.ci_low < 0.5 < result.ci_high


def test_matched_sets_share_a_fold():
    evaluator, _ = prepared(0)
    cohort = evaluator.cohort
    assert np.array_equal(evaluator.fold, evaluator.fold[cohort.case][cohort.matched_set])
    assert np.ptp(np.bincount(evaluator.fold[cohort.case])) <= 1


def test_a_folds_model_owes_nothing_to_the_fold():
    evaluator, values = prepared(0, drift=2)
    changed = np.where(evaluator.fold[:, None] == 0, values[0] * 50 + 9, values[0])
    before, after = (evaluator.evaluate(x).coefficients for x in (values[0], changed))
    assert np.array_equal(before[0], after[0])
    assert not np.allclose(before[1], after[1])


def test_a_holdout_tests_only_the_later_sets():
    evaluator, values = prepared(0, drift=3)
    later = evaluator.cohort.matched_set >= 70
    result = MatchedEvaluator(evaluator.cohort, 0, later).evaluate(values[0])
    assert np.array_equal(np.isfinite(result.probability), later)
    assert result.ci_low > 0.7


def test_the_permutation_null_tells_signal_from_none():
    evaluator, values = prepared(0, drift=3)
    none, signal = (evaluator.evaluate(values[months], permutations=19) for months in (12, 0))
    assert signal.p_value == 1 / 20
    assert signal.null_auc == pytest.approx(0.5, abs=0.04)
    assert none.p_value > 0.1


def test_constant_features_give_chance():
    evaluator, values = prepared(0)
    assert evaluator.evaluate(np.ones_like(values[0])).auc == pytest.approx(0.5)


def test_probabilities_are_calibrated():
    evaluator, values = prepared(0, drift=2, joiners=600, others=2000, posts=20)
    cohort = evaluator.cohort
    bands = calibration(cohort.case, evaluator.evaluate(values[0]).probability, cohort.weight)
    assert bands.predicted == pytest.approx(bands.observed, abs=0.06)
    assert np.ptp(bands.observed) > 0.5


def test_the_paper_protocol_equals_scikit_learn():
    rng = np.random.default_rng(0)
    case = np.arange(182) < 82
    values = rng.normal(size=(182, 11)) + 0.2 * case[:, None]
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    aucs = cross_val_score(LogisticRegression(), values, case, cv=folds, scoring="roc_auc")
    result = evaluate_as_paper(values, case, seed=3)
    interval = stats.t.interval(0.95, 4, aucs.mean(), stats.sem(aucs))
    assert (result.auc, result.ci_low, result.ci_high) == pytest.approx((aucs.mean(), *interval))


def test_at_a_low_base_rate_an_auc_of_nine_tenths_flags_mostly_the_wrong_people():
    gap = np.sqrt(2) * stats.norm.ppf(0.9)
    scores = stats.norm.ppf((np.arange(50_000) + 0.5) / 50_000)
    case = np.arange(100_000) < 50_000
    result = precision_at(0.001, case, np.concatenate([scores + gap, scores]), np.ones(100_000))
    expected = 0.001 * 0.5 / (0.001 * 0.5 + 0.999 * stats.norm.sf(gap))
    assert result.precision[result.target_recall == 0.5] == pytest.approx(expected, rel=0.01)
    assert result.ci_high.max() < 0.5


def test_a_few_unflagged_controls_do_not_promise_perfect_precision():
    result = precision_at(0.001, np.arange(100) >= 50, np.arange(100.0), np.ones(100))
    assert result.precision.max() < 0.1
    assert np.all((result.ci_low <= result.precision) & (result.precision <= result.ci_high))
