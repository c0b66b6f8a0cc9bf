"""JSON Lines: one record a line, as in Pushshift and Arctic Shift dumps."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from typing import Any

import msgspec

from extremism.sources.streams import decode, line_blocks
from extremism.sources.table import MAX_NESTING, SAMPLE_ROWS, TOO_DEEP, DamagedFile, Rows, Table, look_ahead

_STRING_OR_PLAIN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', re.DOTALL)


def json_lines(content: Iterator[bytes]) -> Table:
    head, blocks = look_ahead(line_blocks(content), 4, lambda lines: sum(map(len, lines)))
    records = (record for line in chain(*head) if isinstance(record := parse(line), dict))
    return Table("JSON Lines", sample_of(records), lambda names: _read(blocks, names), open_ended=True)


def parse(line: bytes) -> dict[str, Any] | str:
    """A line's record, or why it has none. Unlike msgspec, `json` takes NaN and lone surrogates."""
    text = decode(line).lstrip("\ufeff")
    if too_deep(text):
        return TOO_DEEP
    try:
        record = json.loads(text, strict=False)
    except ValueError:
        return "not valid JSON"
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


def _read(blocks: Iterator[list[bytes]], names: list[str]) -> Iterator[Rows]:
    # Decoding into a struct of the wanted keys skips the others without building them.
    keys = list(dict.fromkeys([*names, *(name.partition(".")[0] for name in names)]))
    fields = {f"f{number}": key for number, key in enumerate(keys)}
    shape = msgspec.defstruct("Record", [(field, Any, None) for field in fields], rename=fields, gc=False)
    decode_fast = msgspec.json.Decoder(shape).decode
    astuple = msgspec.structs.astuple
    start = 1
    for block in blocks:
        lines, values, rejected = [], [], []
        for number, line in enumerate(block, start):
            try:
                if len(line) > 2 * MAX_NESTING and line.count(b"[") + line.count(b"{") > MAX_NESTING:
                    raise ValueError
                values.append(astuple(decode_fast(line)))
            except (ValueError, RecursionError):
                if not line.strip(b" \t\r\n\x1a"):
                    continue
                record = parse(line)
                if isinstance(record, str):
                    rejected.append((number, record))
                    continue
                values.append(tuple(map(record.get, keys)))
            lines.append(number)
        start += len(block)
        rows = Rows.of(keys, lines, values, rejected)
        rows.columns = {name: _column(rows, name) for name in names}
        yield rows
        if rejected[-1:] == [(start - 1, "not valid JSON")] and not block[-1].endswith((b"\n", b"\r")):
            raise DamagedFile(
                f"the file is truncated: it ends inside the record at line {start - 1:,}. "
                "Download or copy it again."
            )


def _column(rows: Rows, name: str) -> Any:
    key, dot, rest = name.partition(".")
    if not dot:
        return rows.columns[name]
    pairs = zip(rows.columns[name], rows.columns[key], strict=True)
    return [value_at(nested, rest) if flat is None else flat for flat, nested in pairs]
