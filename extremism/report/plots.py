"""The few kinds of plot that the report uses. Each takes its data and then the axes to draw on."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from extremism.report import words
from extremism.report.drawing import INK, MUTED, literal
from extremism.report.parts import Key

# Okabe and Ito's palette, which stays distinct under colour blindness. Markers repeat it for grey print.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
LOOKS = [(BLUE, "o"), (VERMILION, "s"), (GREEN, "^"), (PURPLE, "D"), (ORANGE, "v"), (SKY, "P")]
SIGNS = [Key("Above the reference mean", VERMILION, "s", "none"), Key("Below it", BLUE, "s", "none")]
Limits = tuple[float, float]


def keys(labels: Sequence[str]) -> list[Key]:
    return [Key(words.name(label), *LOOKS[index]) for index, label in enumerate(labels)]


def limits(table: pd.DataFrame, value: str, including: float = 0) -> Limits:
    """A range that holds every estimate and interval, so that panels can share it."""
    values = np.append(table[[value, "ci_low", "ci_high"]].to_numpy(float, na_value=np.nan), including)
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.06 * (high - low) or 1
    return low - margin, high + margin


def bars(values: Sequence[float], colours: Sequence[str], labels: Sequence[str], axes: Axes) -> None:
    """Labelled bars from zero, one per row."""
    drawn = axes.barh(range(len(values)), values, height=0.68, color=colours)
    axes.bar_label(drawn, labels, padding=3)
    axes.set_xlim(0, max(values) * (1 + 0.085 * max(map(len, labels))) or 1)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)


def profile(table: pd.DataFrame, span: Limits, axes: Axes) -> None:
    """Bars of `mean` on either side of zero, with whiskers."""
    colours = np.where(table["mean"] > 0, VERMILION, BLUE)
    axes.barh(range(len(table)), table["mean"], height=0.68, color=colours, alpha=0.85)
    _whiskers(table, span, 0, axes)


def estimates(
    table: pd.DataFrame, value: str, marked: Sequence[bool], span: Limits, null: float, axes: Axes
) -> None:
    """A dot and whisker per row, filled where `marked`."""
    _whiskers(table, span, null, axes)
    faces = np.where(marked, BLUE, "white")
    axes.scatter(table[value], range(len(table)), s=22, c=faces, edgecolors=BLUE, linewidths=1, zorder=3)


def _whiskers(table: pd.DataFrame, span: Limits, null: float, axes: Axes) -> None:
    axes.hlines(range(len(table)), table.ci_low, table.ci_high, color=INK, linewidth=0.9)
    axes.axvline(null, color=MUTED, linewidth=0.7)
    axes.set_xlim(span)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")


def series(table: pd.DataFrame, x: str, y: str, key: Key, axes: Axes, band: bool = True) -> None:
    """A line, broken where `y` is missing, over its band."""
    known = table[y].notna()
    alone = known & ~known.shift(1, fill_value=False) & ~known.shift(-1, fill_value=False)
    # On a long line, a dozen markers are enough to tell it from the others.
    marked = alone | (np.arange(len(table)) % max(1, len(table) // 12) == 0)
    slim: dict[str, Any] = {"linewidth": 0.8, "markersize": 2.2} if len(table) > 36 else {}
    axes.plot(table[x], table[y], markevery=marked.to_numpy(), **key.look, **slim)
    if band:
        axes.fill_between(table[x], table.ci_low, table.ci_high, color=key.colour, alpha=0.14, linewidth=0)
        if alone.any():
            axes.vlines(
                table[x][alone], table.ci_low[alone], table.ci_high[alone], color=key.colour, alpha=0.4
            )


def vertical_scale(span: Limits | None, null: float | None, axes: Axes) -> None:
    if span:
        axes.set_ylim(span)
    if null is not None:
        axes.axhline(null, color=MUTED, linewidth=0.7, zorder=1)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def month_scale(months: pd.DatetimeIndex, axes: Axes) -> None:
    """At most five ticks, on months or on the Januaries of years."""
    step = next(step for step in (1, 2, 3, 6, 12, 24, 60, 120, 600, 6000, 60000) if len(months) <= 4.5 * step)
    ticks = months[(months.year * 12 + months.month - 1) % step == 0]
    axes.set_xticks(ticks, ticks.strftime("%Y-%m" if step < 12 else "%Y"))
    first, last = dates.date2num([months[0], months[-1]])
    margin = max(12, 0.03 * (last - first))
    axes.set_xlim(first - margin, last + margin)


def shades(values: np.ndarray) -> np.ndarray:
    """A colour per value, blue below zero and red above. The darkest still carries dark text."""
    reach = 1.75 * max(np.abs(values).max(), 0.5)
    return colormaps["RdBu_r"](Normalize(-reach, reach)(values))


def heat_map(table: pd.DataFrame, axes: Axes) -> None:
    edges = [np.arange(size + 1) - 0.5 for size in reversed(table.shape)]
    axes.pcolormesh(*edges, shades(table.to_numpy()), edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        axes.text(column, row, words.score(value), ha="center", va="center_baseline", size=7)
    labels = [
        literal(textwrap.fill(words.name(factor), 13, max_lines=3, placeholder="…"))
        for factor in table.columns
    ]
    axes.set_xticks(range(len(labels)), labels, size=7, color=INK)
    axes.tick_params("x", length=0)
    axes.spines["bottom"].set_visible(False)
