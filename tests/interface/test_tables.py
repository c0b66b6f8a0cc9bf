import csv
import io
import json
import unicodedata

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from extremism import tables

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1)


@given(st.lists(TEXT, min_size=1))
def test_json_gives_back_any_text(texts):
    assert json.loads(tables.as_json(pd.DataFrame({"text": texts}))) == [{"text": text} for text in texts]


@given(st.lists(TEXT | st.sampled_from(["=1+1", " @SUM(A1)", "-2+3", "a\rb"]), min_size=1))
def test_csv_gives_back_any_text_but_never_as_a_formula(texts):
    printed = tables.as_csv(pd.DataFrame({"text": texts, "score": -1.5}))
    for text, row in zip(texts, csv.DictReader(io.StringIO(printed, newline="")), strict=True):
        assert row == {"text": "'" + text if text.strip()[:1] in list("=+-@") else text, "score": "-1.5"}


@given(TEXT)
def test_no_control_character_reaches_a_table(text):
    printed = tables.as_table(pd.DataFrame({text: [f"\x1b[2J{text}\x9b"]}))
    assert {c for c in printed if unicodedata.category(c) == "Cc"} == {"\n"}


def test_missing_values_are_null_and_integers_stay_integers(study, cli):
    query = "SELECT 9007199254740993 AS n, 'NaN'::float8 AS x, date '2020-02-01' AS d UNION ALL SELECT NULL, 0.5, NULL"
    assert cli.rows(study, "sql", query) == [
        {"n": 9007199254740993, "x": None, "d": "2020-02-01"},
        {"n": None, "x": 0.5, "d": None},
    ]
    assert cli.rows(study, "sql", "SELECT 1 WHERE '%s' LIKE 'a%'") == []
