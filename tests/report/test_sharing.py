"""A report is safe to hand on, and shows nothing old as current."""

import re

import pandas as pd
import pytest

from extremism import data
from tests.report.material import DEMO, EVERYDAY, HOSTILE, forum


@pytest.fixture(scope="module")
def everything(written):
    files = [path for path in written.rglob("*.*") if path.suffix not in (".png", ".pdf")]
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def test_no_file_holds_a_post_an_author_or_a_path(full, everything):
    assert not [post for post in DEMO if len(post["text"]) > 40 and post["text"][:40] in everything]
    assert not [
        author
        for author in full.sql("SELECT DISTINCT author FROM user_scores").author
        if author in everything
    ]
    assert not re.search(r"(demo|history|sundry)_user_|\ba_[0-9a-f]{16}|u_a_", everything)
    assert data.DEMO.name not in everything


def test_small_cells_and_profile_pages_are_withheld_and_counted(page, everything):
    assert {"five_authors", "twenty_unsigned"} <= {row["Forum"] for row in page.tables["forum_scores"]}
    assert not re.search("four_authors|nineteen_unsigned|profile_owner", everything)
    assert "3 of 18 forums" in page.text["forums"]
    assert [row["Month"] for row in page.tables["corpus_month_scores"] if row["Corpus"] == "sundry"] == [
        "2020-01"
    ]


def test_a_study_that_keeps_names_shows_none(copy_study, report_of, tmp_path):
    study = copy_study()
    posts = pd.concat([pd.DataFrame(DEMO), forum("u_profile_owner", 8, 30)])
    posts.to_csv(file := tmp_path / "demo_user_01.csv", index=False)
    study.run(file, keep_names=True, only_forum=list(posts.forum.unique()))
    study.compare("forum", "u_profile_owner", "old_country")
    study.compare("forum", "number_one", "old_country", author=[f"demo_user_{n:02}" for n in range(1, 61)])
    page = report_of(study)
    assert "comparison_2" in page.tables
    assert not re.search("_user_|profile_owner", page.html)


def test_a_comparison_with_a_small_side_is_withheld(copy_study, full, report_of):
    study = copy_study(full)
    study.compare("forum", "four_authors", "garden")
    page = report_of(study)
    assert "four_authors" not in page.html
    assert "left out: 1 withheld" in page.text["comparisons"]


def test_examples_are_each_factors_top_posts_behind_a_warning(copy_study, demo, report_of):
    study = copy_study(demo)
    study.sql("UPDATE extremism_data.texts SET text = '<img src=x> ' || text")
    page = report_of(study, examples=True)
    top = study.sql(
        "SELECT text FROM post_scores JOIN posts USING (post_id) JOIN factors USING (factor) "
        "WHERE position = 1 ORDER BY score DESC LIMIT 3"
    )
    assert [row["Post"][:60] for row in page.tables["examples_1"]] == [
        " ".join(t.split())[:60] for t in top.text
    ]
    assert page.text["examples"].index("Content warning") < page.text["examples"].index("<img src=x>")
    assert "img" not in page.tags
    assert "holds no post text" not in page.text["header"]
    assert not re.search(r"\ba_[0-9a-f]{16}|<details[^>]* open", page.html)


def test_names_stay_text_in_the_page_and_the_files(page, written):
    assert "script" not in page.tags
    assert set(HOSTILE[:3]) <= {row["Forum"] for row in page.tables["heat_map"]}
    assert "'=1+1" in set(pd.read_csv(written / "figures" / "forum_heat_map.csv").forum)


def test_stale_means_are_refreshed_and_older_results_are_marked(copy_study, full, page, report_of):
    assert "out of date" not in page.html
    study = copy_study(full)
    study.refresh(force=True)
    assert not any(run["outdated"] for run in study.manifest()["analyses"])
    study.ingest(forum("newcomers", 5, 10))
    study.embed()
    later = report_of(study)
    assert "newcomers" in {row["Forum"] for row in later.tables["forum_scores"]}
    for section in ("comparisons", "forecasts", "trajectories", "validation"):
        assert "Possibly out of date" in later.text[section]
    study.compare("forum", "old_country", HOSTILE[0])
    assert "out of date" not in report_of(study).text["comparisons"]


def test_results_of_another_model_are_left_out(copy_study, full, report_of):
    study = copy_study(full)
    study.fit(factors=2, activate=True)
    page = report_of(study)
    assert not [
        name for name in page.tables if re.match("comparison|forecast|trajectory|validation|denial", name)
    ]
    assert "1 computed with a model that is not the active one" in page.text["forecasts"]
    assert study.manifest()["analyses"] == study.manifest()["validations"] == []


def test_a_sample_is_called_a_sample_and_unembedded_posts_are_not(copy_study, demo, report_of):
    study = copy_study(demo)
    study.ingest(forum("newcomers", 30, len(EVERYDAY)))
    text = report_of(study).text["posts"]
    assert f"say nothing of {len(EVERYDAY)} posts" in text
    assert "random sample" not in text
    study.embed(per_forum=10)
    page = report_of(study)
    for section in ("posts", "methods"):
        assert f"random sample of 310 of {300 + len(EVERYDAY)} posts" in page.text[section]
        assert "say nothing" not in page.text[section]
