"""What every format is read into: a table with named columns, delivered in batches of rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

from extremism.errors import ExtremismError

MAX_RECORD_BYTES = 16 * 2**20
MAX_NESTING = 200
BATCH_ROWS = 5000
BATCH_BYTES = 2**21
SAMPLE_ROWS = 200

TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"


class DamagedFile(ExtremismError):
    """The rest of a file cannot be read. The message leaves naming the file to the caller."""


def too_long(line: int) -> DamagedFile:
    return DamagedFile(
        f"the record at line {line:,} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
        "Check that this is a file of posts, and take that record out."
    )


@dataclass
class Rows:
    """A batch, held by column. Rows that leave it are accounted for in `rejected` or `skipped`."""

    lines: Sequence[int]
    columns: dict[str, Sequence[Any]]
    rejected: list[tuple[int, str]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(
        cls, names: Sequence[str], lines: Sequence[int], rows: list[Any], rejected: list[tuple[int, str]]
    ) -> "Rows":
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return cls(lines, dict(zip(names, columns, strict=True)), rejected)

    def __len__(self) -> int:
        return len(self.lines)

    def select(self, wanted: Sequence[bool], reason: str) -> None:
        """Keep the wanted rows, and count the others under `reason`."""
        if dropped := wanted.count(False):
            self.skipped[reason] += dropped
            self._keep(wanted)

    def reject(self, reasons: dict[int, str]) -> None:
        """Take out bad rows, given by position. A reason must not quote the row, which may name someone."""
        if reasons:
            self.rejected += [(self.lines[position], reason) for position, reason in reasons.items()]
            self._keep([position not in reasons for position in range(len(self))])

    def _keep(self, wanted: Sequence[bool]) -> None:
        self.lines = list(compress(self.lines, wanted))
        self.columns = {name: list(compress(values, wanted)) for name, values in self.columns.items()}


@dataclass(frozen=True)
class Where:
    """Rows whose `column` is text that fails `holds` need not be read, only counted under `reason`.

    If there are `words`, every wanted row contains one of them, in some case.
    """

    column: str
    holds: Callable[[str], bool]
    reason: str
    words: frozenset[str] = frozenset()


@dataclass
class Table:
    """One file, sheet or archive member. `read` takes the names of the columns wanted, and runs once."""

    format: str
    sample: dict[str, list[Any]]
    read: Callable[[list[str]], Iterator[Rows]]
    # A quicker way to read, for a format that can pass over unwanted rows.
    read_where: Callable[[list[str], Where], Iterator[Rows]] | None = None
    # JSON records may bring keys that the sample lacks.
    open_ended: bool = False
    name: str = ""
    # Where the table can be found again: None for standard input and DataFrames.
    path: str | None = None
    # The file on disk whose hash `sha256` gives, if there is one.
    file: Path | None = None
    sha256: Callable[[], str | None] = lambda: None


# A record as a reader finds it: its line, then its values, or the reason why it is bad.
Found = tuple[int, Sequence[Any] | str]


def batched(names: list[str], found: Iterable[Found]) -> Iterator[Rows]:
    """Gather records into batches. Those before a point of damage are delivered before it is reported."""
    lines: list[int] = []
    rows: list[Sequence[Any]] = []
    rejected: list[tuple[int, str]] = []
    size = 0
    try:
        for line, values in found:
            if isinstance(values, str):
                rejected.append((line, values))
            else:
                lines.append(line)
                rows.append(values)
                size += sum([len(value) for value in values if type(value) is str])
            if len(rows) + len(rejected) >= BATCH_ROWS or size >= BATCH_BYTES:
                yield Rows.of(names, lines, rows, rejected)
                lines, rows, rejected, size = [], [], [], 0
    except DamagedFile:
        yield Rows.of(names, lines, rows, rejected)
        raise
    yield Rows.of(names, lines, rows, rejected)


def look_ahead(
    items: Iterator[Any], count: int, size: Callable[[Any], int]
) -> tuple[list[Any], Iterator[Any]]:
    """The first items, and an iterator over all of them. Damage is reported when the iterator reaches it."""
    head: list[Any] = []
    damage = None
    total = 0
    try:
        for item in items:
            head.append(item)
            total += size(item)
            if len(head) >= count or total >= BATCH_BYTES:
                break
    except DamagedFile as error:
        if not head:
            raise
        damage = error

    def everything() -> Iterator[Any]:
        yield from head
        if damage:
            raise damage
        yield from items

    return head, everything()
