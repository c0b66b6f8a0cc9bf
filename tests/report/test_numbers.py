"""What the page and its files say equals what the views say."""

import hashlib
import json

import pandas as pd
import pytest
from scipy import stats

from extremism import data
from tests.report.material import DEMO, numbers


def shown(*values):
    """Equal once rounded to two decimals."""
    return pytest.approx(list(values), abs=0.00501)


def mean_and_interval(row):
    margin = stats.t.ppf(0.975, (row.authors or row.posts) - 1) * row.se
    return shown(row.mean, row.mean - margin, row.mean + margin)


@pytest.mark.parametrize(("field", "least"), [("corpus", 4), ("forum", 13)])
def test_means_intervals_and_counts_equal_the_views(full, page, field, least):
    listed = {row[field.capitalize()]: row for row in page.tables[f"{field}_scores"]}
    view = full.sql(f"SELECT * FROM {field}_scores WHERE {field} = ANY(%s)", [list(listed)])
    assert view[field].nunique() >= least
    for row in view.itertuples():
        cells = listed[getattr(row, field)]
        assert numbers(cells[row.factor]) == mean_and_interval(row)
        assert numbers(cells["Posts"]) == [row.posts]
        assert cells["Authors"] == str(row.authors or "unknown")


def test_months_equal_the_view(full, page):
    listed = {(row["Corpus"], row["Month"]): row for row in page.tables["corpus_month_scores"]}
    view = full.sql("SELECT * FROM corpus_month_scores WHERE authors >= 5")
    assert len(listed) == len(view) / view.factor.nunique() == 2 * 6 + 18 + 1
    for row in view.itertuples():
        assert numbers(listed[row.corpus, f"{row.month:%Y-%m}"][row.factor]) == mean_and_interval(row)


def test_the_heat_map_and_its_leaders_equal_the_view(full, page):
    view = full.sql("SELECT * FROM forum_scores").set_index(["forum", "factor"])
    rows = [row for row in page.tables["heat_map"] if row["Forum"].isascii()]
    assert [row["Forum"] for row in rows[:3]] == ["garden", "library", "town_hall"]
    for row in rows:
        for factor in row.keys() - {"Forum"}:
            assert numbers(row[factor]) == shown(view["mean"][row["Forum"], factor])
    view = view.query("(authors >= 5 or authors == 0 and posts >= 20) and not forum.str.startswith('u_')")
    clusters = view.authors.where(view.authors > 0, view.posts)
    lowest = view["mean"] - stats.t.ppf(1 - 0.025 / len(view), clusters - 1) * view.se
    named = [row for row in page.tables["leaders"] if row["Authors"]]
    assert named
    for row in named:
        assert row["Forum"] == lowest.xs(row["Factor"], level="factor").idxmax()


def test_the_comparison_equals_its_view(full, page):
    view = full.sql("SELECT * FROM compare_results ORDER BY position")
    for cells, row in zip(page.tables["comparison_1"], view.itertuples(), strict=True):
        assert cells["Factor"] == row.factor
        assert numbers(cells["Difference, 95% interval"]) == shown(row.difference, row.ci_low, row.ci_high)
        assert numbers(f"{cells['First group']} {cells['Second group']}") == shown(row.mean_a, row.mean_b)
    assert f"differ on {(view.p_adjusted < 0.05).sum()} of {len(view)} factors" in page.text["comparisons"]


def test_the_forecast_equals_its_view(full, page):
    columns = {
        "factors": "Factor scores",
        "activity": "Baseline: activity",
        "forums": "Baseline: earlier forums",
    }
    listed = {int(row["Months before"]): row for row in page.tables["forecast_2"]}
    view = full.sql("SELECT * FROM forecast_results")
    assert len(view) == 9
    for row in view.itertuples():
        assert numbers(listed[row.months_before][columns[row.features]]) == shown(
            row.auc, row.ci_low, row.ci_high
        )
    last = view.query("features == 'factors' and months_before == 0").iloc[0]
    assert (
        f"30 joiners from 60 controls with AUC {last.auc:.2f} (95% interval {last.ci_low:.2f} to {last.ci_high:.2f}), "
        "which is better than chance"
    ) in page.text["forecasts"]


def test_the_trajectory_equals_its_views(full, page, written):
    view = full.sql("SELECT * FROM trajectory_changes ORDER BY position")
    for cells, row in zip(page.tables["trajectory_3"], view.itertuples(), strict=True):
        assert numbers(cells["Difference, 95% interval"]) == shown(row.difference, row.ci_low, row.ci_high)
    curves = full.sql("SELECT * FROM trajectory_results ORDER BY position")
    drawn = pd.read_csv(written / "figures" / "trajectory_3.csv")
    assert list(drawn.smoothed) == pytest.approx(list(curves.smoothed), nan_ok=True)


def test_validation_equals_its_views(full, page):
    for cells, row in zip(
        page.tables["validation_1"], full.sql("TABLE validations").itertuples(), strict=True
    ):
        assert numbers(cells["Estimate, 95% interval"]) == shown(row.estimate, row.ci_low, row.ci_high)
    for cells, row in zip(page.tables["denial"], full.sql("TABLE denial_checks").itertuples(), strict=True):
        assert numbers(f"{cells['Denying']} {cells['Off topic']}") == shown(row.denying, row.off_topic)


def test_the_model_equals_its_views_and_table_4(full, page, written):
    factors = full.sql("TABLE factors").set_index("factor")
    for cells, row in zip(page.tables["factors"], factors.itertuples(), strict=True):
        assert cells["Replicates"] == ("yes" if row.replicates else "no")
        assert numbers(cells["Congruence"]) == shown(*[row.congruence] * pd.notna(row.congruence))
    loadings = full.sql("TABLE factor_loadings").set_index(["factor", "item_id"]).loading
    printed = {
        (row["factor"], row["item_id"]): float(row["loading"]) for row in data.rows("table4_loadings.csv")
    }
    expected = {key for key in printed if key[0] in factors.index}
    assert {(row["Factor"], row["Item"]) for row in page.tables["loadings"]} == expected != set()
    for row in page.tables["loadings"]:
        key = row["Factor"], row["Item"]
        assert numbers(f"{row['Printed']} {row['Model']}") == shown(printed[key], loadings[key])
    scree, view = (
        pd.read_csv(written / "figures" / "scree.csv"),
        full.sql("TABLE model_eigenvalues").query("active"),
    )
    for column in ("eigenvalue", "threshold"):
        assert list(scree[column]) == pytest.approx(list(view[column]))


def test_the_filters_are_counted(full, page):
    passed = len(full.sql("SELECT post_id FROM posts"))
    assert f"Of the study's {passed + 9:,} posts, {passed:,} (over 99%) passed" in page.text["posts"]
    assert "4 too short, 3 removed or deleted and 2 in another language" in page.text["posts"]


def test_the_manifest_says_how_the_numbers_were_made(full, page, written):
    manifest = json.loads((written / "manifest.json").read_text(encoding="utf-8"))
    demo = manifest["inputs"][0]
    assert demo["sha256"] == hashlib.sha256(data.DEMO.read_bytes()).hexdigest()
    assert (demo["rows_read"], demo["options"]["min_words"], demo["options"]["language"]) == (309, 10, "en")
    status = full.status().set_index("measure").value
    assert [manifest["encoder"][key] for key in ("name", "revision", "precision")] == list(
        status[["encoder", "revision", "precision"]]
    )
    assert [item["text"] for item in manifest["items"]] == [item.text for item in data.items()]
    assert (manifest["model"]["name"], manifest["model"]["settings"]["seed"]) == (status["model"], 0)
    assert {run["kind"]: run["seed"] for run in manifest["analyses"]} == {
        "compare": None,
        "forecast": 0,
        "trajectory": 0,
    }
    assert manifest["versions"]["pandas"] == pd.__version__
    assert full.manifest() | {"written_at": None} == manifest | {"written_at": None}
    assert demo["sha256"] in page.text["methods"]


def test_the_methods_follow_the_options(copy_study, demo, report_of, tmp_path):
    study = copy_study(demo)
    study.ingest(data.DEMO)
    assert len(study.manifest()["inputs"]) == 1
    assert "10 or more words in English" in report_of(study).text["methods"]
    study.ingest(data.DEMO, corpus="late", since="2024-06-01", only_forum="number_one")
    page = report_of(study)
    assert (
        "Part of the input was limited to chosen forums and posts from 2024-06-01 on." in page.text["methods"]
    )
    assert "9 are model-written reconstructions" in page.text["methods"]
    kept = [post for post in DEMO if post["forum"] == "number_one" and post["created_at"] >= "2024-06"]
    assert sum(numbers(row["Rows"])[0] for row in page.tables["skipped"]) == len(DEMO) - len(kept)
