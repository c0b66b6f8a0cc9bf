"""Authors, forums and kept columns: spellings, pseudonyms and attributes."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from extremism import ExtremismError
from tests.loading.material import column, everything, post, rows, sentence
from tests.support import write_posts


def test_a_numeric_author_is_one_person_however_pandas_wrote_them(study, load):
    load(post("a", author="1001.0"), post("b", author=1001))
    study.erase(author="1001")
    assert study.sql("SELECT * FROM posts").empty


@pytest.mark.parametrize("keep_names", [False, True])
def test_names_that_differ_only_in_case_are_the_same(study, load, keep_names):
    load(post("a", author="Ann"), post("b", author="ANN", forum="boats"), keep_names=keep_names)
    load(post("c", author="ann", forum="BOATS"))
    [(author, forum)] = rows(study, "SELECT DISTINCT author, forum FROM posts")
    assert (author == "Ann", forum) == (keep_names, "Boats")


def test_no_name_reaches_a_table_or_a_message(study, cli, tmp_path):
    extra = {
        "link_author": "Quillon",
        "permalink": "/r/u_Zephyrine/1/user/Quillon",
        "flair": "Zephyrine's boat",
    }
    extra |= {"home_subreddit": "u_Quillon", "thread": [{"user": "Quillon"}]}
    posts = [
        post("a", author="Zephyrine", forum="u_Zephyrine", text=sentence("u/Quillon and @Quillon"), **extra),
        post("b", author="Zephyrine", created_at="Zephyrine"),
        post("a", author="Zephyrine"),
    ]
    file = write_posts(tmp_path / "zephyrine_comments.jsonl", posts)
    file.write_text(file.read_text() + '{"author": "Quillon", broken\n')
    (tmp_path / "authors.txt").write_text("u/zephyrine\r\nQuillon\r\n", encoding="utf-16")
    (tmp_path / "forums.csv").write_text("forum,moderator\nu_Zephyrine,Quillon\n")
    options = [
        "--only-authors",
        tmp_path / "authors.txt",
        "--only-forum",
        "u_Zephyrine,Boats",
        "--forum",
        "u/Quillon",
    ]
    options += [f"--keep={name}" for name in extra]
    results = [
        cli(study, "ingest", file, *options, "--dry-run"),
        cli(study, "ingest", file, *options),
        cli(study, "forums", "import", tmp_path / "forums.csv"),
    ]
    assert [result.exit_code for result in results] == [0, 0, 0]
    seen = (everything(study) + "".join(result.output for result in results)).lower()
    assert "zephyrine" not in seen
    assert "quillon" not in seen
    assert rows(study, "SELECT forum = 'u_' || author FROM posts JOIN forum_attributes USING (forum)") == [
        (True,)
    ]


def test_pseudonyms_select_authors_and_neither_they_nor_made_up_ids_link_studies(study, copy_study, load):
    load(post(None))
    [(pseudonym, made_up_id)] = rows(study, "SELECT author, source_id FROM posts")
    assert load(post("b"), post("c", author="bo"), only_authors=[pseudonym])["other_author"] == 1
    other = copy_study()
    # Both are copies of one empty study, so this one needs the new key that any new study draws.
    other.sql("UPDATE extremism_data.pseudonym_key SET key = sha256(key)")
    other.ingest(pd.DataFrame([post(None)]))
    assert {pseudonym, made_up_id}.isdisjoint(*rows(other, "SELECT author, source_id FROM posts"))


def test_kept_columns_are_the_same_from_any_format_and_can_be_added_later(study, load, tmp_path):
    load(post("a", hate=True, score=3.0, note=None), keep=["hate", "note"])
    load(post("a", score=3.0), keep="score")
    (tmp_path / "b.csv").write_text(f"id,text,Hate,score\nb,{sentence('b')},TRUE,3.0\n")
    study.ingest(tmp_path / "b.csv", keep=["hate", "score"])
    counted = "SELECT name, value, count(*) FROM post_attributes GROUP BY 1, 2 ORDER BY 1"
    assert rows(study, counted) == [("hate", "true", 2), ("score", "3", 2)]


def test_labels_are_not_taken_for_names(study):
    labels = {
        "factor": "Xenophobia",
        "hobby": "boats",
        "members": "120",
        "user_score": "7",
        "label_name": "ann2",
    }
    time = pd.Timestamp("2020-03-31 23:30:00.123456789-05:00")
    study.ingest(pd.DataFrame([post("a", created_at=time, **labels)]), keep=labels)
    assert dict(rows(study, "SELECT name, value FROM post_attributes")) == labels
    assert column(study, "SELECT created_at FROM posts") == [datetime(2020, 4, 1, 4, 30, 0, 123456, UTC)]


def test_forum_attributes_join_to_posts_and_can_be_corrected(study, cli, load, tmp_path):
    (file := tmp_path / "forums.csv").write_text("Subreddit;banned;side\nr/boats;TRUE;left\nGardens;False;\n")
    assert cli.rows(study, "forums", "import", file) == [
        {"name": "banned", "forums": 2},
        {"name": "side", "forums": 1},
    ]
    load(post("a"))
    joined = "SELECT name, value FROM posts JOIN forum_attributes USING (forum) ORDER BY name"
    assert rows(study, joined) == [("banned", "true"), ("side", "left")]
    study.forums_import(pd.DataFrame({"forum": ["BOATS"], "banned": [False], "side": [None]}))
    assert rows(study, joined) == [("banned", "false")]
    file.write_text("forum,banned\nBoats,true\nboats,false\n")
    with pytest.raises(ExtremismError, match="line 3: an earlier row"):
        study.forums_import(file)
