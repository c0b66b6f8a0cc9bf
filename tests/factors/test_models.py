"""Fitting in a study, and keeping, switching and moving models."""

import json

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from extremism import data, model
from extremism.errors import ExtremismError
from extremism.stats.patterns import table4
from extremism.store import aggregates, fitting, items, models
from scripts import reference_sample
from tests.support import SMALL_ENCODER

DOZEN = {"scale": "Dirty Dozen", "factors": 1}


def post_scores(study):
    return study.sql("SELECT * FROM post_scores").pivot(index="post_id", columns="factor", values="score")


def test_sql_scores_are_the_regression_scores_of_the_stored_loadings(simulated):
    study, x = simulated.study, simulated.scores
    z = (x - x.mean()) / x.std() * [-1 if item.reverse_keyed else 1 for item in data.items()]
    loadings = study.sql("SELECT * FROM factor_loadings").pivot(
        index="item_id", columns="factor", values="loading"
    )
    pairs = study.sql("SELECT * FROM model_correlations WHERE active").pivot(
        index="factor", columns="other_factor"
    )
    expected = z.to_numpy() @ np.linalg.solve(z.corr(), loadings.loc[z.columns] @ pairs["factor_correlation"])
    found = post_scores(study)
    assert set(found.columns) == set(table4().names[:4])
    assert found.to_numpy() == pytest.approx(expected, abs=1e-4)
    assert pairs["score_correlation"].to_numpy() == pytest.approx(found.corr().to_numpy(), abs=1e-5)


def test_diagnostics_are_visible_in_sql(simulated):
    study, x = simulated.study, simulated.scores
    row = study.sql("SELECT * FROM models WHERE active").iloc[0]
    eigenvalues = np.linalg.eigvalsh(x.corr())[::-1]
    assert (row.model, row.posts, row.factors, row.horn_factors, row.heywood_cases) == ("base", 900, 4, 4, 0)
    assert row.first_factor_share == pytest.approx(eigenvalues[0] / 89)
    scree = study.sql("SELECT * FROM model_eigenvalues WHERE active ORDER BY position")
    assert scree.eigenvalue.to_numpy() == pytest.approx(eigenvalues)
    violence = x.filter(like="vio_")
    alpha = 7 / 6 * (1 - violence.var().sum() / violence.sum(axis=1).var())
    scales = study.sql("SELECT * FROM model_scales WHERE active").set_index("scale")
    assert scales.alpha["Violent Intention"] == pytest.approx(alpha)
    assert study.sql("SELECT * FROM factors").stability.min() > 0.9


def test_filters_and_small_batches_give_the_moments_of_the_selected_posts(fitted, simulated, monkeypatch):
    monkeypatch.setattr(fitting, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(fitting, "POSTS_PER_READER", 50)
    fitted.fit("some", corpus="large", forum=["forum0", "forum1"], until="2022-01-01", item="ext_01", **DOZEN)
    posts = simulated.posts
    wanted = (posts.corpus == "large") & (posts.forum != "forum2") & (posts.created_at < "2022-01-01")
    x = simulated.scores[wanted].filter(regex="dd_|ext_01")
    found = fitted.sql("SELECT * FROM model_items WHERE model = 'some'")
    assert list(found.item_id) == list(x.columns)
    assert found["mean"].to_numpy() == pytest.approx(x.mean().to_numpy())
    assert found["sd"].to_numpy() == pytest.approx(x.std().to_numpy())


def test_balance_gives_each_corpus_the_same_weight(fitted, simulated):
    fitted.fit("even", balance=True, scale="General Extremist")
    expected = simulated.scores.groupby(simulated.posts.corpus).mean().mean().filter(like="gen_")
    found = fitted.sql("SELECT mean FROM model_items WHERE model = 'even'")["mean"]
    assert found.to_numpy() == pytest.approx(expected.to_numpy())
    effective = fitted.sql("SELECT effective_posts FROM models WHERE model = 'even'").iloc[0, 0]
    assert effective == pytest.approx(4 / (1 / 200 + 1 / 700), abs=0.01)


def test_models_live_side_by_side_and_use_switches_every_view(fitted, cli):
    before = post_scores(fitted)
    assert [row["factor"] for row in cli.rows(fitted, "fit", "--scale", "General Extremist")] == ["Factor 1"]
    pd.testing.assert_frame_equal(post_scores(fitted), before)
    cli.rows(fitted, "models", "use", "fit-1")
    for view in ("post_scores", "factors", "factor_loadings", "forum_scores", "user_month_scores"):
        assert list(fitted.sql(f"SELECT DISTINCT factor FROM {view}").factor) == ["Factor 1"]
    assert [row["model"] for row in cli.rows(fitted, "models", "list") if row["active"]] == ["fit-1"]
    fitted.models_use("base")
    pd.testing.assert_frame_equal(post_scores(fitted), before)
    assert "fit-1" not in [row["model"] for row in cli.rows(fitted, "models", "delete", "fit-1")]


def test_a_switch_that_fails_changes_nothing(fitted, monkeypatch):
    def fail(*_, **__):
        raise ExtremismError("stopped")

    monkeypatch.setattr(aggregates, "refresh", fail)
    with pytest.raises(ExtremismError, match="stopped"):
        fitted.fit("next", activate=True, **DOZEN)
    assert fitted.sql("SELECT model, active FROM models WHERE NOT built_in").to_numpy().tolist() == [
        ["base", True]
    ]


def test_an_exported_model_holds_no_post_and_scores_alike_elsewhere(
    fitted, simulated, copy_study, cli, tmp_path
):
    fitted.fit("mine", forum="forum1", activate=True, **DOZEN)
    assert cli(fitted, "models", "export", "-o", tmp_path / "m.json").exit_code == 0
    text = (tmp_path / "m.json").read_text(encoding="utf-8")
    assert "secret" not in text
    assert json.loads(text)["encoding"]["encoder"] == SMALL_ENCODER
    assert cli(fitted, "models", "export", "mine").stdout == text

    other = copy_study(simulated.study)
    (tmp_path / "m.json").write_text(text, encoding="utf-16")  # as PowerShell's > saves it
    for _ in range(2):
        cli.rows(other, "models", "import", tmp_path / "m.json", "--activate")
    pd.testing.assert_frame_equal(post_scores(other), post_scores(fitted))


def test_a_model_brings_its_own_wording_and_leaves_the_study_s(simulated, study, tmp_path):
    document = json.loads(simulated.study.models_export())
    document["items"][0]["text"] = "A wording that this study has never seen."
    (tmp_path / "m.json").write_text(json.dumps(document))
    study.models_import(tmp_path / "m.json", activate=True)
    assert study.sql("SELECT text FROM items").text[0] == data.items()[0].text
    weights = study.sql("SELECT weights::real[] AS w FROM extremism_derived.active_factors").w[0]
    assert (len(weights), weights[0]) == (90, 0)
    assert weights[89] == pytest.approx(document["factors"][0]["weights"][0] / document["items"][0]["sd"])


def test_a_model_refuses_another_encoder(fitted, built_in, tmp_path):
    with pytest.raises(ExtremismError, match=r"belongs to the encoder mixedbread.*uses.*MiniLM"):
        fitted.models_use("eleven")
    fitted.models_export("base", tmp_path / "m.json")
    with pytest.raises(ExtremismError, match=r"belongs to the encoder.*MiniLM"):
        built_in.study.models_import(tmp_path / "m.json")
    assert list(built_in.study.sql("SELECT model FROM models").model) == ["eleven"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d["factors"][0]["weights"].pop(), "one weight per item"),
        (lambda d: d["factors"][0]["weights"].__setitem__(0, float("nan")), "weights"),
        (lambda d: d["factors"][0].update(name=d["factors"][1]["name"]), "same name"),
        (lambda d: d["items"][3].update(sd=0), r"items\[3\].sd"),
        (lambda d: d["items"][3].update(text="a\0b"), "NUL"),
        (lambda d: d["items"][3].update(text="a\ud800"), "not a model file"),
        (lambda d: d["diagnostics"].update(posts=10**30), "posts"),
        (lambda d: d.update(format=2), "format"),
        (lambda d: d.pop("encoding"), "encoding"),
    ],
)
def test_a_damaged_model_file_is_refused_with_the_cause(spoil, message, tmp_path):
    document = json.loads(model.built_in_path(1).read_bytes())
    spoil(document)
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(ExtremismError, match=message):
        model.read(tmp_path / "m.json")


def test_compare_gives_tucker_congruence(fitted, cli):
    fitted.fit("dozen", **DOZEN)
    table = fitted.sql("SELECT * FROM model_loadings").pivot(index="item_id", columns=["model", "factor"])
    a, b = (
        table.loading.fillna(0)[key] for key in [(name, "Cold and Calculating") for name in ("dozen", "base")]
    )
    [row] = cli.rows(fitted, "models", "compare", "dozen", "base")
    assert row["other_factor"] == "Cold and Calculating"
    assert row["congruence"] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))
    assert fitted.models_compare("base", "dozen").other_factor.isna().sum() == 3
    assert fitted.models_compare("base").congruence.min() > 0.95
    assert len(fitted.models_compare("base", every_pair=True)) == 44


def test_rotation_toward_another_model_comes_closer_to_it(fitted):
    fitted.fit("square", rotation="varimax")
    fitted.fit("aimed", rotation="target", target="square")
    assert fitted.models_compare("aimed", "square").congruence.min() > 0.99999
    assert fitted.models_compare("base", "square").congruence.min() < 0.9999


def test_a_renamed_factor_keeps_its_scores_and_exports_its_name(fitted, cli):
    name = 'Ruthless\'; "100%" {x}'
    before = post_scores(fitted)["Cold and Calculating"]
    cli.rows(fitted, "models", "rename", "cold and calculating", name)
    assert list(post_scores(fitted)[name]) == list(before)
    assert name in set(fitted.sql("SELECT factor FROM corpus_scores").factor)
    assert name in [factor["name"] for factor in json.loads(fitted.models_export())["factors"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "--name", "base"], "already has a model named 'base'"),
        (["fit", "--name", "eleven-9"], "belongs to the built-in model"),
        (["fit", "--name", "", "--scale", "Dirty Dozen"], "1 to 200 characters"),
        (["fit", "--scale", "Nope"], "no scale 'Nope'"),
        (["fit", "--item", "dd_01", "--item", "dd_02"], "3 to 500 items"),
        (["fit", "--until", "2020-02-01"], "89 items need at least 91, and the selection has 30 posts"),
        (["fit", "--since", "2030"], "No scored post matches"),
        (["fit", "--target", "base"], "--target goes with --rotation target"),
        (["fit", "--seed", "-1"], "--seed must be"),
        (["models", "use", "nope"], "The choices are eleven, base"),
        (["models", "delete", "base"], "is active"),
        (["models", "delete", "eleven"], "cannot be deleted"),
        (["models", "import", "absent.json"], "Cannot read absent.json"),
        (["models", "rename", "Nope", "x"], "has no factor 'Nope'"),
        (["models", "rename", "Cold and Calculating", "revolutionary attitude"], "already named"),
    ],
)
def test_a_mistake_gets_one_message(simulated, cli, arguments, message):
    result = cli(simulated.study, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr


def test_an_empty_study_says_to_embed_first(study):
    with pytest.raises(ExtremismError, match="No post has been scored"):
        study.fit()


def test_a_model_keeps_its_wording_when_an_item_is_replaced(fitted):
    before = post_scores(fitted)
    with fitted._connect() as conn:
        items.add(conn, [data.Item("dd_01", "Dirty Dozen", "Another wording.")])
    pd.testing.assert_frame_equal(post_scores(fitted), before)


def test_a_new_study_scores_with_the_newest_built_in(built_in):
    newest = list(model.built_ins().values())[-1]
    means, sds = np.array([(item.mean, item.sd) for item in newest.items]).T
    z = (built_in.scores - means) / sds * [-1 if item.reverse_keyed else 1 for item in newest.items]
    expected = z.to_numpy() @ np.array([factor.weights for factor in newest.factors]).T
    assert post_scores(built_in.study)[table4().names].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_a_study_keeps_its_built_in_when_a_newer_one_ships(built_in, monkeypatch):
    study, shipped = built_in.study, model.built_ins()
    before, newest = post_scores(study), list(shipped.values())[-1]
    newer = replace(newest, version=99, factors=[replace(f, weights=f.loadings) for f in newest.factors])
    monkeypatch.setattr(models, "built_ins", lambda: shipped | {"eleven-99": newer})
    with study._connect() as conn:
        models.adopt_encoder(conn, newest.encoding.encoder, newest.encoding.revision)
    pd.testing.assert_frame_equal(post_scores(study), before)
    assert "eleven-99" in set(study.models_list().model)
    study.models_use("eleven-99")
    assert not np.allclose(post_scores(study), before)
    study.models_use(f"eleven-{newest.version}")
    pd.testing.assert_frame_equal(post_scores(study), before)


@pytest.mark.parametrize("eleven", model.built_ins().values(), ids=model.built_ins())
def test_a_built_in_has_the_paper_s_factors_and_marks_those_that_do_not_replicate(eleven):
    paper = table4()
    assert [factor.name for factor in eleven.factors] == paper.names
    assert [item.item for item in eleven.items] == data.items()
    for factor, printed in zip(eleven.factors, paper.on(data.items()).T, strict=True):
        earned = factor.congruence > eleven.diagnostics.naming_threshold
        assert factor.replicates == (earned and factor.stability >= 0.85)
        assert (factor.scored_by == "printed loadings") == (not factor.replicates)
        assert (factor.loadings == list(printed)) == (not factor.replicates)
        assert factor.quantiles == sorted(factor.quantiles)


@pytest.mark.parametrize("eleven", model.built_ins().values(), ids=model.built_ins())
def test_a_built_in_gets_the_known_groups_right(eleven, shared):
    x = pd.read_parquet(shared / "reference" / "pool_item_scores.parquet").set_index("id")
    x = x[[item.item_id for item in eleven.items]]
    posts = pd.DataFrame(reference_sample.read(shared / "corpora", "pool")).set_index("id")
    scores = pd.DataFrame({f.name: x @ eleven.raw_weights(f)[1] for f in eleven.factors})
    corpora, forums = scores.groupby(posts.corpus).mean(), scores.groupby(posts.forum).mean()
    leaders = corpora.idxmax()[["Cold and Calculating", "Moral Detachment", "Xenophobia"]]
    assert list(leaders) == ["incel", "incel", "stormfront"]
    assert corpora["Radical and Violent Intent"].idxmin() == "general"
    left = forums["Anti-capitalism"][["communism", "Anarchism"]]
    assert left.min() > corpora["Anti-capitalism"][["incel", "stormfront"]].max()
