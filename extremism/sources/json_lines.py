"""JSON Lines: one record a line, as in Pushshift and Arctic Shift dumps."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any

from extremism.sources.scanning import numbered_lines, struct_decoder
from extremism.sources.streams import blocks, decode
from extremism.sources.table import (
    MAX_NESTING,
    SAMPLE_ROWS,
    TOO_DEEP,
    DamagedFile,
    Rows,
    Table,
    Where,
    look_ahead,
)

_NOT_JSON = "not valid JSON"
_STRING_OR_PLAIN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', re.DOTALL)


def json_lines(content: Iterator[bytes]) -> Table:
    head, content = look_ahead(blocks(content), 4, len)
    records = (record for line in b"".join(head).splitlines() if isinstance(record := parse(line), dict))
    read = partial(_read, content)
    return Table("JSON Lines", sample_of(records), read, read_where=read, open_ended=True)


def parse(line: bytes) -> dict[str, Any] | str:
    """A line's record, or why it has none. Unlike msgspec, `json` takes NaN and lone surrogates."""
    text = decode(line).lstrip("\ufeff")
    if too_deep(text):
        return TOO_DEEP
    try:
        record = json.loads(text, strict=False)
    except ValueError:
        return _NOT_JSON
    return record if isinstance(record, dict) else "not a JSON object"


def too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _STRING_OR_PLAIN.sub("", text))
    return any(depth > MAX_NESTING for depth in accumulate(steps))


def sample_of(records: Iterable[dict[str, Any]]) -> dict[str, list[Any]]:
    """The first records by column. The keys of a nested object become columns such as `meta.subreddit`."""
    flat: list[dict[str, Any]] = []
    for _, record in zip(range(SAMPLE_ROWS), records, strict=False):
        flat.append({})
        for key, value in record.items():
            flat[-1] |= (
                {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
            )
    return {name: [record.get(name) for record in flat] for name in dict.fromkeys(chain(*flat))}


def value_at(record: Any, name: str) -> Any:
    """The value of a key, or of a dotted path into nested objects."""
    if not isinstance(record, dict):
        return None
    if name in record or "." not in name:
        return record.get(name)
    key, _, rest = name.partition(".")
    return value_at(record.get(key), rest)


def _read(content: Iterator[bytes], names: list[str], where: Where | None = None) -> Iterator[Rows]:
    keys = list(dict.fromkeys([*names, *(name.partition(".")[0] for name in names)]))
    decoder = struct_decoder(keys)
    for numbers, lines, passed_over in numbered_lines(content, where):
        rows = _decode(decoder, keys, numbers, lines)
        rows.columns = {name: _column(rows, name) for name in names}
        if where and passed_over:
            rows.skipped[where.reason] = passed_over
        is_cut = (
            lines and (numbers[-1], _NOT_JSON) in rows.rejected and not lines[-1].endswith((b"\n", b"\r"))
        )
        yield rows
        if is_cut:
            raise DamagedFile(
                f"the file is truncated: it ends inside the record at line {numbers[-1]:,}. Download or copy it again."
            )


def _decode(decoder: Any, keys: list[str], numbers: Sequence[int], lines: list[bytes]) -> Rows:
    records, read, rejected = [], [], []
    for number, line in zip(numbers, lines, strict=True):
        try:
            if len(line) > 2 * MAX_NESTING and line.count(b"[") + line.count(b"{") > MAX_NESTING:
                raise ValueError
            records.append(decoder.decode(line))
        except ValueError:
            if not line.strip(b" \t\r\n\x1a"):
                continue
            if isinstance(record := parse(line), str):
                rejected.append((number, record))
                continue
            records.append(decoder.type(*map(record.get, keys)))
        read.append(number)
    return Rows(
        read, {key: list(map(attrgetter(f"f{at}"), records)) for at, key in enumerate(keys)}, rejected
    )


def _column(rows: Rows, name: str) -> Any:
    key, dot, rest = name.partition(".")
    if not dot:
        return rows.columns[name]
    pairs = zip(rows.columns[name], rows.columns[key], strict=True)
    return [value_at(nested, rest) if flat is None else flat for flat, nested in pairs]
