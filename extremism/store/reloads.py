"""Files that a study has already loaded: reading one again must not double its posts, and nothing overwrites it."""

import logging
from pathlib import Path
from typing import Any

import psycopg

from extremism.errors import ExtremismError
from extremism.sources.finding import sha256_of
from extremism.store.loads import Load
from extremism.store.posts import digest
from extremism.store.queries import query, value

log = logging.getLogger(__name__)

# Besides its column, the options that decide each field.
_OPTIONS = {
    "corpus": ("corpus",),
    "id": (),
    "author": (),
    "forum": ("forum",),
    "created_at": ("timezone", "date_order"),
}


def check(load: Load, key_fields: set[str]) -> None:
    """Compare a load with earlier ones of the same file. `key_fields` are those that its posts are known by."""
    name = load.table.name
    for columns, options in _read_otherwise(load):
        changed = [
            f for f in _OPTIONS if _reading(f, columns, options) != _reading(f, load.columns, load.options)
        ]
        if "corpus" in changed:
            if options | {"corpus": None} == load.options | {"corpus": None}:
                log.warning(
                    "%s is already in another corpus, so forums and authors will count its posts twice. "
                    "`extremism erase --corpus NAME` removes one copy.",
                    name,
                )
        elif doubling := [field for field in changed if field in key_fields]:
            raise ExtremismError(
                f"{name} was loaded before with another {' and '.join(doubling)}. No lasting id tells that "
                "these are the same posts, so they would be stored twice. Remove the first load with "
                "`extremism erase --corpus NAME`, or start a new study with --study."
            )
        elif changed and not load.replace:
            log.warning(
                "%s was loaded before with another %s. Its stored posts change only with --replace.",
                name,
                " and ".join(changed),
            )


def protect(conn: psycopg.Connection, output: Path) -> None:
    """Refuse to write to a path that a load read, or over a file with the contents that one read."""
    known = "SELECT EXISTS (SELECT FROM extremism_data.loads WHERE origin = %s OR sha256 = %s)"
    if output.is_file() and value(conn, known, [digest(str(output.resolve())).hex(), sha256_of(output)]):
        raise ExtremismError(f"This study's posts were loaded from {output}. Write to another name.")


def _read_otherwise(load: Load) -> list[tuple[dict[str, str], dict[str, Any]]]:
    """The columns and options of earlier loads that took the same text from this file, but differ in something."""
    table = load.table
    if not (table.file and table.path):
        return []
    earlier = [
        (sha256, columns, options)
        for sha256, columns, options in load.conn.execute(query("earlier_loads"), [digest(table.path).hex()])
        if columns.get("text") == load.columns.get("text")
        and (columns, options) != (load.columns, load.options)
    ]
    if not earlier:  # Spares reading the file for its hash.
        return []
    own = sha256_of(table.file)
    return [(columns, options) for sha256, columns, options in earlier if sha256 == own]


def _reading(field: str, columns: dict[str, str], options: dict[str, Any]) -> list[Any]:
    clock = columns.get("clock") if field == "created_at" else None
    return [columns.get(field), clock, *map(options.get, _OPTIONS[field])]
