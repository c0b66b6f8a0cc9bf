"""Stored analyses: each run's settings, and its tables of results."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from extremism.errors import ExtremismError
from extremism.store.connection import lock
from extremism.store.queries import frame, query, value

if TYPE_CHECKING:
    import pandas as pd

# For each kind of analysis, the names that `show` takes and their tables. The first is the default.
TABLES = {
    "compare": {"differences": "compare_results"},
    "forecast": {
        "auc": "forecast_results",
        "precision": "forecast_precision",
        "calibration": "forecast_calibration",
        "coefficients": "forecast_coefficients",
        "predictions": "forecast_predictions",
    },
    "trajectory": {"curves": "trajectory_results", "change": "trajectory_changes"},
}


@dataclass(frozen=True)
class Run:
    kind: str
    label: str
    settings: Mapping[str, Any]
    model: str
    fingerprint: str
    notes: Sequence[str]


def table_name(kind: str, show: str | None) -> str:
    tables = TABLES[kind]
    if (show := show or next(iter(tables))) not in tables:
        raise ExtremismError(f"A {kind} has no table {show!r}. Choose from: {', '.join(tables)}.")
    return tables[show]


def save(conn: psycopg.Connection, run: Run, tables: Mapping[str, pd.DataFrame]) -> int:
    """Store a run with its tables, keyed as in TABLES, and return its id."""
    params = asdict(run) | {
        "settings": Jsonb(run.settings, functools.partial(json.dumps, default=str)),
        "notes": list(run.notes),
    }
    with conn.transaction():
        # Erasure holds this lock exclusively, so it ends before the check below or starts after the commit.
        lock(conn, "vectors", shared=True)
        analysis_id = value(conn, query("add_analysis"), params)
        for show, table in tables.items():
            statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
                sql.Identifier("extremism_data", table_name(run.kind, show)),
                sql.SQL(", ").join(map(sql.Identifier, ["analysis_id", "position", *table.columns])),
            )
            rows = table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)
            with conn.cursor().copy(statement) as copy:
                for position, row in enumerate(rows, 1):
                    copy.write_row((analysis_id, position, *row))
        # An author erased while the analysis ran must not come back with its predictions.
        conn.execute(query("drop_erased_predictions"), [analysis_id])
    return analysis_id


def listing(conn: psycopg.Connection) -> pd.DataFrame:
    columns = "analysis_id, kind, label, protocol, seed, model, fingerprint, created_at"
    return frame(conn, f"SELECT {columns} FROM analyses ORDER BY analysis_id")


def load(conn: psycopg.Connection, analysis_id: int, show: str | None) -> pd.DataFrame:
    """One table of a run, with the run's id and notes in `attrs`."""
    kind, notes = _find(conn, analysis_id)
    name = sql.Identifier("extremism_data", table_name(kind, show))
    statement = sql.SQL("SELECT * FROM {} WHERE analysis_id = %s ORDER BY position").format(name)
    table = frame(conn, statement, [analysis_id]).drop(columns=["analysis_id", "position"])
    if table.empty and show == "predictions":
        raise ExtremismError(
            f"Forecast {analysis_id} kept no predictions. Run it again with --keep-predictions."
        )
    # A column of NULLs comes back as objects, and every such column here is a number.
    table = table.astype({column: float for column in table if table[column].isna().all()})
    table.attrs = {"analysis_id": analysis_id, "notes": notes}
    return table


def delete(conn: psycopg.Connection, analysis_id: int) -> None:
    _find(conn, analysis_id)
    conn.execute("DELETE FROM extremism_data.analyses WHERE analysis_id = %s", [analysis_id])


def _find(conn: psycopg.Connection, analysis_id: int) -> tuple[str, list[str]]:
    statement = "SELECT kind, notes FROM extremism_data.analyses WHERE analysis_id = %s"
    if found := conn.execute(statement, [analysis_id]).fetchone():
        return found
    raise ExtremismError(
        f"There is no analysis {analysis_id}. `extremism results` lists those that are stored."
    )
