"""A user's own items, from a CSV file, a spreadsheet or a DataFrame."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from extremism import data
from extremism.data import Item
from extremism.errors import ExtremismError
from extremism.sources.columns import simplify
from extremism.sources.finding import Opener, expand, naming
from extremism.sources.table import Table
from extremism.sources.values import as_text, label

MOST_ITEMS = 1000
LONGEST_ITEM = 200  # words; encoders cut off at a few hundred tokens
LONGEST_NAME = 200
PLACEHOLDER = re.compile(r"\((\w+)\)")

_BUILT_IN = {item.item_id for item in data.items()}
# Names as `simplify` leaves them, best first.
_NAMES = {
    "text": ["text", "itemtext", "wording", "statement", "question", "item"],
    "item_id": ["itemid", "id", "code", "item"],
    "scale": ["scale", "scalename", "questionnaire"],
    "reverse_keyed": ["reversekeyed", "reversed", "reverse", "reversecoded", "reversescored", "isreversed"],
    "citation": ["citation"],
}
# Spreadsheets write booleans in their own language.
_KEYING = dict.fromkeys("true t yes y 1 r x wahr vrai verdadero vero waar".split(), True)  # noqa: SIM905
_KEYING |= dict.fromkeys("false f no n 0 falsch faux falso onwaar".split(), False)  # noqa: SIM905


def read(source: Any, known: Mapping[str, Item], scale: str | None = None) -> list[Item]:
    """The items of a file. One with a `known` id replaces that wording, and keeps what the file leaves blank."""
    items: dict[str, Item] = {}
    spellings = {item.scale.casefold(): item.scale for item in known.values()}
    files = expand(source)
    for file in files:
        for table in Opener(_recognises).tables(file):
            default_scale = file.stem if isinstance(file, Path) else "custom"
            for line, row in _rows(table):
                where = f"{table.name}, line {line:,}"
                item = _item(row | ({"scale": scale} if scale else {}), known, default_scale, where)
                if item.item_id in items:
                    raise ExtremismError(
                        f"{where}: the item_id {item.item_id!r} comes twice. Make each unique."
                    )
                if len(items) == MOST_ITEMS:
                    raise ExtremismError(
                        f"{table.name}: over {MOST_ITEMS:,} items. Check that it is a questionnaire."
                    )
                items[item.item_id] = replace(
                    item, scale=spellings.setdefault(item.scale.casefold(), item.scale)
                )
    if not items:
        raise ExtremismError(
            f"{source if isinstance(files[0], Path) else 'The input'} has no items. "
            "It needs the columns item_id and text, and may have scale and reverse_keyed."
        )
    return list(items.values())


def filled(items: list[Item], values: Mapping[str, str]) -> list[Item]:
    """Those of the items that have one of these placeholders, such as (country), with its value in its place."""
    values = {name.strip("() ").lower(): " ".join(value.split()) for name, value in values.items()}
    present = sorted({name.lower() for item in items for name in PLACEHOLDER.findall(item.text)})
    for name, value in values.items():
        if name not in present:
            raise ExtremismError(
                f"No item has the placeholder ({name}). They have: {', '.join(present) or 'none'}."
            )
        if not value:
            raise ExtremismError(f"Give ({name}) a value, as in {name}=Germany.")
    return [
        replace(item, text=text, wording_source=_edited(item))
        for item in items
        if (text := PLACEHOLDER.sub(lambda found: values.get(found[1].lower(), found[0]), item.text))
        != item.text
    ]


def _edited(item: Item) -> str:
    """Filling in a reconstruction leaves it one."""
    return "reconstructed" if item.wording_source == "reconstructed" else "user"


def _recognises(name: str) -> bool:
    return any(simplify(name) in names for names in _NAMES.values())


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line."""
    headings = {simplify(name): name for name in reversed(table.sample)}
    columns = {
        field: headings.pop(found)
        for field, names in _NAMES.items()
        if (found := next((name for name in names if name in headings), None))
    }
    if not columns and table.format == "Excel":  # A sheet of notes.
        return
    for field in ("text", "item_id"):
        if field not in columns:
            raise ExtremismError(
                f"{table.name}: there is no {field} column. Name the columns item_id, scale, text and reverse_keyed."
            )
    # Ignoring it would score reverse-keyed items as forward ones.
    if "reverse_keyed" not in columns and (unclear := [h for h in headings if re.match("rev(?!i)|key", h)]):
        raise ExtremismError(
            f"{table.name}: the column {headings[unclear[0]]!r} may mark reverse-keyed items. "
            "Name it reverse_keyed, with true or false in it, or remove it."
        )
    with naming(table.name):
        for rows in table.read(list(columns.values())):
            for line, reason in rows.rejected:
                raise ExtremismError(f"{table.name}, line {line:,}: {reason}. Correct that row.")
            for index, line in enumerate(rows.lines):
                try:
                    cells = {
                        field: label(as_text(rows.columns[name][index])) for field, name in columns.items()
                    }
                except TypeError:
                    raise ExtremismError(
                        f"{table.name}, line {line:,}: a cell holds a list. Use plain text."
                    ) from None
                if row := {field: " ".join(cell.split()) for field, cell in cells.items() if cell}:
                    yield line, row


def _item(row: dict[str, str], known: Mapping[str, Item], default_scale: str, where: str) -> Item:
    for field in ("item_id", "text"):
        if field not in row:
            raise ExtremismError(f"{where}: the {field} is empty. Fill it in, or remove the row.")
    if (
        len(row["text"].split()) > LONGEST_ITEM
        or max(len(row["item_id"]), len(row.get("scale", ""))) > LONGEST_NAME
    ):
        raise ExtremismError(
            f"{where}: over the limit of {LONGEST_ITEM} words for a text or {LONGEST_NAME} characters for a name."
        )
    if (keying := row.get("reverse_keyed", "").lower()) and keying not in _KEYING:
        raise ExtremismError(f"{where}: reverse_keyed is {keying[:40]!r}. Write true or false.")
    old = known.get(row["item_id"])
    # Two of a user's questionnaires may both number their items from 1, so only a built-in id speaks for itself.
    assumed = old.scale if old and old.item_id in _BUILT_IN else default_scale
    if old and row.get("scale", assumed).casefold() != old.scale.casefold():
        raise ExtremismError(
            f"{where}: the item_id {old.item_id!r} belongs to the scale {old.scale!r}. To replace that item, "
            "name that scale in a scale column or with --scale. To add a new one, give it another id."
        )
    base = old or Item(row["item_id"], row.get("scale", default_scale), "")
    return replace(
        base,
        text=row["text"],
        reverse_keyed=_KEYING.get(keying, base.reverse_keyed),
        wording_source=base.wording_source if row["text"] == base.text else "user",
        citation=row.get("citation", base.citation),
    )
