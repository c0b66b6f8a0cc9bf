"""Numbers and names as the report writes them."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from extremism.report.parts import Cell
from extremism.tables import printable

MISSING = "–"
_PROFILE = re.compile(r"\bu_[\w-]+", re.IGNORECASE)


def number(value: Any, signed: bool = False) -> str:
    """Two decimals and a true minus sign. What rounds to zero has no sign."""
    if pd.isna(value):
        return MISSING
    text = f"{value:+.2f}" if signed else f"{value:.2f}"
    return text.replace("-", "−") if float(text) else "0.00"


def score(value: Any) -> str:
    return number(value, signed=True)


def interval(row: Any, signed: bool = True) -> str:
    if pd.isna(row.ci_low):
        return "no interval"
    return f"{number(row.ci_low, signed)} to {number(row.ci_high, signed)}"


def estimate(value: float, row: Any, signed: bool = True) -> str:
    """For a sentence: `+0.42, 95% interval +0.30 to +0.54`."""
    return f"{number(value, signed)}, {'' if pd.isna(row.ci_low) else '95% interval '}{interval(row, signed)}"


def estimate_cell(value: float, row: Any, signed: bool = True) -> Cell:
    return Cell(number(value, signed), "" if pd.isna(row.ci_low) else interval(row, signed))


def p_value(value: Any) -> str:
    return MISSING if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def share(part: float, whole: float = 1) -> str:
    """A percentage that is 0% or 100% only when it is exactly so."""
    text = f"{part / whole:.0%}"
    return "under 1%" if text == "0%" and part else "over 99%" if text == "100%" and part < whole else text


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def authors(n: int) -> str:
    return f"{n:,}" if n else "unknown"


def unnamed(text: str) -> str:
    """The text without the names of profile forums, each of which names a person."""
    return _PROFILE.sub("[profile page]", text)


def name(text: str, longest: int = 80) -> str:
    """A user's name for something, on one line and of bounded length."""
    # XML allows neither of these two noncharacters.
    text = printable(unnamed(text)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return text if len(text) <= longest else text[: longest - 1] + "…"


def listed(parts: Iterable[str]) -> str:
    *rest, last = list(parts) or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def outdated(computed: Any, command: str) -> str:
    return (
        f"Possibly out of date: posts or scores changed after this was computed on {computed:%Y-%m-%d}. "
        f"Run “extremism {command}” again."
    )
