"""Stream a view to a file. Postgres writes the CSV and, for Parquet, Arrow parses it: Python sees only bytes."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, BinaryIO

import psycopg
from psycopg import sql

from extremism.errors import ExtremismError
from extremism.store.queries import query, value
from extremism.tables import inert

BLOCK_BYTES = 2**24
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
# By Postgres type. Any other is text.
ARROW_TYPES = {
    "bool": "bool",
    "int2": "int16",
    "int4": "int32",
    "int8": "int64",
    "float4": "float32",
    "float8": "float64",
    "numeric": "float64",
    "date": "date32",
    "timestamp": "timestamp[us]",
    "timestamptz": "timestamp[us]",
}
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
VECTORS = ("vector", "halfvec")


@dataclass(frozen=True)
class View:
    conn: psycopg.Connection
    name: str
    columns: dict[str, str]  # name to type

    @classmethod
    def find(cls, conn: psycopg.Connection, name: str, *, source_ids: bool) -> "View":
        """A view or table in `public`."""
        views: dict[str, list[list[str]]] = dict(conn.execute(query("view_columns")).fetchall())
        name = name if name in views else name.lower().removeprefix("public.")
        if name not in views:
            close = get_close_matches(name, views)
            advice = (
                f"Did you mean {' or '.join(close)}?"
                if close
                else f"The views are {', '.join(sorted(views))}."
            )
            raise ExtremismError(f"There is no view {name!r}. {advice}")
        return cls(conn, name, {c: kind for c, kind in views[name] if source_ids or c != "source_id"})

    def select(self, cell: Callable[[str], str] = lambda kind: "{0}") -> sql.Composed:
        """`cell` gives the expression for a type, with {0} for the column."""
        cells = [
            sql.SQL(cell(kind) + " AS {0}").format(sql.Identifier(name))
            for name, kind in self.columns.items()
        ]
        return sql.SQL("SELECT {} FROM {}").format(
            sql.SQL(", ").join(cells), sql.Identifier("public", self.name)
        )

    def csv_blocks(self, select: sql.Composed, rows: list[int]) -> Iterator[bytearray]:
        """Blocks of whole rows, with no header. At the end their number is appended to `rows`."""
        with self.conn.cursor() as cursor:
            with cursor.copy(sql.SQL("COPY ({}) TO STDOUT (FORMAT csv)").format(select)) as copy:
                block = bytearray()
                for row in copy:
                    block += row
                    if len(block) >= BLOCK_BYTES:
                        yield block
                        block = bytearray()
                if block:
                    yield block
            rows.append(cursor.rowcount)


def write_csv(view: View, file: BinaryIO) -> int:
    def cell(kind: str) -> str:
        if kind in ARROW_TYPES:
            return "{0}::text" if kind == "bool" else "{0}"
        # `tables.inert`, in SQL.
        first = f"left(ltrim({{0}}::text, '{SPACES}'), 1)"
        return f"CASE WHEN {first} IN ('=', '+', '-', '@') THEN chr(39) || {{0}} ELSE {{0}}::text END"

    header, rows = io.StringIO(), list[int]()
    csv.writer(header, lineterminator="\n").writerow(map(inert, view.columns))
    file.write(header.getvalue().encode())
    file.writelines(view.csv_blocks(view.select(cell), rows))
    return rows[0]


def write_parquet(view: View, file: BinaryIO) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv as pv
    import pyarrow.parquet as pq

    read = {name: pa.type_for_alias(ARROW_TYPES.get(kind, "string")) for name, kind in view.columns.items()}
    read |= {name: pa.timestamp("us", "UTC") for name, kind in view.columns.items() if kind == "timestamptz"}
    vectors = {name: pa.list_(pa.float32()) for name, kind in view.columns.items() if kind in VECTORS}
    schema, rows = pa.schema(read | vectors), list[int]()
    with pq.ParquetWriter(file, schema) as writer:
        for block in view.csv_blocks(view.select(), rows):
            table = pv.read_csv(
                pa.BufferReader(
                    pa.py_buffer(b"\n" + block)
                ),  # A first value may start with a byte-order mark.
                pv.ReadOptions(column_names=list(read), skip_rows=1, block_size=len(block) + 2),
                pv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
                pv.ConvertOptions(
                    column_types=read,
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                    true_values=["t"],
                    false_values=["f"],
                ),
            )
            columns = [
                pc.split_pattern(pc.utf8_trim(table[name], "[]"), ",") if name in vectors else table[name]
                for name in read
            ]
            writer.write_table(pa.table(columns, list(read)).cast(schema))
    return rows[0]


def write_xlsx(view: View, file: BinaryIO) -> int:
    import xlsxwriter

    beyond = sql.SQL("SELECT EXISTS (SELECT FROM {} OFFSET {})").format(
        sql.Identifier("public", view.name), SHEET_ROWS
    )
    if value(view.conn, beyond):
        raise ExtremismError(
            f"{view.name} has more than a sheet's {SHEET_ROWS:,} rows. Export it as .csv or .parquet."
        )
    options = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True, "use_zip64": True}
    select = view.select(lambda kind: "{0}" if kind in ARROW_TYPES else "{0}::text")
    with (
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(file, options | {"tmpdir": scratch}) as book,
        view.conn.transaction(),
        view.conn.cursor("export") as cursor,
    ):
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        day, moment = (
            book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        styles = [
            {"date": day, "timestamp": moment, "timestamptz": moment}.get(k) for k in view.columns.values()
        ]
        sheet.set_column(0, len(styles) - 1, 19)
        sheet.write_row(0, 0, list(view.columns))
        cursor.itersize, count = 2000, 0
        for count, row in enumerate(cursor.execute(select), 1):
            for column, (cell, style) in enumerate(zip(row, styles, strict=True)):
                if cell is not None:
                    sheet.write(count, column, cell, style)
    return count


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Always as text: never a formula, a link or a number."""
    if len(text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
        raise ExtremismError(
            f"Row {row:,} has a text longer than a cell's {CELL_CHARACTERS:,} characters. Export as .csv or .parquet."
        )
    return sheet.write_string(row, column, text)


WRITERS: dict[str, Callable[[View, BinaryIO], int]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".xlsx": write_xlsx,
}
