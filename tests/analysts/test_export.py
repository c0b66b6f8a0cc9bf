import csv
from functools import partial

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from extremism import ExtremismError
from extremism.store import exports

FORMULAS = ["=1+1", "+1", "-1", "@A1", "\t=1", "\u00a0=1"]
PLAIN = [
    "\ufeffmark",
    "007",
    "NA",
    "",
    'a,"b"\r\nc',
    "\\.",
    "é😀",
    "http://example.org",
    "<r><t>x</t></r>",
    "{=1}",
]


@pytest.fixture
def odd(study):
    study.sql(
        "CREATE TABLE odd AS SELECT unnest(%s::text[]) AS text, -1.5 AS number", [[*PLAIN, *FORMULAS, None]]
    )
    return study


def test_csv_marks_formulas_as_text_and_leaves_the_rest(odd, tmp_path):
    odd.export("odd", tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*PLAIN, *(f"'{text}" for text in FORMULAS), ""]
    assert {row["number"] for row in rows} == {"-1.5"}


@pytest.mark.parametrize("block", [1, 2**20])
def test_parquet_holds_the_exact_text(odd, tmp_path, monkeypatch, block):
    monkeypatch.setattr(exports, "BLOCK_BYTES", block)
    odd.sql("ALTER TABLE odd DROP number")
    odd.export("odd", tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet")["text"].to_pylist() == [*PLAIN, *FORMULAS, None]


def test_xlsx_holds_text_cells_and_no_formula(odd, tmp_path):
    odd.export("odd", tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:-1]
    assert {cell.data_type for cell in cells} <= {"s", "inlineStr"}
    assert [(cell.value or "").replace("_x000D_", "\r") for cell in cells] == [*PLAIN, *FORMULAS]


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("csv", pd.read_csv), ("parquet", pd.read_parquet), ("xlsx", partial(pd.read_excel, engine="openpyxl"))],
)
def test_an_export_equals_its_view_without_source_ids(mixed, truth, cli, tmp_path, suffix, read):
    file = tmp_path / f"posts.{suffix}"
    assert cli.rows(mixed, "export", "posts", "-o", file)[0]["rows"] == len(truth.posts)
    assert file.stat().st_mode & 0o777 == 0o600
    found = read(file).sort_values("post_id", ignore_index=True)
    found["created_at"] = pd.to_datetime(found["created_at"], utc=True)
    expected = truth.posts.drop(columns="source_id").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        found.fillna({"author": ""}), expected.fillna({"author": ""}), check_dtype=False
    )

    mixed.export("posts", file, source_ids=True)
    assert "long1" in set(read(file)["source_id"])


@pytest.mark.parametrize("name", ["posts.csv", "posts.xlsx"])
def test_an_export_never_replaces_a_file_that_was_loaded(study, tmp_path, name):
    file, posts = tmp_path / name, pd.DataFrame({"author": ["someone"], "text": ["Too short."]})
    (posts.to_csv if file.suffix == ".csv" else posts.to_excel)(file, index=False)
    study.ingest(file)
    original = file.read_bytes()
    with pytest.raises(ExtremismError, match="posts were loaded from"):
        study.export("posts", file)
    assert file.read_bytes() == original


def test_every_view_exports(mixed, tmp_path):
    for view in mixed.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'")["viewname"]:
        (rows,) = mixed.export(view, tmp_path / "a.parquet")["rows"]
        assert pq.read_metadata(tmp_path / "a.parquet").num_rows == rows, view


def test_embeddings_become_lists_of_numbers(mixed, truth, tmp_path):
    mixed.export("chunks", tmp_path / "a.parquet")
    found = pd.read_parquet(tmp_path / "a.parquet").sort_values(["post_id", "position"])
    assert found["embedding"].iloc[0] == pytest.approx(truth.vectors[0])


@pytest.mark.parametrize(
    ("view", "name", "message"),
    [
        ("post", "a.csv", "Did you mean posts"),
        ("extremism_data.pseudonym_key", "a.csv", "no view"),
        ("posts", "a.txt", "ends in .csv or .parquet or .xlsx"),
        ("posts", "missing/a.csv", "no folder"),
        ("tall", "a.xlsx", "1,048,575 rows"),
        ("wordy", "a.xlsx", "32,767 characters"),
        ("broken", "a.csv", "division by zero"),
    ],
)
def test_a_failed_export_leaves_no_file(study, tmp_path, view, name, message):
    study.sql(
        "CREATE VIEW tall AS SELECT generate_series(1, 1048576); CREATE VIEW wordy AS SELECT repeat('a', 40000);"
        "CREATE VIEW broken AS SELECT 1 / generate_series(3, 0, -1)"
    )
    with pytest.raises(ExtremismError, match=message):
        study.export(view, tmp_path / name)
    assert not list(tmp_path.iterdir())
