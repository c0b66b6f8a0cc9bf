"""JSON Lines: one record a line, as in Pushshift and Arctic Shift dumps."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress
from operator import attrgetter
from typing import Any

import msgspec

from extremism.sources.streams import decode, line_blocks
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
    head, blocks = look_ahead(line_blocks(content), 4, lambda lines: sum(map(len, lines)))
    records = (record for line in chain(*head) if isinstance(record := parse(line), dict))
    read = partial(_read, blocks)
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


def _read(blocks: Iterator[list[bytes]], names: list[str], where: Where | None = None) -> Iterator[Rows]:
    keys = list(dict.fromkeys([*names, *(name.partition(".")[0] for name in names)]))
    decoder = _decoder(keys)
    start = 1
    for block in blocks:
        numbers: Sequence[int] = range(start, start + len(block))
        lines = block
        if where and (wanted := _wanted(block, where)) is not None:
            numbers, lines = list(compress(numbers, wanted)), list(compress(block, wanted))
        rows = _decode(decoder, keys, numbers, lines)
        rows.columns = {name: _column(rows, name) for name in names}
        if where and len(lines) < len(block):
            rows.skipped[where.reason] = len(block) - len(lines)
        start += len(block)
        is_cut = (start - 1, _NOT_JSON) in rows.rejected and not block[-1].endswith((b"\n", b"\r"))
        yield rows
        if is_cut:
            raise DamagedFile(
                f"the file is truncated: it ends inside the record at line {start - 1:,}. Download or copy it again."
            )


def _decoder(keys: Sequence[str]) -> Any:
    """Decodes into a struct of these keys, as f0, f1..., and skips the other keys without building them."""
    fields = {f"f{number}": key for number, key in enumerate(keys)}
    shape = msgspec.defstruct("Record", [(field, Any, None) for field in fields], rename=fields, gc=False)
    return msgspec.json.Decoder(shape)


def _wanted(block: list[bytes], where: Where) -> list[bool] | None:
    """Which lines to read in full, judging by one key. None if the block has a line that needs a closer look."""
    try:
        values = list(map(attrgetter("f0"), map(_decoder([where.column]).decode, block)))
        wanted = {value for value in set(values) if type(value) is not str or where.holds(value)}
    except (ValueError, TypeError, RecursionError):
        return None
    return list(map(wanted.__contains__, values))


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
