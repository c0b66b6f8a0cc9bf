"""Find the few lines of a JSON Lines dump that are worth reading, far faster than reading them all."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from extremism.sources.streams import split_lines
from extremism.sources.table import BATCH_BYTES, MAX_RECORD_BYTES, DamagedFile, Where

# How far a search goes between batches, which report its progress.
_SCAN_LINES = 100_000
# Each word takes a pass over the bytes. Beyond this many, decoding one key of every line is quicker.
_MOST_WORDS = 3
# What no JSON writer escapes.
_PLAIN_WORD = re.compile(r"[\w.-]+", re.ASCII)

# How many lines a block has, the positions of those to read, and those lines.
Picked = tuple[int, Sequence[int], list[bytes]]


def struct_decoder(keys: Sequence[str]) -> Any:
    """Decodes into a struct of these keys, as f0, f1..., and skips the other keys without building them."""
    fields = {f"f{number}": key for number, key in enumerate(keys)}
    shape = msgspec.defstruct("Record", [(field, Any, None) for field in fields], rename=fields, gc=False)
    return msgspec.json.Decoder(shape)


def numbered_lines(
    blocks: Iterator[bytes], where: Where | None
) -> Iterator[tuple[list[int], list[bytes], int]]:
    """Batches of the lines to read, with their numbers and a count of the lines passed over."""
    decoder = where and struct_decoder([where.column])
    words = where.words if where else frozenset()
    by_words = 0 < len(words) <= _MOST_WORDS and all(map(_PLAIN_WORD.fullmatch, words))
    numbers: list[int] = []
    lines: list[bytes] = []
    start = reported = 1
    try:
        for block in blocks:
            total, positions, picked = (by_words and _with_words(block, words)) or _with_key(
                split_lines(block, start), decoder, where
            )
            numbers += [start + position for position in positions]
            lines += picked
            start += total
            if not where or start - reported >= _SCAN_LINES or sum(map(len, lines)) >= BATCH_BYTES:
                yield numbers, lines, start - reported - len(lines)
                numbers, lines, reported = [], [], start
    except DamagedFile:
        yield numbers, lines, start - reported - len(lines)
        raise
    yield numbers, lines, start - reported - len(lines)


def _with_words(block: bytes, words: frozenset[str]) -> Picked | None:
    """The lines that contain a word. None unless every line runs from { to }, since others may be bad rows."""
    if len(block) > MAX_RECORD_BYTES or not block.endswith(b"\n"):
        return None
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    starts = np.concatenate([[0], ends[:-1] + 1])
    if (codes[starts] != ord("{")).any() or (codes[ends - 1] != ord("}")).any():
        return None
    # Setting this bit puts letters in lower case. What it does to other bytes only adds candidates.
    folded = (codes | 32).tobytes()
    hits = []
    for word in words:
        needle, at = bytes(code | 32 for code in word.encode()), -1
        while (at := folded.find(needle, at + 1)) >= 0:
            hits.append(at)
            at = block.index(b"\n", at)
    positions = np.unique(np.searchsorted(ends, hits))
    spans = zip(starts[positions].tolist(), ends[positions].tolist(), strict=True)
    return len(ends), positions.tolist(), [block[start : end + 1] for start, end in spans]


def _with_key(lines: list[bytes], decoder: Any, where: Where | None) -> Picked:
    """The lines whose key has a wanted value, or all of them if one needs a closer look."""
    everything = len(lines), range(len(lines)), lines
    if not where:
        return everything
    try:
        values = list(map(attrgetter("f0"), map(decoder.decode, lines)))
        wanted = {value for value in set(values) if type(value) is not str or where.holds(value)}
    except (ValueError, TypeError, RecursionError):
        return everything
    positions = list(compress(range(len(lines)), map(wanted.__contains__, values)))
    return len(lines), positions, [lines[position] for position in positions]
