"""A table of forums: one column names the forum, and each of the others is an attribute."""

from contextlib import closing
from typing import Any

from extremism.errors import ExtremismError
from extremism.sources.columns import Chooser, forum_column, listing
from extremism.sources.finding import Opener, expand, naming
from extremism.sources.table import Table
from extremism.sources.values import LONGEST_NAME, attribute, forum_name, label


def read_attributes(source: Any) -> list[tuple[str, str, str | None]]:
    """(forum, attribute, value) for each cell. Such a table is small and made by hand, so a bad row stops it."""
    cells: dict[tuple[str, str], tuple[str, str, str | None]] = {}
    for file in expand(source):
        with closing(Opener(Chooser({}).recognises).tables(file)) as tables:
            for table in tables:
                with naming(table.name):
                    _read(table, cells)
    return list(cells.values())


def _read(table: Table, cells: dict[tuple[str, str], Any]) -> None:
    key = forum_column(table.sample)
    names = [name for name in table.sample if name != key and label(name)]
    if not key or not names:
        raise ExtremismError(
            f"{table.name}: expected a column named forum, and one for each attribute. {listing(table)}"
        )
    for rows in table.read([key, *names]):
        for line, reason in rows.rejected:
            raise ExtremismError(f"{table.name}, line {line}: {reason}. Repair that row.")
        for at, line in enumerate(rows.lines):
            forum = forum_name(attribute(rows.columns[key][at]))
            if not forum or len(forum) > LONGEST_NAME:
                raise ExtremismError(f"{table.name}, line {line}: the row names no forum. Repair that row.")
            for name in names:
                cell = (forum, label(name), attribute(rows.columns[name][at]))
                if cells.setdefault((forum.lower(), name), cell)[2] != cell[2]:
                    raise ExtremismError(
                        f"{table.name}, line {line}: an earlier row gives this forum another {name}. Keep one."
                    )
