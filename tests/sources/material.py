"""The same posts in every form, and a reader that needs no database."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from collections import Counter
from datetime import UTC, datetime
from types import SimpleNamespace

import pandas as pd
import xlsxwriter

from extremism.errors import ExtremismError
from extremism.sources.columns import Chooser
from extremism.sources.finding import Opener, expand, naming
from extremism.sources.records import RecordReader
from extremism.sources.streams import zstd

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
