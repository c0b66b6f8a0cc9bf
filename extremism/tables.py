"""A DataFrame as text, in which users' words stay words: no terminal codes, and no spreadsheet formulas."""

from __future__ import annotations

import csv
import io
import itertools
import json
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

WIDEST_CELL = 80
# Control characters, and those that reorder the text around them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str, keep: str = "") -> str:
    """The text with each control character, other than those in `keep`, written out as its escape."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def inert(value: Any) -> Any:
    """A CSV cell that a spreadsheet will not run: text that starts like a formula gets a leading apostrophe."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )


def as_json(table: pd.DataFrame) -> str:
    records = [dict(zip(table.columns, row, strict=True)) for row in _rows(table)]
    return (
        json.dumps(
            records, default=lambda value: value.isoformat() if isinstance(value, date) else str(value)
        )
        + "\n"
    )


def as_csv(table: pd.DataFrame) -> str:
    lines, line = [], io.StringIO()
    writer = csv.writer(line)  # With its own line ending, \r\n, it quotes cells that hold either character.
    for row in itertools.chain([table.columns], _rows(table)):
        writer.writerow(map(inert, row))
        lines.append(line.getvalue()[:-2] + "\n")
        line.seek(0)
        line.truncate()
    return "".join(lines)


def as_table(table: pd.DataFrame) -> str:
    """Aligned columns. Long cells wrap, and so do the headings of numbers."""
    numeric = [dtype.kind in "iuf" for dtype in table.dtypes]
    body = [[_lines(value) for value in row] for row in _rows(table)]
    head = [
        textwrap.wrap(printable(str(name)), 8 if number else WIDEST_CELL, break_long_words=False)
        for name, number in zip(table.columns, numeric, strict=True)
    ]
    widths = [max(map(len, itertools.chain(*column)), default=0) for column in zip(head, *body, strict=True)]
    return "".join(
        "  ".join(
            text.rjust(width) if number else text.ljust(width)
            for text, width, number in zip(line, widths, numeric, strict=True)
        ).rstrip()
        + "\n"
        for row in [head, [["-" * width] for width in widths], *body]
        for line in itertools.zip_longest(*row, fillvalue="")
    )


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    """Plain Python values, with None for what is missing or infinite."""
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False, name=None):
        yield [None if isinstance(value, float) and not math.isfinite(value) else value for value in row]


def _lines(value: Any) -> list[str]:
    if isinstance(value, float):
        return [
            f"{value:.1e}" if 0 < value < 0.0005 else f"{value:.3f}"
        ]  # A small p-value must not read as 0.
    text = printable(" ".join(str("" if value is None else value).split()))
    return textwrap.wrap(text, WIDEST_CELL) if len(text) > WIDEST_CELL else [text]


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {"table": as_table, "csv": as_csv, "json": as_json}
