"""When two rows are the same post, and what a second load does."""

import hashlib

import pandas as pd
import pytest

from extremism import ExtremismError
from tests.loading.material import GERMAN, column, post, rows, sentence
from tests.support import write_posts


@pytest.mark.parametrize("ids", [["x", "y", "z"], [1, 2, 3], [5012, 77, 930], None])
def test_the_same_posts_in_another_file_or_format_are_not_doubled(study, tmp_path, ids):
    frame = pd.DataFrame([post("a"), post("b", text=sentence("two\nlines")), post("c", text="short")])
    frame = frame.assign(id=ids) if ids else frame.drop(columns="id")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "b.csv.gz")
    frame.to_excel(tmp_path / "c.xlsx", index=False)
    frame[::-1].to_parquet(tmp_path / "d.parquet")
    study.ingest(tmp_path / "a.jsonl")
    study.refresh()
    before = rows(study, "SELECT * FROM extremism_data.posts")
    assert study.ingest(tmp_path, frame[1:])["duplicate"].tolist() == [3, 3, 3, 3, 2]
    assert rows(study, "SELECT * FROM extremism_data.posts") == before
    assert rows(study, "SELECT stale, (SELECT count(source_id) FROM posts) FROM freshness") == [(False, 2)]


def test_an_id_may_be_shared_by_kinds_corpora_and_chats(study, load):
    load({"id": "x", "body": sentence("a")}, {"id": "x", "title": "Title", "selftext": sentence("b")})
    load(post("x"), corpus="other")
    load(post("7", chat_id=1), post("7", chat_id=2))
    assert load({"id": "t1_x", "body": sentence("a")})["duplicate"] == 1
    assert column(study, "SELECT source_id FROM posts ORDER BY post_id") == ["x", "x", "x", "7", "7"]


def test_files_that_number_their_rows_lose_nothing_even_when_joined(load):
    def numbered(*topics):
        return [post(number, text=sentence(topic)) for number, topic in enumerate(topics, 1)]

    assert load(*numbered("a", "b"), name="one.jsonl")["stored"] == 2
    assert load(*numbered("c", "d"), name="two.jsonl")["stored"] == 2
    assert load(*numbered("e", "f"), *numbered("g", "h"), name="three.jsonl")["stored"] == 4


@pytest.mark.parametrize("id", ["x", 1, 52341])
def test_other_text_under_a_stored_id_is_listed_and_replaces_only_when_asked(study, load, id):
    load(post(id))
    study.sql("INSERT INTO extremism_data.post_vectors SELECT post_id, '[1]' FROM posts")
    state = "SELECT text, scores IS NOT NULL FROM posts LEFT JOIN extremism_data.post_vectors USING (post_id)"
    assert load(post(id, text=sentence("edits")))["other_text"] == 1
    assert rows(study, state) == [(sentence(id), True)]
    assert column(study, "SELECT line FROM rejected_rows WHERE reason LIKE '%other text%'") == [1]
    assert load(post(id, text=sentence("edits")), replace=True)["stored"] == 1
    assert rows(study, state) == [(sentence("edits"), False)]


@pytest.mark.parametrize(("replace", "winner"), [(False, "first"), (True, "last")])
def test_one_id_several_times_in_a_file(study, load, replace, winner):
    versions = ["[removed]", sentence("first"), sentence("first"), sentence("last")]
    for _ in range(2):
        assert load(*(post("x", text=text) for text in versions), replace=replace)["read"] == 4
        assert rows(
            study,
            "SELECT text, exclusion FROM extremism_data.posts FULL JOIN extremism_data.texts USING (post_id)",
        ) == [(sentence(winner), None)]


def test_replacing_corrects_the_forum_and_keeps_the_scores(study, load):
    load(post("x", forum=None))
    before = column(study, "SELECT post_id FROM posts")
    load(post("x", forum=None), forum="Gardens", replace=True)
    assert rows(study, "SELECT post_id, forum, text FROM posts") == [(*before, "Gardens", sentence("x"))]


@pytest.mark.parametrize(
    ("id", "correction"),
    [
        (None, {"forum": "Gardens"}),
        (52341, {"forum": "Gardens"}),
        (1, {"timezone": "Europe/Rome"}),
        ("x", {"columns": {"id": ""}}),
    ],
)
def test_a_correction_that_would_double_a_files_posts_is_refused(study, load, id, correction):
    original = post(id, forum=None, created_at="2020-03-14 12:00")
    load(original)
    with pytest.raises(ExtremismError, match="stored twice"):
        load(original, replace=True, **correction)
    assert len(study.sql("SELECT * FROM posts")) == 1
    study.erase(corpus="default")
    assert load(original, **correction)["stored"] == 1


def test_other_posts_under_a_loaded_path_are_no_correction(load):
    for forum in ("Boats", "Gardens"):
        assert load(post(None, forum=None, text=sentence(forum)), forum=forum)["stored"] == 1


def test_a_second_load_says_what_it_leaves_unchanged_or_counts_twice(study, cli, tmp_path):
    file = write_posts(tmp_path / "a.jsonl", [post("x", forum=None)])
    assert "before" not in cli(study, "ingest", file).stderr
    assert "only with --replace" in cli(study, "ingest", file, "--forum", "Gardens").stderr
    assert "count its posts twice" in cli(study, "ingest", file, "--corpus", "other").stderr


def test_posts_whose_ids_a_spreadsheet_rounded_are_all_kept(study, load):
    posts = [post("1.23457E+18", text=sentence(topic)) for topic in "abc"]
    assert load(*posts)["stored"] == load(*posts)["duplicate"] == 3


def test_a_row_replaced_by_a_later_one_is_not_counted_as_stored(study, load):
    counts = load(*(post("x", text=sentence(topic)) for topic in "abc"), replace=True)
    assert counts == {"read": 3, "stored": 1, "excluded": 2, "other_text": 2}
    assert column(study, "SELECT line FROM rejected_rows ORDER BY 1") == [1, 2]


def test_no_json_output_replaces_a_loaded_file_or_one_of_another_kind(study, tmp_path):
    study.ingest(file := write_posts(tmp_path / "posts.json", [post("x")]))
    with pytest.raises(ExtremismError, match="were loaded from"):
        study.models_export(output=file)
    with pytest.raises(ExtremismError, match="were loaded from"):
        study.report(tmp_path / "report.html", manifest=file)
    with pytest.raises(ExtremismError, match="Name a file that ends in"):
        study.models_export(output=tmp_path / "backup.zip")


def test_wider_filters_and_recovered_text_bring_posts_in(study, load):
    posts = [post("a", text="They would not do that"), post("b", text=GERMAN)]
    load(*posts, post("c", text="[deleted]", author="[deleted]"))
    assert load(*posts, post("c"), min_words=5, language="en,de")["stored"] == 3
    assert load(*posts)["duplicate"] == 2
    assert rows(study, "SELECT count(author), count(text), (SELECT count(*) FROM exclusions) FROM posts") == [
        (3, 3, 0)
    ]


@pytest.mark.parametrize("keep_names", [False, True])
def test_what_was_erased_stays_out(study, load, keep_names):
    posts = [post("a", author="Bo"), post("b"), post("c")]
    load(*posts, keep_names=keep_names)
    [key] = column(study, "SELECT key FROM extremism_data.pseudonym_key")
    pseudonym = "a_" + hashlib.blake2b(b"bo", key=key, digest_size=8).hexdigest()
    study.sql(f"""
        INSERT INTO extremism_data.erased
        SELECT 'post', key::text FROM extremism_data.posts WHERE source_id = 'b' UNION SELECT 'author', '{pseudonym}';
        DELETE FROM extremism_data.posts WHERE source_id IN ('a', 'b')""")
    assert load(*posts, post("d", author="BO"))["erased"] == 3
    assert column(study, "SELECT source_id FROM posts") == ["c"]
    assert not rows(study, "SELECT FROM extremism_data.spellings WHERE lowered = 'bo'")
