"""All the inputs of one command, checked before any is loaded."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from extremism.errors import ExtremismError
from extremism.sources.columns import Chooser, Columns, NoTextColumn
from extremism.sources.finding import Opener, can_reopen, expand
from extremism.sources.table import Table

log = logging.getLogger(__name__)


class Inputs(ExitStack):
    """Entering raises for a missing file or unclear columns. Iterating gives each table with its columns."""

    def __init__(self, sources: Sequence[Any], chooser: Chooser, encoding: str | None) -> None:
        super().__init__()
        self._sources = [
            one for many in sources for one in (many if isinstance(many, list | tuple) else [many])
        ]
        self._chooser = chooser
        self._opener = Opener(chooser.recognises, encoding)
        self._tables: list[Iterator[tuple[Table, Columns]]] = []

    def __enter__(self) -> "Inputs":
        if not self._sources:
            raise ExtremismError("Name at least one file to load.")
        try:
            for files in [expand(source) for source in self._sources]:
                self._check(files)
        except BaseException:
            self.close()
            raise
        return self

    def __iter__(self) -> Iterator[tuple[Table, Columns]]:
        return chain.from_iterable(self._tables)

    def _check(self, files: list[Any]) -> None:
        """A folder, zip or workbook may hold other tables beside its posts, but it must hold some posts."""
        skipped: list[NoTextColumn] = []
        found = 0
        for file in files:
            tables = self.enter_context(closing(self._with_columns(file, skipped)))
            if can_reopen(file):
                found += sum(1 for _ in tables)
                self._tables.append(self.enter_context(closing(self._with_columns(file, []))))
            elif first := next(tables, None):
                found += 1
                self._tables.append(chain([first], tables))
        if not found:
            raise skipped[0] if skipped else ExtremismError(f"{files[0]}: it holds no table of posts.")
        for error in skipped:
            log.warning("Skipping %s", error)

    def _with_columns(self, file: Any, skipped: list[NoTextColumn]) -> Any:
        with closing(self._opener.tables(file)) as tables:
            for table in tables:
                try:
                    columns = self._chooser.choose(table)
                except NoTextColumn as error:
                    skipped.append(error)
                else:
                    yield table, columns
