"""What a study has recorded about itself."""

from typing import Any

import psycopg
from psycopg.types.json import Jsonb


def read(conn: psycopg.Connection) -> dict[str, Any]:
    return dict(conn.execute("SELECT name, value FROM extremism_data.settings").fetchall())


def write(conn: psycopg.Connection, **values: Any) -> None:
    for name, value in values.items():
        conn.execute(
            "INSERT INTO extremism_data.settings VALUES (%s, %s) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            [name, Jsonb(value)],
        )
