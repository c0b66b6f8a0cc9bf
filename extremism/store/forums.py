"""Attributes of forums, such as whether one was banned."""

import psycopg

from extremism.store.connection import lock
from extremism.store.posts import hider
from extremism.store.pseudonyms import Pseudonyms


def set_attributes(conn: psycopg.Connection, cells: list[tuple[str, str, str | None]]) -> list[str]:
    """Set each (forum, attribute, value); no value removes the attribute. Returns the forums with no posts."""
    pseudonyms = Pseudonyms.of(conn)
    rows = [
        (shown.lower(), name, shown, hider(name, pseudonyms)(value, None))
        for forum, name, value in cells
        if (shown := pseudonyms.forum(forum))
    ]
    with conn.transaction(), conn.cursor() as cursor:
        lock(conn, "forum attributes")
        cursor.executemany(
            "DELETE FROM extremism_data.forum_attributes WHERE lowered = %s AND name = %s",
            [r[:2] for r in rows],
        )
        cursor.executemany(
            "INSERT INTO extremism_data.forum_attributes VALUES (%s, %s, %s, %s)",
            [row for row in rows if row[3]],
        )
        known = conn.execute("SELECT lowered FROM extremism_data.spellings WHERE field = 'forum'")
        with_posts = {lowered for (lowered,) in known}
    return sorted({forum for lowered, _, forum, _ in rows if lowered not in with_posts})
