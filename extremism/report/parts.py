"""What a report is made of. Every string here is plain text, which the page and the figures escape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

# Inches. A panel of a grid fits a phone at full size; one that stands alone is a little wider.
NARROW, WIDE = 3.6, 4.2


@dataclass(frozen=True)
class Key:
    """One entry of a legend, and the look of its series."""

    label: str
    colour: str
    marker: str = "o"
    line: str = "-"

    @property
    def look(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.line}


@dataclass(frozen=True)
class Panel:
    """One set of axes. `rows` label its vertical axis from the top down, and set its height."""

    title: str
    draw: Callable[[Axes], object]
    x_label: str = ""
    y_label: str = ""
    subtitle: str = ""
    rows: Sequence[str] = ()
    width: float = NARROW
    below: float = 0.5  # inches left for the labels of the horizontal axis


@dataclass(frozen=True)
class Chart:
    """A figure. The page flows its panels to fit the screen; a file has them in a grid."""

    name: str
    title: str
    caption: str
    panels: Sequence[Panel]
    data: pd.DataFrame
    keys: Sequence[Key] = ()
    on_page: bool = True


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # a second line, such as an interval
    background: str | None = None


@dataclass(frozen=True)
class Table:
    """The first `words` columns hold words, and the rest numbers. A folded table opens on a click."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]  # each a string or a Cell
    words: int = 1
    folded: bool = False
    note: str = ""


@dataclass(frozen=True)
class Block:
    """A finding, with what qualifies it and what backs it. `command` would fill a block that has no data."""

    lead: str
    heading: str = ""
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    command: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
