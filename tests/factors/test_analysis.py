"""The factor statistics, against R psych, simulation and planted structures."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from extremism import data
from extremism.errors import ExtremismError
from extremism.model import Encoding, Selection, Settings
from extremism.stats import adequacy, extraction, fitting, moments
from extremism.stats.congruence import match
from extremism.stats.patterns import Pattern, keys, pattern_of, table4

PSYCH = Path(__file__).parent / "psych"


def numbered(count, per_scale=4):
    return [data.Item(f"item_{i + 1:02}", f"scale {i // per_scale}", f"Text {i}") for i in range(count)]


def fit(x, items=None, target=None, groups=None, **settings):
    items = items or numbered(x.shape[1])
    groups = np.arange(len(x)) % moments.GROUPS if groups is None else groups
    sample = moments.gather([(groups, np.ones(len(x)), x)], *x.shape, seed=0)
    columns, selection = fitting.Columns(items, items), Selection(corpora={"all": len(x)})
    return fitting.fit(
        "m", sample, columns, Settings(**settings), Encoding(encoder="e", revision="r"), selection, target
    )


def loadings(model):
    return np.array([factor.loadings for factor in model.factors]).T


def scores(model, x):
    return np.column_stack([b + x @ w for b, w in map(model.raw_weights, model.factors)])


def planted(posts=2000, factors=3, each=5, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.kron(np.eye(factors), np.ones((each, 1))) * rng.uniform(0.6, 0.8, (factors * each, 1))
    noise = rng.standard_normal((posts, len(truth))) * np.sqrt(1 - (truth**2).sum(axis=1))
    return 0.4 + 0.05 * (rng.standard_normal((posts, factors)) @ truth.T + noise), truth


@pytest.fixture(scope="module", params=[("clear", 3), ("general", 4)], ids=lambda param: param[0])
def psych(request):
    name, factors = request.param
    with (PSYCH / f"{name}_results.csv").open() as file:
        results = {key: np.array(values.split(), float) for key, values in csv.reader(file)}
    return np.loadtxt(PSYCH / f"{name}_scores.csv", delimiter=",", skiprows=1), factors, results


@pytest.fixture(scope="module")
def pool(shared):
    ids = [item.item_id for item in data.items()]
    return pd.read_parquet(shared / "reference" / "pool_item_scores.parquet")[ids].to_numpy(float)


@pytest.mark.parametrize("scoring", ["regression", "tenberge"])
@pytest.mark.parametrize("rotation", ["promax", "oblimin", "varimax", "target"])
@pytest.mark.parametrize("method", ["minres", "ml", "pa"])
def test_a_fit_equals_psych(psych, method, rotation, scoring, monkeypatch):
    monkeypatch.setattr(fitting, "SPLITS", 1)
    x, k, results = psych
    ids = [item.item_id for item in numbered(x.shape[1])]
    target = Pattern(list("abcd"[:k]), ids, np.kron(np.eye(k), np.ones((x.shape[1] // k, 1))))
    model = fit(x, target=target, factors=k, method=method, rotation=rotation, scores=scoring)

    def expected(what):
        return results[f"{method} {rotation} {what}"].reshape(-1, k)

    # psych leaves a target rotation in the target's order, and sorts the others by variance.
    order = match(expected("loadings"), loadings(model)).partners if rotation == "target" else np.arange(k)
    phi = np.array([factor.factor_correlations for factor in model.factors])
    assert loadings(model)[:, order] == pytest.approx(expected("loadings"), abs=1e-3)
    assert phi[np.ix_(order, order)] == pytest.approx(expected("phi"), abs=1e-3)
    assert scores(model, x)[:10, order] == pytest.approx(expected(scoring), abs=1e-3)
    assert [i.communality for i in model.items] == pytest.approx(expected("communalities").ravel(), abs=1e-3)
    assert model.diagnostics.converged


def test_diagnostics_equal_psych(psych):
    x, k, results = psych
    model = fit(x, numbered(x.shape[1], x.shape[1] // k), factors=k)
    found = model.diagnostics
    assert [found.kmo] + [item.kmo for item in model.items] == pytest.approx(results["kmo"], abs=1e-6)
    assert found.bartlett_chi_square == pytest.approx(results["bartlett"][0], rel=1e-6)
    assert found.scales[0].alpha == pytest.approx(results["alpha"][0], abs=1e-6)
    assert found.scales[0].omega == pytest.approx(results["omega"][0], abs=1e-4)
    assert found.scales[0].alpha > found.scales[0].random_alpha


def test_weighted_covariance_equals_r(psych):
    x, _, results = psych
    total = moments.Moments.of(x[:, :3], np.repeat([1.0, 5.0], [100, len(x) - 100]))
    assert total.covariance.ravel() == pytest.approx(results["weighted covariance"], rel=1e-6)


@hypothesis_settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 15), st.floats(0.1, 10), st.integers(2, 9)), min_size=1, max_size=9))
def test_moments_do_not_depend_on_batching(shapes):
    rng = np.random.default_rng(0)
    batches = [(np.full(n, group), np.full(n, weight), rng.random((n, 3))) for group, weight, n in shapes]
    x = np.vstack([batch[2] for batch in batches])
    weights = np.repeat([shape[1] for shape in shapes], [shape[2] for shape in shapes])
    total = moments.gather(batches, len(x), 3, seed=0).total
    assert total.covariance == pytest.approx(np.cov(x.T, aweights=weights))
    assert total.means == pytest.approx(np.average(x, axis=0, weights=weights))


@pytest.mark.parametrize(("posts", "items"), [(40, 10), (500, 20)])
def test_horn_thresholds_equal_brute_force(posts, items):
    rng = np.random.default_rng(1)
    null = [np.linalg.eigvalsh(np.corrcoef(rng.standard_normal((items, posts))))[::-1] for _ in range(3000)]
    horn = adequacy.horn(np.eye(items), posts, seed=2, draws=3000)
    assert horn.thresholds == pytest.approx(np.percentile(null, 95, axis=0), rel=0.02)
    assert horn.null_means == pytest.approx(np.mean(null, axis=0), rel=0.01)


def test_a_planted_structure_is_recovered():
    x, truth = planted()
    model = fit(x)
    assert [factor.name for factor in model.factors] == ["Factor 1", "Factor 2", "Factor 3"]
    assert loadings(model)[:, match(truth, loadings(model)).partners] == pytest.approx(truth, abs=0.06)
    assert min(factor.lowest_stability for factor in model.factors) > 0.97
    assert model.diagnostics.warnings == []


def test_percentiles_and_score_correlations_describe_the_scores():
    x, _ = planted()
    model = fit(x)
    found = scores(model, x)
    expected = np.percentile(found, range(101), axis=0, method="inverted_cdf").T
    assert np.array([f.quantiles for f in model.factors]) == pytest.approx(expected, abs=0.03)
    assert np.array([f.score_correlations for f in model.factors]) == pytest.approx(np.corrcoef(found.T))


@pytest.mark.parametrize("seed", range(20))
def test_noise_gives_no_factors(seed):
    with pytest.raises(ExtremismError, match="finds no factors"):
        fit(np.random.default_rng(seed).normal(0.4, 0.05, (500, 12)))


def test_a_factor_that_one_author_supplies_is_unstable():
    x, _ = planted(factors=2)
    rng = np.random.default_rng(3)
    extra = rng.normal(0.4, 0.02, (len(x), 12))
    groups = np.arange(len(x)) % moments.GROUPS
    extra[groups == 0, :4] += rng.normal(0, 0.15, ((groups == 0).sum(), 1))
    model = fit(np.hstack([x, extra]), groups=groups, factors=3)
    [lonely] = [factor for factor in model.factors if factor.stability < 0.85]
    assert set(lonely.top_items) <= {"item_11", "item_12", "item_13", "item_14"}
    assert any("Not stable" in warning and lonely.name in warning for warning in model.diagnostics.warnings)


def test_keying_flips_a_loading_and_leaves_the_scores():
    x, _ = planted()
    items = numbered(15)
    plain = fit(x, items)
    keyed = fit(x, [data.Item("item_01", "scale 0", "Text", reverse_keyed=True), *items[1:]])
    assert loadings(keyed)[0] == pytest.approx(-loadings(plain)[0], abs=1e-5)
    assert scores(keyed, x) == pytest.approx(scores(plain, x), abs=1e-4)
    assert pattern_of(keyed).loadings == pytest.approx(pattern_of(plain).loadings, abs=1e-5)


def test_factors_do_not_depend_on_item_order_or_seed():
    x, _ = planted()
    backwards = fit(x[:, ::-1], numbered(15)[::-1], seed=5)
    assert loadings(backwards)[::-1] == pytest.approx(loadings(fit(x)), abs=1e-3)


@pytest.mark.parametrize("method", ["minres", "ml", "pa"])
def test_a_heywood_case_is_reported(method):
    # One factor needs a loading of sqrt(0.8 * 0.8 / 0.5) > 1 on the first item.
    r = [[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]
    x = np.random.default_rng(0).multivariate_normal([0, 0, 0], r, 1000) / 20
    model = fit(x, factors=1, method=method)
    assert [item.heywood for item in model.items] == [True, False, False]
    assert any("Heywood" in warning and "item_01" in warning for warning in model.diagnostics.warnings)


def test_non_convergence_is_reported(monkeypatch):
    real = extraction.minimize
    monkeypatch.setattr(extraction, "minimize", lambda *a, **k: real(*a, **k | {"options": {"maxiter": 1}}))
    found = fit(planted()[0]).diagnostics
    assert not found.converged
    assert "did not converge" in found.warnings[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x[:12], "15 items need at least 20.*has 12 posts"),
        (lambda x: np.c_[x, np.full(len(x), 0.3)], "constant.*item_16"),
        (lambda x: np.c_[x, x[:, 2]], "duplicates.*item_03 and item_16"),
        (lambda x: np.c_[x, (x[:, 0] + x[:, 7]) / 2], "weighted sum.*item_01, item_08, item_16"),
        (lambda x: np.tile(x[:6], (50, 1)), "only 5 independent ways"),
        (lambda x: np.tile(x[:1], (50, 1)), "Every post has the same"),
    ],
)
def test_data_that_cannot_be_fitted_is_refused_with_the_cause(spoil, message):
    with pytest.raises(ExtremismError, match=message):
        fit(spoil(planted()[0]).astype(np.float32))


def test_more_factors_than_the_items_identify_are_refused():
    with pytest.raises(ExtremismError, match="15 items allow 1 to 10 factors"):
        fit(planted()[0], factors=11)


def test_a_structure_planted_from_table_4_earns_its_names_only_with_the_right_labels():
    rng, items, paper = np.random.default_rng(0), data.items(), table4()
    x = 0.4 + 0.03 * (
        rng.standard_normal((3000, 4)) @ paper.loadings[:, :4].T + rng.normal(0, 0.7, (3000, 89))
    )
    model = fit(x, items)
    assert {factor.name for factor in model.factors} == set(paper.names[:4])
    violent = next(factor for factor in model.factors if factor.name == "Radical and Violent Intent")
    by_item = dict(zip([item.item_id for item in items], violent.loadings, strict=True))
    assert by_item["vio_01"] > 0.5 > -0.5 > by_item["vio_04"]
    assert not any(factor.replicates for factor in fit(x[:, rng.permutation(89)], items).factors)


def test_the_pool_equals_psych_and_the_paper(pool, shared):
    model = fit(pool, data.items(), factors=11)
    expected = pd.read_csv(shared / "reference" / "psych_pool_loadings.csv", index_col=0).to_numpy()
    signs = np.sign((expected * loadings(model)).sum(axis=0))
    phi = np.array([factor.factor_correlations for factor in model.factors]) * np.outer(signs, signs)
    assert loadings(model) * signs == pytest.approx(expected, abs=1e-3)
    assert phi == pytest.approx(
        pd.read_csv(shared / "reference" / "psych_pool_phi.csv", index_col=0).to_numpy(), abs=1e-3
    )
    found = model.diagnostics
    assert (found.kmo, found.bartlett_chi_square) == pytest.approx((0.9424624, 1583353), rel=1e-6)
    assert (found.bartlett_df, found.horn_factors) == (3916, 10)
    assert found.naming_threshold == pytest.approx(0.51, abs=0.01)

    paper = table4()
    printed = paper.loadings * keys(data.items())[:, None]
    ours = loadings(model)[:, [[f.paper_factor for f in model.factors].index(name) for name in paper.names]]
    assert (printed != 0).sum() == 88
    assert np.abs(ours - printed)[printed != 0].mean() <= 0.11
    assert set(paper.names[:5]) <= {factor.name for factor in model.factors}


@pytest.mark.parametrize("rotation", ["promax", "target"])
def test_the_pool_with_shuffled_labels_earns_no_name(pool, rotation):
    model = fit(
        pool[:, np.random.default_rng(0).permutation(89)], data.items(), factors=11, rotation=rotation
    )
    assert [factor.name for factor in model.factors] == [f"Factor {n}" for n in range(1, 12)]
