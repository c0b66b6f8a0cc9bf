"""Every way of saving posts gives the same posts."""

import hashlib
import io
import json
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extremism.sources import streams
from tests.sources.material import NOON, POSTS, SAME_POSTS, as_csv, as_lines, as_xlsx, read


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
