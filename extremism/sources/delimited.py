"""CSV and TSV, as pandas, R and spreadsheets write them."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from extremism.sources.grids import Recogniser, find_header, grid_table, is_blank
from extremism.sources.streams import text_lines
from extremism.sources.table import (
    MAX_RECORD_BYTES,
    SAMPLE_ROWS,
    DamagedFile,
    Found,
    Table,
    look_ahead,
    too_long,
)

# The standard first, which wins a tie. R's write.table escapes with a backslash, and many TSVs never quote.
_DIALECTS: list[dict[str, Any]] = [
    *({"delimiter": delimiter} for delimiter in ",\t;|"),
    *({"delimiter": delimiter, "escapechar": "\\"} for delimiter in ",\t;"),
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
]
_SNIFF_LINES = 1000
_BAD_QUOTES = "a quotation mark is out of place"

# A record's first line, its cells or why it has none, and its lines as written.
Parsed = tuple[int, list[str] | str, list[str]]


def delimited(content: Iterator[bytes], recognises: Recogniser) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES))
    top, lines = look_ahead(text_lines(content), _SNIFF_LINES, len)
    dialect = max(_DIALECTS, key=lambda dialect: _merit(top, dialect, recognises))
    first = _first_rows(top, dialect)
    if not first:
        return grid_table("CSV", [], [], iter(()))
    position, _ = find_header([cells for _, cells, _ in first], recognises)
    start, header, written = first[position]
    below = [cells for _, cells, _ in first[position + 1 :] if not is_blank(cells)]
    # R's write.table gives its row names no heading.
    if (
        len(header) > 1
        and below
        and all(len(c) == len(header) + 1 and c[0].isdigit() and c[-1] for c in below)
    ):
        header = ["", *header]
    records = (record for record in _parse(lines, dialect) if record[0] > start)
    quotes_text = written[0].startswith('"') and written[0].rstrip().endswith('"')
    rows = _fitted(records, len(header), dialect["delimiter"], quotes_text)
    head, rows = look_ahead(rows, SAMPLE_ROWS, lambda row: sum(len(cell or "") for cell in row[1]))
    return grid_table("TSV" if dialect["delimiter"] == "\t" else "CSV", header, head, rows)


def _first_rows(top: list[str], dialect: dict[str, Any]) -> list[Any]:
    rows = []
    with suppress(DamagedFile):
        for record in islice(_parse(top, dialect), SAMPLE_ROWS):
            if not isinstance(record[1], str):
                rows.append(record)
    return rows


def _merit(top: list[str], dialect: dict[str, Any], recognises: Recogniser) -> tuple[int, bool, bool]:
    """Known names in the header; then whether most rows are as wide as it; then whether all quotes parse."""
    rows = _first_rows(top, dialect)
    if not rows:
        return -1, False, False
    position, known = find_header([cells for _, cells, _ in rows], recognises)
    width = len(rows[position][1])
    widths = [len(cells) for _, cells, _ in rows[position:] if cells]
    parsed = rows[-1][0] + len(rows[-1][2]) - 1 == sum(len(written) for _, _, written in rows)
    # One bad row must not switch a file that quotes its cells to a dialect that cannot read them.
    if "quoting" in dialect and any('""' in line and '\t"' in "\t" + line for line in top):
        parsed = False
    if "escapechar" in dialect and not any('\\"' in line for line in top):
        parsed = False
    return known, width > 1 and sum(0 <= other - width <= 1 for other in widths) > len(widths) / 2, parsed


def _parse(lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[Parsed]:
    """Records with their line numbers. The lines that a stray quote swallowed are read a second time."""
    source = iter(lines)
    again: deque[str] = deque()
    written: list[str] = []
    number, retried = 1, 0
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        size = 0
        while (line := again.popleft() if again else next(source, None)) is not None:
            size = size + len(line) if written else len(line)
            if size > MAX_RECORD_BYTES:
                raise too_long(number)
            written.append(line)
            yield line
        ended = True

    reader = csv.reader(feed(), strict=True, skipinitialspace=True, **dialect)
    while True:
        try:
            yield number, next(reader), written
        except StopIteration:
            return
        except csv.Error:
            if ended:
                raise DamagedFile(
                    f"the file is truncated, or a quote opened at line {number:,} is never closed. "
                    "Repair the file, or export it again."
                ) from None
            # Each line gets one second chance, which keeps the time linear.
            if number > retried:
                retried = number + len(written) - 2
                again.extendleft(reversed(written[1:]))
                del written[1:]
            yield number, _BAD_QUOTES, written
        number += len(written)
        written = []


def _fitted(records: Iterator[Parsed], width: int, delimiter: str, quotes_text: bool) -> Iterator[Found]:
    for line, cells, written in records:
        if isinstance(cells, str):
            yield line, cells
        elif not (cells and cells[0].strip(" \x1a")) and not "".join(cells).strip(" \t\x1a"):
            continue
        elif width == 1 and not is_blank(cells[1:]):
            yield line, ["".join(written)]
        elif len(cells) < width and not written[-1].endswith(("\n", "\r")):
            yield line, "cut short"
            raise DamagedFile(
                f"the file is truncated: it ends inside the row at line {line:,}. Download or copy it again."
            )
        elif len(cells) < width or (len(cells) > width and not is_blank(cells[width:])):
            yield line, f"{len(cells)} cells separated by {delimiter!r}, where the header has {width}"
        elif quotes_text and "NA" in cells and '"NA"' not in "".join(written):
            # R quotes all text, so its bare NA is a missing value and not an author of that name.
            yield line, [None if cell == "NA" else cell for cell in cells]
        else:
            yield line, cells
