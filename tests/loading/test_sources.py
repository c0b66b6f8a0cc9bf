"""Files to records, with no database. Every input here is made by the test."""

import bz2
import csv
import gzip
import hashlib
import io
import json
import lzma
import sys
import zipfile
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extremism.errors import ExtremismError
from extremism.sources import streams
from extremism.sources.columns import Chooser
from extremism.sources.finding import Opener, expand, naming
from extremism.sources.records import RecordReader
from extremism.sources.selection import Selection
from extremism.sources.streams import zstd
from extremism.sources.table import MAX_RECORD_BYTES

NOON = datetime(2020, 3, 14, 12, 0, tzinfo=UTC)
HEADER = ["id", "author", "forum", "created_at", "text"]
ROWS = [
    ["007", "NA", "Gardens", "2020-03-14T12:00:00Z", 'Café “talk”, with; a\ttab, a "quote"\nand a new line'],
    ["1e5", "null", "Gardens", "2020-03-14T12:00:00Z", "plain"],
    ["1234567890123456789", "None", "Boats", "", "ends in a backslash \\"],
]
POSTS = [[id, author, forum, NOON if time else None, text] for id, author, forum, time, text in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(source, columns=None, keep=(), encoding=None, **options):
    """All that a source gives. `error` is the message that stopped it, if any."""
    chooser = Chooser(columns or {}, keep)
    got = SimpleNamespace(records=[], rejected=[], skipped=Counter(), error=None)
    try:
        for file in expand(source):
            for table in Opener(chooser.recognises, encoding).tables(file):
                with naming(table.name):
                    for rows in RecordReader(**options).read(table, chooser.choose(table)):
                        values = zip(*rows.columns.values(), strict=True)
                        got.records += [dict(zip(rows.columns, row, strict=True)) for row in values]
                        got.rejected += rows.rejected
                        got.skipped += rows.skipped
                got.sha256 = table.sha256()
    except ExtremismError as error:
        got.error = str(error)
    got.posts = [[record[name] for name in HEADER] for record in got.records]
    got.texts = [record["text"] for record in got.records]
    return got


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "posts"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return load


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def as_xlsx(**sheets):
    out = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(out, options | {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def as_zip(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def long_window_zstd(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


CSV = as_csv([HEADER, *ROWS])
LINES = as_lines(RECORDS, ensure_ascii=False)
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, long_window_zstd]
SAME_POSTS = {
    "csv": CSV,
    "lf": as_csv([HEADER, *ROWS], lineterminator="\n"),
    "no final newline": CSV.rstrip(),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";"),
    "sep line": "sep=;\r\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": CSV.encode("utf-16-be"),
    "windows-1252": CSV.encode("cp1252"),
    "empty rows": as_csv([[], HEADER, [""] * 5, ROWS[0], [], *ROWS[1:], [""] * 5]),
    "title": as_csv([["Comments"], ["Exported, by date", ""], [], HEADER, *ROWS]),
    "joined files": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "other names": as_csv([[" Post ID", "User Name", "SUBREDDIT", "Created (UTC)", "Body "], *ROWS]),
    "pandas index": pd.DataFrame(RECORDS).to_csv(),
    "json lines": LINES,
    "json lines, crlf and gaps": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "json lines, utf-16": LINES.encode("utf-16"),
    "json lines, windows-1252": LINES.encode("cp1252"),
    "json array": json.dumps(RECORDS),
    "json array, indented": json.dumps(RECORDS, indent=1, ensure_ascii=False).encode("cp1252"),
    "json array, a record a line": "[" + ",\n".join(map(json.dumps, RECORDS)) + "]",
    "json objects, indented": as_lines(RECORDS, indent=2),
    "json wrapper": json.dumps({"count": 3, "data": RECORDS}),
    "xlsx": as_xlsx(Posts=[["My export"], [], HEADER, *ROWS]),
    "parquet": pd.DataFrame(RECORDS).to_parquet(),
    "gzipped parquet": gzip.compress(pd.DataFrame(RECORDS).to_parquet()),
    "zip": as_zip({"a/posts.csv": CSV, "README.md": "no", "__MACOSX/a/._posts.csv": "no"}),
    **{f"json lines, {number}": pack(LINES.encode()) for number, pack in enumerate(COMPRESSORS)},
}


@pytest.mark.parametrize("form", SAME_POSTS)
def test_every_way_of_saving_gives_the_same_posts(load, form):
    got = load(SAME_POSTS[form])
    assert (got.error, got.rejected, got.posts) == (None, [], POSTS)


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "json lines, 0"])
def test_standard_input_reads_like_a_file_and_both_are_hashed(load, monkeypatch, form):
    content = SAME_POSTS[form].encode() if form == "csv" else SAME_POSTS[form]
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(content)))
    got = read("-")
    assert got.posts == POSTS
    assert got.sha256 == load(content).sha256 == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("form", ["csv", "utf-16", "json lines, crlf and gaps", "json array, indented"])
def test_records_survive_being_cut_between_reads(load, monkeypatch, form):
    for size in range(430, 460):
        monkeypatch.setattr(streams, "_READ_BYTES", size)
        monkeypatch.setattr(streams, "BATCH_BYTES", size)
        assert load(SAME_POSTS[form]).posts == POSTS


WRITERS = {
    "csv": lambda rows: as_csv(rows),
    "tsv": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "json lines": lambda rows: as_lines(({"id": id, "text": t} for id, t in rows[1:]), ensure_ascii=False),
    "json": lambda rows: json.dumps([{"id": id, "text": text} for id, text in rows[1:]]),
    "xlsx": lambda rows: as_xlsx(Posts=rows),
    "parquet": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(),
}
AWKWARD = st.sampled_from([*"\"',;\t\n\r\\|{}[] \0\u2028\x85é", "text", "id", "NA", '\\"'])
TEXTS = st.lists(AWKWARD | st.characters(exclude_categories=["Cs"]), max_size=12).map("".join)


@pytest.mark.parametrize("form", WRITERS)
@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_any_text_comes_back_from_any_format(load, form, texts):
    got = load(WRITERS[form]([["id", "text"], *([f"p{n}", text] for n, text in enumerate(texts))]))
    assert [text.strip() for text in got.texts] == [text.strip() for text in texts]


def test_a_data_frame_keeps_its_index_ids_and_gaps():
    frame = pd.DataFrame(
        {"id": [1.0, 2.0], "user": ["ann", None], "date": pd.to_datetime([NOON, None]), "text": ["a", "b"]}
    )
    assert read(frame.set_index("id")).posts == [["1", "ann", None, NOON, "a"], ["2", None, None, None, "b"]]


def test_folders_and_globs_find_the_data_files(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("a.csv", "deep/b.csv", "notes.txt", ".hidden.csv", "~$lock.xlsx"):
        (tmp_path / name).write_text(f"text\n{name}\n")
    assert read(tmp_path).texts == read(f"{tmp_path}/**/*.csv").texts == ["a.csv", "deep/b.csv"]
    assert "no such file" in read(tmp_path / "*.json").error


def test_a_stray_byte_does_not_garble_other_lines(load):
    got = load("text\ncafé\n".encode() + b"na\xefve\n" + "señor\n".encode())
    assert got.texts == ["café", "naïve", "señor"]


def test_a_stated_encoding_is_used(load):
    assert load("text\nпривет\n".encode("cp1251"), encoding="cp1251").texts == ["привет"]


def test_python_json_with_nan_nul_and_lone_surrogates_is_read(load):
    got = load(as_lines([{"id": "a\0", "author": float("nan"), "forum": "\udc00", "text": "x\ud800\0"}]))
    assert got.posts == [["a", None, "\ufffd", None, "x\ud800\0"]]


def test_a_cell_may_be_very_long(load):
    text = "word\n" * 300_000
    assert load(as_csv([["id", "text"], ["a", text], ["b", "next"]])).texts == [text, "next"]


def test_r_tables_with_row_names_backslashes_and_missing_values(load):
    got = load('"author"\t"text"\n"1"\t"NA"\t"say \\"hi\\" now"\n"2"\tNA\t"two"\n')
    assert [(post[1], post[4]) for post in got.posts] == [("NA", 'say "hi" now'), (None, "two")]


def test_a_tsv_that_never_quotes(load):
    assert load('id\ttext\na\t"Yes" she said\nb\tfine\n').texts == ['"Yes" she said', "fine"]


def test_one_column_needs_no_quotes(load):
    assert [text.strip() for text in load("text\nyes, and no\nfine\n").texts] == ["yes, and no", "fine"]


def test_reddit_comments_and_submissions_in_one_file(load):
    comments = [
        {"id": f"c{n}", "body": "reply", "author": "[deleted]", "parent_id": "t3_s"} for n in range(250)
    ]
    submissions = [
        {"id": "s", "title": "Title", "selftext": "Body", "subreddit": "r/Boats", "author": "/u/ann"},
        {"id": "t", "title": "Gone", "selftext": "[removed]"},
    ]
    got = load(as_lines(comments + submissions))
    assert got.posts[249:251] == [
        ["c249", None, None, None, "reply"],
        ["s", "ann", "Boats", None, "Title\n\nBody"],
    ]
    kinds = [(record["kind"], record["removed"]) for record in got.records[249:]]
    assert kinds == [("comment", False), ("submission", False), ("submission", True)]


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in things]}}


def test_reddit_listings_with_nested_replies(load):
    replies = listing(("t1", {"id": "c2", "body": "inner", "replies": ""}), ("more", {"children": ["c9"]}))
    pages = [
        listing(("t3", {"id": "s", "title": "Title", "selftext": "Body"})),
        listing(("t1", {"id": "c1", "body": "outer", "link_title": "Title", "replies": replies})),
    ]
    assert load(json.dumps(pages)).texts == load(as_lines(pages)).texts == ["Title\n\nBody", "outer", "inner"]


def test_comments_nested_in_a_thread_are_posts_too(load):
    thread = {
        "title": "Title",
        "selftext": "Body",
        "comments": [{"body": "outer", "replies": [{"body": "inner"}]}],
    }
    assert load(as_lines([thread])).texts == ["Title\n\nBody", "outer", "inner"]


def test_telegram_exports_of_a_chat_and_of_an_account(load):
    parts = ["see ", {"type": "bold", "text": "this"}, " ", {"type": "mention_name", "text": "Bo Lee"}]
    message = {"id": 2, "type": "message", "date": "2020-03-14T15:00:00", "date_unixtime": "1584187200"}
    message |= {"from": "Ann", "from_id": "user5", "text": parts}
    chat = {"name": "Boats", "type": "public_supergroup", "id": 77}
    chat |= {"messages": [{"id": 1, "type": "service", "actor": "Ann", "text": ""}, message]}
    account = {"about": "x", "contacts": {"list": [{"first_name": "Bo"}]}, "chats": {"list": [chat]}}
    for export in (chat, account):
        got = load(json.dumps(export, indent=1))
        assert got.posts == [["2", "user5", "Boats", NOON, "see this @Bo_Lee"]]
        assert (got.records[0]["scope"], got.skipped) == ("77", {"not_a_post": 1})


def test_convokit_folders_and_zips_join_titles(tmp_path, load):
    common = {"speaker": "ann", "timestamp": 1584187200, "meta": {"subreddit": "Boats"}}
    utterances = [
        {"id": "s", "text": "Body", "reply-to": None},
        {"id": "c", "text": "reply", "reply-to": "s"},
    ]
    files = {
        "utterances.jsonl": as_lines(common | utterance for utterance in utterances),
        "conversations.json": json.dumps({"s": {"meta": {"title": "Title"}}}),
        "speakers.json": "{}",
    }
    (tmp_path / "corpus").mkdir()
    for name, content in files.items():
        (tmp_path / "corpus" / name).write_text(content)
    expected = [["s", "ann", "Boats", NOON, "Title\n\nBody"], ["c", "ann", "Boats", NOON, "reply"]]
    assert read(tmp_path / "corpus").posts == expected
    assert load(as_zip({f"corpus/{name}": content for name, content in files.items()})).posts == expected


def test_a_comment_is_not_mixed_up_with_the_thread_beside_it(load):
    header = (
        "post_id,post_title,post_text,post_author,post_subreddit,comment_id,comment_author,comment_body\n"
    )
    got = load(header + "".join(f"s,Title,The thread,op,Boats,c{n},ann,reply {n}\n" for n in range(2)))
    assert got.posts == [["c0", "ann", "Boats", None, "reply 0"], ["c1", "ann", "Boats", None, "reply 1"]]


def test_a_repeated_post_id_and_title_belong_to_the_thread(load):
    got = load("post_id,title,text\n" + "".join(f"s,Thread,reply {n}\n" for n in range(12)))
    assert got.posts[11] == [None, None, None, None, "reply 11"]


def test_two_possible_texts_are_both_named_and_the_user_chooses(load):
    content = "text,body,comments\none,two,3\n"
    assert "'text' or 'body'" in load(content).error
    assert load(content, columns={"text": "BODY"}).texts == ["two"]


def test_unknown_columns_are_listed_and_can_be_mapped(load):
    content = "Survey\nwho;story\nann;a long tale\n"
    assert "Its columns are who, story. Name it, as in --column text=story" in load(content).error
    got = load(content, columns={"text": "story", "author": "who"}, forum="Boats")
    assert got.posts == [[None, "ann", "Boats", None, "a long tale"]]
    assert "no column 'nope'" in load(content, columns={"text": "nope"}).error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x1,ann,this is what she wrote on the forum that day\n", "no header"),
        ('{"ann": {"age": 5}}', "one JSON object"),
    ],
)
def test_what_only_looks_like_column_names_is_not_quoted_back(load, content, cause):
    error = load(content).error
    assert cause in error
    assert "ann" not in error.split(": ", 1)[1]


@pytest.mark.parametrize(
    "written",
    [
        *(1584187200, 1584187200.0, "1584187200", "1584187200.0", "1584187200,0", "1.5841872E+09"),
        *(1584187200000, "1584187200000", 1584187200000000000, "1,584,187,200", 43904.5, "20200314120000"),
        *("2020-03-14 12:00", "2020-03-14T12:00:00.000Z", "2020-03-15T01:00:00+13:00", "2020/03/14 12:00"),
        *("2020-03-14 12:00:00 UTC", "March 14th, 2020 at 12:00 PM", "14-Mar-2020 12:00"),
        *("Sat Mar 14 12:00:00 +0000 2020", "Sat, 14 Mar 2020 07:00:00 EST", "3/14/20 12:00 PM"),
        *("Sat Mar 14 2020 13:00:00 GMT+0100 (Central European Standard Time)", "14.03.2020 12:00"),
    ],
)
def test_times_in_any_spelling(load, written):
    assert load(as_lines([{"date": written, "text": "x"}])).records[0]["created_at"] == NOON


def test_typed_times_and_a_separate_clock(load):
    got = load(as_xlsx(Posts=[["date", "text"], [datetime(2020, 3, 14, 12), "x"], [date(2020, 3, 14), "y"]]))
    assert [post[3] for post in got.posts] == [NOON, NOON.replace(hour=0)]
    frame = pd.DataFrame({"date": [NOON.astimezone(timezone(timedelta(hours=9)))], "text": ["x"]})
    assert load(frame.astype({"date": "datetime64[ns, Asia/Tokyo]"}).to_parquet()).posts[0][3] == NOON
    assert load("date,time,text\n2020-03-14,13:00,x\n", zone=ZoneInfo("Europe/Berlin")).posts[0][3] == NOON


@pytest.mark.parametrize(
    "written", ["yesterday", "March 2020", "12:30", "2020-02-30", "5", "1 May 2020 3:00 XYZ"]
)
def test_what_is_not_a_whole_time_is_a_bad_row(load, written):
    assert load(f"date,text\nNA,x\n{written},y\n").rejected == [(3, "the time cannot be read")]


def test_the_last_row_can_settle_day_and_month_for_the_first(load):
    top = "date,text\n" + "03/04/2020,x\n" * 5001
    assert load(top + "13/04/2020,x\n").posts[0][3] == datetime(2020, 4, 3, tzinfo=UTC)
    assert load(top + "04/13/2020,x\n").posts[0][3] == datetime(2020, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize("dates", [["03/04/2020"], ["03/04/2020", "13/04/2020", "04/13/2020"]])
def test_unsettled_day_and_month_stop_the_file(load, dates):
    content = "date,text\n" + "".join(f"{day},x\n" for day in dates)
    got = load(content)
    assert ("--date-order" in got.error, got.posts) == (True, [])
    assert load(content, date_order="mdy").posts[0][3] == datetime(2020, 3, 4, tzinfo=UTC)


def test_bad_json_lines_are_listed_by_line(load):
    deep = '{"text": "x", "a": ' + "[" * 300 + "]" * 300 + "}"
    lines = ["junk", '{"text": "one"}', "", "[1]", '{"text": ["x"]}', deep, json.dumps({"text": "[" * 300})]
    got = load("\n".join(lines))
    assert got.texts == ["one", "[" * 300]
    assert sorted(got.rejected) == [
        (1, "not valid JSON"),
        (4, "not a JSON object"),
        (5, "the text is a list or an object"),
        (6, "nested more than 200 levels deep"),
    ]


def test_a_stray_quote_costs_only_its_own_row(load):
    got = load('id,text\na,"two\nlines"\nb,"never closed\nc,plain\nd,"quoted"\ne,one,too many\n')
    assert got.texts == ["two\nlines", "plain", "quoted"]
    assert [line for line, _ in got.rejected] == [4, 7]


@pytest.mark.parametrize("form", ["csv", "json lines", "json array"])
def test_a_truncated_file_fails_after_giving_its_whole_records(load, form):
    content = SAME_POSTS[form]
    got = load(content[: content.index("Boats")])
    assert ("truncated" in got.error, got.posts) == (True, POSTS[:2])


@pytest.mark.parametrize("pack", COMPRESSORS)
def test_truncated_compression_is_noticed(load, pack):
    assert "truncated" in load(pack(LINES.encode())[:-3]).error


@pytest.mark.parametrize("form", ["xlsx", "parquet", "zip"])
def test_truncated_containers_are_noticed(load, form):
    assert "truncated" in load(SAME_POSTS[form][:-30]).error


@pytest.mark.parametrize(
    "start", ['{"text": "ok"}\n{"text": "', 'text\nok\n"', '[{"text": "ok"}, {"text": "']
)
def test_a_record_past_the_limit_is_refused(load, start):
    got = load(zstd.compress(start.encode() + b"x" * 2 * MAX_RECORD_BYTES))
    assert ("limit of 16 MiB" in got.error, got.texts) == (True, ["ok"])


def test_a_document_nested_past_the_limit_is_refused(load):
    assert "200 levels" in load("[" * 100_000).error


def test_selection_counts_what_it_leaves_out(load):
    rows = [
        ["Ann", "boats", "2020-01-01", "first day"],
        ["ann", "Gardens", "2020-01-02", "x"],
        ["bo", "Boats", "2020-01-02", "x"],
        *(["ann", "Boats", day, "x"] for day in ("2019-12-31", "2020-02-01", "")),
    ]
    since, until = datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 2, 1, tzinfo=UTC)
    selection = Selection(frozenset(["boats"]), frozenset(["ann"]), since, until)
    got = load(as_csv([HEADER[1:], *rows]), selection=selection)
    assert got.texts == ["first day"]
    assert got.skipped == dict.fromkeys(
        ["other_forum", "other_author", "before_since", "after_until", "undated"], 1
    )


@pytest.mark.parametrize("mess", ["", "\nbroken\n"])
@pytest.mark.parametrize("forums", [["big_boats"], ["big_boats", "a", "b", "c"]])
def test_picking_forums_from_a_dump_goes_by_the_key_and_accounts_for_every_line(
    load, monkeypatch, mess, forums
):
    monkeypatch.setattr(streams, "_READ_BYTES", 500)
    monkeypatch.setattr(streams, "BATCH_BYTES", 500)
    others = as_lines([{"subreddit": "Gardens", "body": body} for body in ("Big_Boats", "other")] * 15)
    wanted = '{"subreddit": "r/BIG_boats", "body": "one"}\n'
    content = gzip.compress((others + wanted + mess + others + wanted + others).encode())
    got = load(content[:-4], selection=Selection(frozenset(forums)))
    assert (got.texts, got.skipped, "truncated" in got.error) == (["one", "one"], {"other_forum": 90}, True)
    assert got.rejected == [(33, "not valid JSON")] * bool(mess)


def test_samples_follow_the_seed_and_not_the_order_of_rows(load):
    rows = [[f"p{n}", f"author{n % 100}", f"text {n}"] for n in range(1000)]

    def sample(rows, **options):
        return load(as_csv([["id", "author", "text"], *rows]), selection=Selection(sample=0.3, **options))

    assert 250 < len(sample(rows).texts) < 350
    assert sample(rows).texts == sample(rows[::-1]).texts[::-1] != sample(rows, seed=1).texts
    per_author = Counter(post[1] for post in sample(rows, sample_by="author").posts)
    assert 15 < len(per_author) < 45
    assert set(per_author.values()) == {10}
