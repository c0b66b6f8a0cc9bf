"""Bad rows, truncated files and the limits."""

import json

import pytest

from extremism.sources.streams import zstd
from extremism.sources.table import MAX_RECORD_BYTES
from tests.sources.material import COMPRESSORS, LINES, POSTS, SAME_POSTS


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
