"""Times, however they are written, as aware datetimes."""

import pickle
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

from dateutil import parser

from extremism.sources.table import DamagedFile, Rows

DATE_ORDERS = ("dmy", "mdy")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-"])
_NUMBER = re.compile(r"-?\d+([.,]\d*)?([eE]\+?\d\d?)?")
_GROUPED = re.compile(r"\d{1,3}([,. '\u00a0\u202f])\d{3}(\1\d{3}){2,}")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d/]|\.\d)")
# dateutil reads "GMT+1" as POSIX does, an hour behind, where people and JavaScript mean ahead.
_ZONE_NOISE = re.compile(r"(GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_LONGEST = 80


@dataclass(frozen=True)
class TimeReader:
    """`zone` applies to times that state none."""

    order: str | None = None
    zone: tzinfo = UTC

    def read(self, value: Any) -> datetime | None:
        """Raises ValueError or OverflowError for what is not a time."""
        if isinstance(value, str):
            moment = self._from_text(value.strip())
        elif isinstance(value, datetime):
            # pandas has a subclass of its own, in nanoseconds.
            moment = datetime.combine(value.date(), value.timetz())
        elif value is None:
            moment = None
        elif isinstance(value, date):
            moment = datetime(value.year, value.month, value.day)
        elif isinstance(value, int | float | Decimal | Real) and not isinstance(value, bool):
            moment = _from_number(value if isinstance(value, int) else float(value))
        else:
            raise ValueError
        if moment is None:
            return None
        if not 1900 < moment.year < 2200:
            raise ValueError
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def column(self, values: Sequence[Any]) -> tuple[list[datetime | None], dict[int, str]]:
        """A column's times, and the positions that hold something else."""
        times: list[datetime | None] = []
        bad = {}
        for value in values:
            try:
                # The two forms that dumps use skip the general path.
                if type(value) is int and 10**8 <= value < 2**32:
                    moment: datetime | None = datetime.fromtimestamp(value, UTC)
                elif type(value) is str and len(value) == 20 and value[19] == "Z" and value[:2] == "20":
                    moment = datetime.fromisoformat(value)
                else:
                    moment = self.read(value)
            except (ValueError, OverflowError):
                bad[len(times)] = "the time cannot be read"
                moment = None
            times.append(moment)
        return times, bad

    def _from_text(self, text: str) -> datetime | None:
        if len(text) > _LONGEST:
            raise ValueError
        if _NUMBER.fullmatch(text):
            return _from_number(int(text) if text.isdigit() else float(text.replace(",", ".")))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
        if text.lower() in _MISSING:
            return None
        if _GROUPED.fullmatch(text):
            return _from_number(int(re.sub(r"\D", "", text)))
        if parts := _DAY_AND_MONTH.search(text):
            day, month = (parts[3], parts[1]) if self.order == "mdy" else (parts[1], parts[3])
            year = int(parts[4]) if len(parts[4]) == 4 else datetime.strptime(parts[4], "%y").year
            text = f"{text[: parts.start()]}{date(year, int(month), int(day))}{text[parts.end() :]}"
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        text = _ZONE_NOISE.sub("", text)
        # dateutil fills what is missing from a default, so only a whole date comes out the same from two.
        first, second = (
            parser.parse(text, default=default, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        if first != second:
            raise ValueError
        return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise ValueError
    return _ZONE_HOURS[name] * 3600


def _from_number(number: float) -> datetime | None:
    """The ranges do not overlap for any time since 1973, so size alone tells the unit."""
    if number != number or number in (0, -1):
        return None
    if 20_000 <= number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if 19_000_101 <= number < 22_000_101:
        return datetime.strptime(str(int(number)), "%Y%m%d")
    if 19_000_101e6 <= number < 22_000_101e6:
        return datetime.strptime(str(int(number)), "%Y%m%d%H%M%S")
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _EPOCH + timedelta(microseconds=round(Decimal(str(number)) * 10**6 / per_second))
    raise ValueError


def with_date_order(batches: Iterator[Rows], order: str | None) -> Iterator[tuple[Rows, str | None]]:
    """Each batch, with the order of day and month that holds for the whole file.

    From the first date such as 03/04/2020 on, batches wait in an unnamed temporary file until the end
    shows which order they are in. That also serves standard input, which cannot be read twice.
    """
    for first in batches:
        if order or not any(_days_and_months(first)):
            yield first, order
            continue
        evidence: dict[str, tuple[int, str]] = {}
        count, damage = 0, None
        with tempfile.TemporaryFile() as spool:
            try:
                for rows in chain([first], batches):
                    for line, parts in _days_and_months(rows):
                        evidence.setdefault(_order_shown(int(parts[1]), int(parts[3])), (line, parts[0]))
                    pickle.dump(rows, spool)
                    count += 1
            except DamagedFile as error:
                damage = error
            order = _settle(evidence)
            spool.seek(0)
            for _ in range(count):
                yield pickle.load(spool), order
        if damage:
            raise damage


def _days_and_months(rows: Rows) -> Iterator[tuple[int, re.Match[str]]]:
    for line, value in zip(rows.lines, rows.columns["created_at"], strict=True):
        is_candidate = type(value) is str and value[4:5] + value[7:8] != "--" and len(value) <= _LONGEST
        if is_candidate and (parts := _DAY_AND_MONTH.search(value)):
            yield line, parts


def _order_shown(first: int, second: int) -> str:
    if first == second or not (1 <= min(first, second) <= 12 and max(first, second) <= 31):
        return "neither"
    return "dmy" if first > 12 else "mdy" if second > 12 else "either"


def _settle(evidence: dict[str, tuple[int, str]]) -> str:
    shown = [order for order in DATE_ORDERS if order in evidence]
    places = {order: f"{value} (line {line:,})" for order, (line, value) in evidence.items()}
    advice = "Pass --date-order dmy or --date-order mdy."
    if len(shown) == 2:
        raise DamagedFile(f"{places['dmy']} has the day first, but {places['mdy']} the month. {advice}")
    if not shown and "either" in evidence:
        raise DamagedFile(
            f"no date shows whether {places['either']} has the day or the month first. {advice}"
        )
    return shown[0] if shown else "dmy"
