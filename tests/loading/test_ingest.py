"""Loading into a real study: what is stored, counted and refused."""

import gzip
import hashlib
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pandas as pd
import psycopg
import pytest

from extremism import ExtremismError
from extremism.store.connection import lock
from tests.loading.material import GERMAN, column, everything, post, rows, sentence
from tests.support import write_posts


def test_posts_are_cleaned_chunked_and_counted_by_reason(study, load):
    long = ("they said that you would\n" * 21).strip()
    counts = load(
        post("a", text=f"&gt; not mine\n{sentence('R&amp;D')}\0"),
        post("b", text=long, author="[deleted]", created_at=None),
        post("c", text="too short"),
        post("d", text=f"> {sentence('quotes')}"),
        post("e", text=GERMAN),
        post("f", text="[removed]"),
        post("g", author="AutoModerator"),
        post("h", text=None),
    )
    reasons = {"too_short": 2, "language": 1, "removed": 1, "automoderator": 1, "empty": 1}
    assert counts == {"read": 8, "stored": 2, "excluded": 6, **reasons}
    assert dict(rows(study, "SELECT reason, posts FROM exclusions")) == reasons
    assert rows(
        study, "SELECT corpus, author IS NULL, created_at, words, text FROM posts ORDER BY post_id"
    ) == [
        ("default", False, datetime(2020, 3, 14, 12, tzinfo=UTC), 13, sentence("R&D")),
        ("default", True, None, 105, long),
    ]
    assert column(study, "SELECT text FROM chunks ORDER BY post_id, position") == [
        sentence("R&D"),
        " ".join(["they said that you would"] * 20),
        "they said that you would",
    ]
    assert rows(study, "SELECT count(author), count(created_at) FROM excluded_posts") == [(5, 6)]
    assert "too short" not in everything(study)


def test_a_load_records_its_file_and_filters(study, load, tmp_path):
    load(
        post("a"),
        post("b", forum="Other"),
        post("c", created_at="2019-12-31"),
        only_forum="r/BOATS",
        since="2020",
    )
    [(sha256, options, *counts)] = rows(
        study, "SELECT sha256, options::json, rows_read, rows_stored, state FROM loads"
    )
    assert sha256 == hashlib.sha256((tmp_path / "posts.jsonl").read_bytes()).hexdigest()
    assert {
        "only_forum": ["boats"],
        "since": "2020-01-01T00:00:00+00:00",
        "min_words": 10,
    }.items() <= options.items()
    assert counts == [3, 1, "done"]
    reasons = dict(rows(study, "SELECT reason, rows_excluded FROM load_exclusions"))
    assert reasons == {"other_forum": 1, "before_since": 1}


@pytest.mark.parametrize(
    ("write", "advice"), [("to_json", 'orient="records"'), ("to_feather", "a Feather file")]
)
def test_a_layout_that_cannot_be_read_is_named(study, tmp_path, write, advice):
    getattr(pd.DataFrame([post("a"), post("b")]), write)(tmp_path / "posts")
    with pytest.raises(ExtremismError, match=advice):
        study.ingest(tmp_path / "posts")


def test_text_settings_are_fixed_by_the_first_posts(study, load):
    load(post("a"), keep_quotes=True)
    load(post("b", text=f"> {sentence('quotes')}"))
    assert len(rows(study, "SELECT FROM posts")) == 2
    with pytest.raises(ExtremismError, match="created without --keep-names"):
        load(post("c"), keep_names=True)
    with pytest.raises(ExtremismError, match="created with --keep-quotes"):
        load(post("c"), keep_quotes=False)


def test_a_dry_run_shows_columns_rows_and_counts_and_stores_nothing(study, cli, tmp_path):
    (file := tmp_path / "posts.csv").write_text(f"Body,Date\n{sentence('a')},2020-03-14\nshort,\nx,never\n")
    before = everything(study)
    shown = {(row["part"], row["name"]): row["value"] for row in cli.rows(study, "ingest", file, "--dry-run")}
    assert {
        ("columns", "text"): "Body",
        ("line 2", "text"): sentence("a"),
        ("line 2", "created_at"): "2020-03-14T00:00:00+00:00",
        ("line 4", "bad_row"): "the time cannot be read",
        ("counts", "too_short"): 1,
    }.items() <= shown.items()
    assert everything(study) == before


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "no such file"),
        ("", [], "is empty"),
        ("id,score\n1,2\n", [], "no text column"),
        ("text\nx\n", ["--column", "colour=text"], "no such field"),
        ("text\nx\n", ["--keep", "label"], "no column 'label'"),
        ("text\nx\n", ["--since", "soon"], "--since"),
        ("text\nx\n", ["--sample", "1000"], "a share"),
        ("text\nx\n", ["--timezone", "Mars"], "time zone"),
        ("text\nx\n", ["--encoding", "morse"], "encoding"),
        ("text\nx\n", ["--only-authors", "absent.txt"], "absent.txt"),
    ],
)
def test_a_mistake_in_any_file_leaves_the_study_as_it_was(study, cli, tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "second.csv").write_text(content)
    before = everything(study)
    first = write_posts(tmp_path / "first.jsonl", [post("a")])
    result = cli(study, "ingest", first, tmp_path / "second.csv", *options)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert everything(study) == before


def test_a_folder_may_hold_other_tables_beside_its_posts(study, cli, tmp_path):
    write_posts(tmp_path / "posts.jsonl", [post("a")])
    (tmp_path / "forums.csv").write_text("forum,banned\nBoats,true\n")
    result = cli(study, "ingest", tmp_path)
    assert (result.exit_code, "Skipping" in result.stderr) == (0, True)
    assert column(study, "SELECT source_id FROM posts") == ["a"]


def test_bad_rows_are_listed_until_they_are_repaired(study, cli, load, tmp_path):
    file = write_posts(tmp_path / "posts.jsonl", [post("a"), post("b", created_at="soon"), post("c")])
    result = cli(study, "ingest", file)
    assert (result.exit_code, "rejected_rows" in result.stderr) == (0, True)
    assert rows(study, "SELECT file, line, reason FROM rejected_rows") == [
        (str(file), 2, "the time cannot be read")
    ]
    assert load(post("a"), post("b"), post("c")) == {"read": 3, "stored": 1, "excluded": 2, "duplicate": 2}
    assert rows(study, "SELECT FROM rejected_rows") == []


def test_a_mostly_bad_file_fails_and_says_what_was_kept(study, load):
    with pytest.raises(ExtremismError, match=r"2 of 3 rows are bad, the first at line 2.* 1 were stored"):
        load(post("a"), "junk", "junk")
    assert rows(study, "SELECT state, rows_stored FROM loads") == [("failed", 1)]


def test_a_truncated_file_keeps_its_start_and_the_whole_one_adds_the_rest(study, cli, tmp_path):
    whole = gzip.compress("".join(json.dumps(post(f"p{n}")) + "\n" for n in range(1000)).encode())
    (file := tmp_path / "posts.jsonl.gz").write_bytes(whole[: len(whole) // 2])
    result = cli(study, "ingest", file, write_posts(tmp_path / "next.jsonl", [post("next")]))
    kept = len(rows(study, "SELECT FROM posts WHERE source_id <> 'next'"))
    assert (result.exit_code, 0 < kept < 1000) == (1, True)
    assert "truncated" in result.stderr
    assert f"{kept} were stored" in result.stderr
    file.write_bytes(whole)
    assert cli.rows(study, "ingest", file)[0]["stored"] == 1000 - kept
    assert len(rows(study, "SELECT FROM posts")) == 1001


def test_standard_input(study, cli):
    assert cli(study, "ingest", "-", input=f"text\n{sentence('a')}\n").exit_code == 0
    assert column(study, "SELECT text FROM posts") == [sentence("a")]


MANY = pd.DataFrame([post(f"p{n}", forum=f"f{n % 7}", author=f"u{n % 50}") for n in range(11_000)])
CONTENT = (
    "SELECT source_id, forum, text FROM extremism_data.posts FULL JOIN extremism_data.texts USING (post_id)"
)
EXPECTED = sorted(MANY[["id", "forum", "text"]].itertuples(index=False, name=None))


def test_loads_side_by_side_store_each_post_once(study):
    with ThreadPoolExecutor(3) as pool:
        jobs = [(MANY, False), (MANY[::-1], False), (MANY[4000:7000], True)]
        results = list(pool.map(lambda job: study.ingest(job[0], replace=job[1]), jobs))
    assert sum(result["stored"].sum() for result in results) == len(MANY)
    assert sorted(rows(study, CONTENT)) == EXPECTED


def test_a_load_killed_inside_a_batch_is_finished_by_the_next(study, cli, tmp_path):
    MANY.to_csv(file := tmp_path / "posts.csv")
    # The second batch stops here, between its posts and their texts.
    study.sql("""
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF EXISTS (SELECT FROM extremism_data.texts) THEN
                PERFORM pg_advisory_xact_lock(hashtext('extremism'), hashtext('pause'));
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER pause BEFORE INSERT ON extremism_data.texts EXECUTE FUNCTION pause()""")
    with psycopg.connect(study.db_url(), autocommit=True) as conn:
        lock(conn, "pause", session=True)
        with cli.process(study, "ingest", file, stderr=subprocess.DEVNULL) as process:
            waiting = (
                "SELECT FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"
            )
            while process.poll() is None and not conn.execute(waiting).rowcount:
                time.sleep(0.05)
            process.kill()
    assert rows(study, "SELECT state, rows_stored FROM loads") == [("unfinished", 5000)]
    assert study.ingest(file)["stored"].tolist() == [6000]
    assert sorted(rows(study, CONTENT)) == EXPECTED


def test_every_real_format_loads_with_no_options_and_loses_no_row(study, shared):
    for path in sorted((shared / "formats").iterdir()):
        [counts] = study.ingest(path, corpus=path.name).to_dict("records")
        in_study = rows(study, f"SELECT FROM extremism_data.posts WHERE corpus = '{path.name}'")
        expected = {".xlsx": 316, ".json": 25}.get(path.suffix, 300)
        assert (counts["read"], len(in_study)) == (expected, expected), path.name


@pytest.mark.slow
def test_every_real_corpus_loads_and_loses_no_row(study, shared):
    for path in sorted((shared / "corpora").iterdir()):
        [counts] = study.ingest(path, corpus=path.name).to_dict("records")
        in_study = rows(study, f"SELECT FROM extremism_data.posts WHERE corpus = '{path.name}'")
        assert counts["read"] == len(in_study) == gzip.decompress(path.read_bytes()).count(b"\n"), path.name
