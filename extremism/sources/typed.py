"""Sources whose cells have types: spreadsheets, Parquet and DataFrames. Their libraries load on first use."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from extremism.sources.grids import HEADER_SEARCH_ROWS, Recogniser, find_header, grid_table, is_blank
from extremism.sources.table import BATCH_BYTES, BATCH_ROWS, SAMPLE_ROWS, DamagedFile, Rows, Table, look_ahead

# A sheet is the one thing that is read whole.
MAX_WORKBOOK_BYTES = 512 * 2**20


def sheets(file: IO[bytes], recognises: Recogniser) -> Iterator[Table]:
    """One table for each visible sheet that has any cells, named after the sheet."""
    import python_calamine as calamine

    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise DamagedFile(
                    f"the workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 20} MiB. "
                    "Save it as CSV."
                )
    file.seek(0)
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.visible != calamine.SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.start is None:
                continue
            filled = ((line, cells) for line, cells in enumerate(sheet.iter_rows(), 1) if not is_blank(cells))
            top, rows = look_ahead(filled, HEADER_SEARCH_ROWS + SAMPLE_ROWS, lambda row: 0)
            if top:
                position, _ = find_header([cells for _, cells in top], recognises)
                below = islice(rows, position + 1, None)
                table = grid_table("Excel", top[position][1], top[position + 1 :], below)
                table.name = about.name
                yield table
    except calamine.CalamineError as error:
        raise DamagedFile(f"the workbook cannot be read ({error}). Save it again as xlsx or CSV.") from None


def parquet(file: IO[bytes]) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def values(column: Any) -> list[Any]:
        # Python's datetime stops at microseconds.
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
        return column.to_pylist()

    def read(names: list[str] | None, size: int) -> Iterator[Rows]:
        start = 1
        try:
            source = pq.ParquetFile(file, buffer_size=BATCH_BYTES, pre_buffer=False)
            for batch in source.iter_batches(size, columns=names, use_threads=False):
                flat = pa.Table.from_batches([batch]).flatten()
                columns: Any = {name: values(flat[name]) for name in names or flat.column_names}
                yield Rows(range(start, start + len(flat)), columns)
                start += len(flat)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise DamagedFile(
                f"the Parquet file is truncated or damaged ({error}). Download or copy it again."
            ) from None

    first = next(read(None, SAMPLE_ROWS), Rows([], {}))
    sample = {name: list(column) for name, column in first.columns.items()}
    return Table("Parquet", sample, lambda names: read(names, BATCH_ROWS))


def data_frame(frame: Any) -> Table:
    # A named index, such as the ids, is a column like any other.
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    positions = {str(name): position for position, name in reversed(list(enumerate(frame.columns)))}

    def values(name: str, start: int, stop: int) -> list[Any]:
        column = frame.iloc[start:stop, positions[name]]
        return column.astype(object).where(column.notna(), None).tolist()

    def read(names: list[str]) -> Iterator[Rows]:
        for start in range(0, len(frame), BATCH_ROWS):
            stop = min(start + BATCH_ROWS, len(frame))
            yield Rows(range(start + 1, stop + 1), {name: values(name, start, stop) for name in names})

    sample = {name: values(name, 0, SAMPLE_ROWS) for name in reversed(positions)}
    return Table("DataFrame", sample, read, name="DataFrame")
