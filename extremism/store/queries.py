"""Run the statements in sql/queries, and turn results into DataFrames."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import psycopg

if TYPE_CHECKING:
    import pandas as pd

Params = Mapping[str, Any] | Sequence[Any] | None
INTEGER_TYPES = {psycopg.postgres.types[name].oid for name in ("int2", "int4", "int8")}


@functools.cache
def query(name: str) -> str:
    """The text of sql/queries/NAME.sql."""
    return files("extremism.sql").joinpath("queries", f"{name}.sql").read_text(encoding="utf-8")


def value(conn: psycopg.Connection, statement: Any, params: Params = None) -> Any:
    """The first column of the first row, or None without one."""
    row = conn.execute(statement, params).fetchone()
    return row[0] if row else None


def frame(conn: psycopg.Connection, statement: Any, params: Params = None) -> pd.DataFrame:
    """The rows of the last statement. Integers stay integers beside NULLs, and numerics become floats."""
    import pandas as pd
    from psycopg.types.numeric import FloatLoader

    with conn.cursor() as cursor:
        cursor.adapters.register_loader("numeric", FloatLoader)
        cursor.execute(statement, params)
        while cursor.nextset():
            pass
        if not (columns := cursor.description):
            return pd.DataFrame()
        rows = cursor.fetchall()
    table = pd.DataFrame.from_records(rows, columns=[column.name for column in columns])
    for index, column in enumerate(columns):
        if column.type_code in INTEGER_TYPES and table.dtypes.iloc[index].kind != "i":
            table.isetitem(index, pd.array([row[index] for row in rows], dtype="Int64"))
    return table
