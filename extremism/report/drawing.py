"""Lay panels out and write them, for the page or for a file.

Margins are worked out from the labels, in inches: matplotlib's layout engines would draw everything twice.
"""

import contextlib
import functools
import io
import math
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from extremism.report import words
from extremism.report.parts import Chart, Key, Panel

INK, MUTED, FAINT = "#1b1f24", "#57606a", "#d8dee4"
FONT_SIZE = 8
STYLE: Any = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    # Text stays text: it can be searched and edited, and a browser finds a font for any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "extremism",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}
ROW, PLOT_HEIGHT, WIDEST_LABEL, LINE = 0.19, 1.5, 1.75, 0.17  # inches
GRID_COLUMNS = 3
# Without dates and tool names, the same numbers give the same bytes.
METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}


class ReportFigure(Figure):
    """Shows itself in a notebook, which a plain Figure does only once pyplot is loaded."""

    def _repr_svg_(self) -> str:
        return render(self, "svg").decode()


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def render(figure: Figure, kind: str) -> bytes:
    with _styled():
        figure.savefig(file := io.BytesIO(), format=kind, metadata=METADATA[kind])
    return file.getvalue()


def whole(chart: Chart) -> Figure:
    """The chart as one figure: its title, its legend, a grid of its panels, and its caption."""
    with _styled():
        columns = 2 if len(chart.panels) == 4 else min(GRID_COLUMNS, len(chart.panels))
        cell_width, cell_height = chart.panels[0].width, max(map(_height, chart.panels))
        width = columns * cell_width
        title = textwrap.wrap(chart.title, int(10 * width))
        caption = textwrap.wrap(chart.caption, int(15.5 * width))
        key_columns = max(1, int(width / max((_width(key.label) + 0.6 for key in chart.keys), default=1)))
        foot = 0.15 + 0.14 * len(caption)
        grid = math.ceil(len(chart.panels) / columns) * cell_height
        legend = LINE * math.ceil(len(chart.keys) / key_columns) + 0.1
        height = foot + grid + legend + 0.2 * len(title) + 0.15
        figure = ReportFigure((width, height))
        _write(figure, 0.08, height - 0.1, "\n".join(title), size=10, weight="bold")
        _write(figure, 0.08, foot - 0.05, "\n".join(caption), color=MUTED)
        if chart.keys:
            _legend(figure, chart.keys, foot + grid + legend, key_columns)
        for index, panel in enumerate(chart.panels):
            row, column = divmod(index, columns)
            _place(figure, panel, column * cell_width, foot + grid - row * cell_height)
    return figure


def inline(panel: Panel) -> str:
    """One panel as an <svg> element."""
    with _styled():
        figure = Figure((panel.width, _height(panel)))
        _place(figure, panel, 0, _height(panel))
    return _element(figure)


def _element(figure: Figure) -> str:
    svg = render(figure, "svg").decode()
    # The groups' ids would repeat across the page, and nothing refers to them.
    return re.sub(r'<g id="[^"]*"', "<g", re.sub(r"\n *", " ", svg[svg.index("<svg") :]))


def beyond_font(text: str) -> bool:
    """Whether the text has characters that PDF and PNG files cannot show."""
    known = get_font(findfont("DejaVu Sans")).get_charmap()
    return any(ord(character) not in known for character in set(text) - {"\n"})


def literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _above(panel: Panel) -> float:
    return 0.12 + LINE * (bool(panel.title) + bool(panel.subtitle))


def _height(panel: Panel) -> float:
    return _above(panel) + (ROW * len(panel.rows) or PLOT_HEIGHT) + panel.below


def _place(figure: Figure, panel: Panel, x: float, top: float) -> None:
    labels = [_shortened(row) for row in panel.rows]
    left = max(map(_width, labels)) + 0.16 if labels else 0.68
    bottom = top - _height(panel) + panel.below
    width, height = figure.get_size_inches()
    size = (panel.width - left - 0.2) / width, (top - _above(panel) - bottom) / height
    axes = figure.add_axes(((x + left) / width, bottom / height, *size))
    # Bold text at 9 points is about this much wider than the labels.
    _write(
        figure,
        x + 0.08,
        top - 0.06,
        _shortened(panel.title, (panel.width - 0.2) / 1.3),
        size=9,
        weight="bold",
    )
    _write(
        figure,
        x + 0.08,
        top - 0.06 - LINE * bool(panel.title),
        _shortened(panel.subtitle, panel.width - 0.2),
        color=MUTED,
    )
    # Labels at fixed places spare matplotlib from measuring every tick.
    axes.set_title("", y=1)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    axes.xaxis.set_label_coords(0.5, -0.27 / height / size[1])
    axes.yaxis.set_label_coords(-(left - 0.2) / width / size[0], 0.5)
    if labels:
        axes.set_yticks(range(len(labels)), list(map(literal, labels)))
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.tick_params("y", length=0)
        axes.spines["left"].set_visible(False)
    panel.draw(axes)


def _legend(figure: Figure, keys: Sequence[Key], top: float, columns: int) -> None:
    figure.legend(
        [Line2D([], [], **key.look) for key in keys],
        [literal(_shortened(key.label, figure.get_figwidth() - 0.7)) for key in keys],
        loc="upper left",
        bbox_to_anchor=(0, top / figure.get_figheight()),
        ncols=columns,
        frameon=False,
        columnspacing=1.2,
    )


def inline_key(key: Key) -> str:
    """A legend's symbol as an <svg> element. The page writes its label."""
    with _styled():
        figure = Figure((0.36, 0.12))
        figure.add_artist(Line2D([0, 0.5, 1], [0.5] * 3, markevery=[1], **key.look))
    return _element(figure)


def _write(figure: Figure, x: float, top: float, text: str, **look: Any) -> None:
    if text:
        figure.text(x / figure.get_figwidth(), top / figure.get_figheight(), literal(text), va="top", **look)


def _shortened(text: str, inches: float = WIDEST_LABEL) -> str:
    """The text, with its middle cut out if it is too wide. Similar names tend to differ at their ends."""
    text = short = words.name(text)
    keep = len(text)
    while _width(short) > inches:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return short


def _width(text: str) -> float:
    return sum(map(_advance, text)) / 72


@functools.cache
def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 * FONT_SIZE
    font = FontProperties(family="DejaVu Sans", size=FONT_SIZE)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - without
