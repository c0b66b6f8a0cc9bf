"""What CSV files and spreadsheets share: a header somewhere near the top, and rows of cells below it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from extremism.sources.table import Found, Table, batched

HEADER_SEARCH_ROWS = 30
LONGEST_HEADING = 80

Recogniser = Callable[[str], bool]


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(cell is not None and str(cell).strip() for cell in cells)


def find_header(rows: list[Sequence[Any]], recognises: Recogniser) -> tuple[int, int]:
    """The header's position among the first rows, and how many of its names are recognised."""
    names = [[str(cell).strip() for cell in row if not is_blank([cell])] for row in rows[:HEADER_SEARCH_ROWS]]
    known = [sum(map(recognises, set(row))) for row in names]
    if max(known, default=0) >= 2:
        return known.index(max(known)), max(known)
    # One known name may be a title ("Comments") or a value, so the row must also look like a header.
    widths = [len(row) for row in names]
    usual = max(set(widths) - {0}, key=lambda width: (widths.count(width), width), default=0)
    wide = [position for position, width in enumerate(widths) if width > usual / 2]
    for position in wide:
        if known[position] and all(
            len(name) <= LONGEST_HEADING and not name.isdigit() for name in names[position]
        ):
            return position, 1
    return (wide[0], 0) if wide else (0, 0)


def grid_table(format: str, header: Sequence[Any], head: list[Found], rows: Iterator[Found]) -> Table:
    """`rows` are those below the header, each as wide as it is; `head` repeats the first of them."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = "" if cell is None else str(cell).strip()
        # pandas names repeated columns the same way.
        positions[f"{name}.{position}" if name in positions else name] = position
    good = [cells for _, cells in head if not isinstance(cells, str)]

    def read(names: list[str]) -> Any:
        wanted = [positions[name] for name in names]
        found = (
            (line, cells if isinstance(cells, str) else [cells[position] for position in wanted])
            for line, cells in rows
            # Files joined end to end repeat their header.
            if cells != header
        )
        return batched(names, found)

    return Table(format, {name: [cells[at] for cells in good] for name, at in positions.items()}, read)
