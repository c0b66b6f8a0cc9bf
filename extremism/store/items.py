"""Item wordings. Each is immutable and has a position in every post's vector of scores."""

from collections.abc import Sequence
from dataclasses import asdict

import psycopg

from extremism.data import Item
from extremism.store.connection import lock
from extremism.store.queries import query, value


def add(conn: psycopg.Connection, items: Sequence[Item], *, current: bool = True) -> list[int]:
    """The items' positions, storing those that are new. With `current`, the `items` view shows these wordings.

    New wordings have no vector until `store.encoding.embed_items` gives them one.
    """
    with conn.transaction():
        lock(conn, "vectors")
        positions = [value(conn, query("add_item"), asdict(item)) for item in items]
        if current:
            ids = [item.item_id for item in items]
            conn.execute("UPDATE extremism_data.items SET current = false WHERE item_id = ANY(%s)", [ids])
            conn.execute(
                "UPDATE extremism_data.items SET current = true WHERE position = ANY(%s)", [positions]
            )
    return positions
