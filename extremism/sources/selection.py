"""Which of a file's posts the user asked for. The others are counted, and leave no row."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from extremism.errors import ExtremismError
from extremism.sources.finding import naming
from extremism.sources.streams import eight_bit, pieces, text_lines
from extremism.sources.table import Rows
from extremism.sources.values import author_name

SAMPLE_UNITS = ("post", "author")


@dataclass(frozen=True)
class Selection:
    """Forums and authors are held in lower case. `since` is inclusive and `until` exclusive."""

    forums: frozenset[str] | None = None
    authors: frozenset[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    sample: float | None = None
    sample_by: str = "post"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.sample is not None and not 0 < self.sample <= 1:
            raise ExtremismError("--sample is a share above 0 and up to 1, such as 0.1 for a tenth.")
        if self.sample_by not in SAMPLE_UNITS:
            raise ExtremismError("--sample-by is either post or author.")
        if self.since and self.until and self.since >= self.until:
            raise ExtremismError("--since must be earlier than --until.")

    def by_time(self, rows: Rows) -> None:
        if self.since or self.until:
            rows.select([moment is not None for moment in rows.columns["created_at"]], "undated")
        if self.since:
            rows.select([moment >= self.since for moment in rows.columns["created_at"]], "before_since")
        if self.until:
            rows.select([moment < self.until for moment in rows.columns["created_at"]], "after_until")

    def by_chance(self, rows: Rows) -> None:
        """A draw depends only on the seed and the post or author, not on the file or the study."""
        if self.sample is None:
            return
        draws = []
        for id, author, text in zip(*(rows.columns[name] for name in ("id", "author", "text")), strict=True):
            if self.sample_by == "author" and author:
                unit = author.lower()
            else:
                unit = id if id and not id.isdigit() else f"{id} {' '.join(text.split())}"
            digest = hashlib.blake2b(f"{self.seed} {unit}".encode(errors="replace"), digest_size=6).digest()
            draws.append(int.from_bytes(digest) < self.sample * 2**48)
        rows.select(draws, "not_sampled")


def read_names(path: Path) -> list[str]:
    """A file with one author on each line."""
    with naming(str(path)), path.open("rb") as file:
        lines = list(text_lines(eight_bit(pieces(file), None)))
    names = [name for line in lines if (name := author_name(line.strip().strip('",;')))]
    if not names:
        raise ExtremismError(f"{path}: the file names no author. Put one name on each line.")
    return names
