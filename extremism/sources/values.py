"""Cells as text, so that a value is the same whichever format it came in."""

import json
import re
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from extremism.sources.streams import decode
from extremism.text.cleaning import storable

LONGEST_NAME = 500
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")
_NO_AUTHOR = frozenset(["", "[deleted]", "[removed]", "[unknown]", "[missing]"])


def as_text(value: Any) -> str | None:
    """Raises TypeError for a list, an object or anything else that is not one value."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral | Decimal | UUID | date | time):
        return str(value)
    if isinstance(value, Real):
        # Spreadsheets hold every number as a float, and so does pandas in a column with a gap.
        number = float(value)
        return None if number != number else str(int(number) if number.is_integer() else number)
    if isinstance(value, bytes):
        return decode(value)
    raise TypeError


def as_texts(values: Sequence[Any]) -> tuple[Sequence[str | None], list[int]]:
    """A column as text, and the positions that hold something else."""
    if set(map(type, values)) <= {str, type(None)}:
        return values, []
    texts: list[str | None] = []
    bad = []
    for value in values:
        try:
            texts.append(as_text(value))
        except TypeError:
            bad.append(len(texts))
            texts.append(None)
    return texts, bad


def label(text: str | None) -> str | None:
    """An id or a name, trimmed and fit to store."""
    if text is None:
        return None
    return (text if text.isascii() and "\0" not in text else storable(text)).strip() or None


def attribute(value: Any) -> str | None:
    """A cell of an extra column, as text. Each format has its own spelling of truth, and of a whole number."""
    try:
        text = label(as_text(value))
    except TypeError:
        return storable(json.dumps(value, default=str, ensure_ascii=False))
    if text and text.lower() in ("true", "false"):
        return text.lower()
    return text and whole(text)


def whole(text: str) -> str:
    """`1001.0` as `1001`, since pandas writes it so in a column with a gap."""
    return text[:-2] if _WHOLE_FLOAT.fullmatch(text) else text


def author_name(text: str | None) -> str | None:
    name = whole(label(text) or "")
    if name.startswith(("u/", "/u/")):
        name = name.partition("u/")[2]
    return None if name in _NO_AUTHOR else name


def forum_name(text: str | None) -> str | None:
    """`r/name` is the forum `name`, and `u/name` is the profile forum `u_name`."""
    name = whole(label(text) or "") or None
    if name and name.startswith(("r/", "/r/", "u/", "/u/")):
        kind, _, rest = name.strip("/").partition("/")
        return (f"u_{rest}" if kind == "u" else rest) or None
    return name
