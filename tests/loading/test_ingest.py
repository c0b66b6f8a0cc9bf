"""Loading into a real study."""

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
from tests.support import write_posts

GERMAN = "Der Zug nach Hamburg hatte heute wieder zwanzig Minuten Verspätung und niemand wusste warum"


def sentence(about):
    return f"I think that they should have asked you about {about} before the vote"


def post(id, **fields):
    return {
        "id": id,
        "author": "ann",
        "forum": "Boats",
        "created_at": 1584187200,
        "text": sentence(id),
    } | fields


def rows(study, query):
    with psycopg.connect(study.db_url()) as conn:
        return conn.execute(query).fetchall()


def column(study, query):
    return [row[0] for row in rows(study, query)]


def everything(study):
    """All that the study's tables hold, as one text."""
    tables = column(study, "SELECT tablename FROM pg_tables WHERE schemaname = 'extremism_data'")
    return str(
        rows(study, " UNION ALL ".join(f"SELECT t::text FROM extremism_data.{t} AS t" for t in tables))
    )


@pytest.fixture
def load(study, tmp_path):
    """Write posts to a file and load it. Gives the counts."""

    def load(*posts, name="posts.jsonl", **options):
        counts = study.ingest(write_posts(tmp_path / name, posts), **options)
        return counts.drop(columns="file").iloc[0].to_dict()

    return load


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


def test_a_numeric_author_is_one_person_however_pandas_wrote_them(study, load):
    load(post("a", author="1001.0"), post("b", author=1001))
    study.erase(author="1001")
    assert study.sql("SELECT * FROM posts").empty


@pytest.mark.parametrize(
    ("write", "advice"), [("to_json", 'orient="records"'), ("to_feather", "a Feather file")]
)
def test_a_layout_that_cannot_be_read_is_named(study, tmp_path, write, advice):
    getattr(pd.DataFrame([post("a"), post("b")]), write)(tmp_path / "posts")
    with pytest.raises(ExtremismError, match=advice):
        study.ingest(tmp_path / "posts")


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


def test_text_settings_are_fixed_by_the_first_posts(study, load):
    load(post("a"), keep_quotes=True)
    load(post("b", text=f"> {sentence('quotes')}"))
    assert len(rows(study, "SELECT FROM posts")) == 2
    with pytest.raises(ExtremismError, match="created without --keep-names"):
        load(post("c"), keep_names=True)
    with pytest.raises(ExtremismError, match="created with --keep-quotes"):
        load(post("c"), keep_quotes=False)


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
