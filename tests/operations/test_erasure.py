"""What `erase` removes, what it leaves, and what stays out."""

import os
import pty
import subprocess

import pandas as pd
import psycopg
import pytest

from extremism import ExtremismError, Study, data
from extremism.store import scrubbing
from tests.operations.tools import POSTS, contents, dump, free_port, on_disk, rows
from tests.support import SMALL_ENCODER, write_posts

AUTHOR = "demo_user_01"
THEIRS = [post for post in POSTS if post["author"] == AUTHOR]
# One-line openings, which cleaning leaves as they are.
PHRASES = [post["text"][:40] for post in THEIRS if len(post["text"]) > 60 and post["text"][:40].isprintable()]


@pytest.fixture
def full(demo, copy_study):
    return copy_study(demo)


def source_ids(study):
    return set(study.sql("SELECT source_id FROM extremism_data.posts")["source_id"])


def predict(study):
    """Store a prediction for every author, as `forecast --keep-predictions` does."""
    study.sql("""
        INSERT INTO extremism_data.analyses (kind, label, protocol, settings, model, encoder, fingerprint, notes)
        VALUES ('forecast', 'x', 'sound', '{}', 'm', 'e', 'f', '{}');
        INSERT INTO extremism_data.forecast_predictions (analysis_id, position, months_before, features, author)
        SELECT lastval(), row_number() OVER (), 0, 'factors', author FROM posts GROUP BY author
    """)


@pytest.mark.parametrize(
    ("kind", "name"),
    [("author", AUTHOR), ("forum", "old_country"), ("corpus", "synthetic_everyday"), ("post", "demo_002")],
)
def test_erasing_removes_the_posts_and_all_that_came_from_them(full, kind, name):
    going = {post["id"] for post in POSTS if post["id" if kind == "post" else kind] == name}
    posts = full.sql("SELECT * FROM posts JOIN post_scores USING (post_id)")
    gone, kept = posts[posts["source_id"].isin(going)], posts[~posts["source_id"].isin(going)]
    predict(full)
    named = {kind: gone["post_id"].iat[0] if kind == "post" else name.upper()}

    before = contents(full)
    announced = full.erase(**named, dry_run=True)
    assert contents(full) == before
    pd.testing.assert_frame_equal(full.erase(**named), announced)

    counts = dict(announced.to_numpy())
    assert counts["posts"] + counts["excluded_posts"] == len(going)
    assert source_ids(full) == {post["id"] for post in POSTS} - going
    for table in ("texts", "chunks", "post_vectors"):
        assert set(full.sql(f"SELECT post_id FROM extremism_data.{table}")["post_id"]) == set(kept["post_id"])
    assert len(contents(full)["embeddings"]) == len(full.sql("SELECT DISTINCT text FROM chunks"))
    predicted = set(full.sql("SELECT author FROM forecast_predictions")["author"])
    assert predicted <= set(kept["author"]) - set(gone["author"])
    assert len(predicted) == posts["author"].nunique() - counts["predictions"]
    for view, key in (("user_scores", "author"), ("forum_scores", "forum"), ("corpus_scores", "corpus")):
        means = full.sql(f"TABLE {view}").set_index([key, "factor"])["mean"]
        assert means.to_dict() == pytest.approx(kept.groupby([key, "factor"])["score"].mean().to_dict())


def test_an_erased_authors_text_is_in_no_dump_and_no_file(server, demo_backup):
    study = Study(home=server.home, encoder=SMALL_ENCODER)
    study.db_restore(demo_backup)
    study.sql(
        "UPDATE extremism_data.texts SET text = text; ANALYZE"
    )  # Dead rows, logged writes, and statistics.
    assert len(PHRASES) >= 3
    assert any(phrase in dump(study) for phrase in PHRASES)
    assert any("pg_wal" in path for path in on_disk(server, *PHRASES))

    study.erase(author=AUTHOR)
    dumped = (
        dump(study) + study.sql("SELECT s::text FROM pg_stats AS s WHERE schemaname ~ 'extremism'").to_csv()
    )
    assert [phrase for phrase in PHRASES if phrase in dumped] == []
    assert on_disk(server, *PHRASES) == []

    others = [post["text"][:40] for post in POSTS[1:4]]
    assert on_disk(server, *others)
    study.db_serve(port=free_port())
    study.studies_delete(study.name)
    assert rows(server.url("postgres"), "SELECT rolname FROM pg_roles WHERE rolcanlogin") == [("postgres",)]
    assert list(server.home.glob("passwords/*")) == []
    assert on_disk(server, *others) == []


@pytest.mark.parametrize("keep_names", [False, True])
def test_erased_authors_and_posts_stay_out_but_a_forum_can_be_loaded_again(study, keep_names):
    study.ingest(data.DEMO, keep_names=keep_names)
    study.erase(author=f"u/{AUTHOR.upper()}")
    study.erase(post=study.sql("SELECT post_id FROM posts WHERE source_id = 'demo_002'")["post_id"])
    study.erase(forum="bike_workshop")
    assert AUTHOR not in dump(study).lower()

    study.ingest(data.DEMO)
    assert source_ids(study) == {post["id"] for post in POSTS if post not in THEIRS} - {"demo_002"}


def test_an_author_can_be_barred_before_their_posts_arrive(study, cli):
    result = cli(study, "erase", "--author", AUTHOR, "--yes")
    assert "no posts here: 1 of 1" in result.stderr
    assert AUTHOR not in result.output
    assert study.ingest(data.DEMO)["erased"].sum() == len(THEIRS)


def test_a_loads_record_and_rejected_rows_go_with_all_its_posts(study, tmp_path):
    for corpus, posts in (("one", POSTS[1:6]), ("two", POSTS[6:12]), (AUTHOR, THEIRS)):
        path = write_posts(tmp_path / f"{corpus}.jsonl", posts)
        path.write_text(path.read_text() + "{broken\n")
        study.ingest(path, corpus=corpus[:3])

    assert dict(study.erase(corpus="one").to_numpy())["rejected_rows"] == 1
    study.erase(author=AUTHOR)
    left = contents(study)
    assert len(left["loads"]) == len(left["rejected_rows"]) == 1
    assert study.sql("TABLE rejected_rows")["file"].iat[0].endswith("two.jsonl")


def test_an_open_snapshot_delays_the_rewrite_and_a_rerun_finishes_it(full, monkeypatch):
    file = "SELECT pg_relation_filenode('extremism_data.texts')"
    before = rows(full.db_url(), file)
    with psycopg.connect(full.db_url()) as reader, monkeypatch.context() as patch:
        patch.setattr(scrubbing, "WAIT_SECONDS", 0.2)
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        with pytest.raises(ExtremismError, match="not yet from the database's files"):
            full.erase(forum="old_country")
    assert full.sql("SELECT 1 FROM posts WHERE forum = 'old_country'").empty

    full.erase(forum="old_country")
    assert rows(full.db_url(), file) != before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--author", AUTHOR], "Add --yes"),
        (["--yes"], "Name what to erase"),
        (["--yes", "--forum", "old_country", "--corpus", "synthetic_everyday"], "Name what to erase"),
        (["--yes", "--forum", "old_country", "--forum", "typo"], "no forum 'typo'"),
        (["--yes", "--post", 10**30], "no post"),
        (["--yes", "--author", AUTHOR, "--study", "typo"], "no study named 'typo'"),
    ],
)
def test_a_doubtful_erase_is_refused_whole(full, cli, arguments, message):
    result = cli(full, "erase", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert len(source_ids(full)) == len(POSTS)


@pytest.mark.parametrize(("answer", "gone"), [("n", 0), ("y", len(THEIRS))])
def test_on_a_terminal_it_shows_the_counts_and_asks(full, cli, answer, gone):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    messages = cli.process(
        full, "erase", "--author", AUTHOR, stdin=terminal, stderr=subprocess.PIPE
    ).communicate()[1]
    os.close(keyboard)
    os.close(terminal)
    assert b"scored_posts" in messages.partition(b"Erase these for good?")[0]
    assert len(source_ids(full)) == len(POSTS) - gone


def test_studies_can_be_listed_and_deleted(full, cli):
    assert {row["study"]: row["posts"] for row in cli.rows(full, "studies", "list")}[full.name] == 300
    assert "Add --yes" in cli(full, "studies", "delete", full.name).stderr

    assert cli(full, "studies", "delete", full.name, "--yes").exit_code == 0
    assert "no study named" in cli(full, "studies", "delete", full.name, "--yes").stderr
