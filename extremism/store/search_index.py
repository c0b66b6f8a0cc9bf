"""Keep the search index up to date. sql/schema/52_search_index.sql says how it works."""

import logging

import psycopg

from extremism.store.queries import value

log = logging.getLogger(__name__)


def update(conn: psycopg.Connection, backlog: int = 1) -> None:
    """Index the posts that are not yet, if the study is large enough and there are `backlog` or more."""
    if value(conn, "SELECT extremism_derived.index_is_due(%s)", [backlog]):
        log.info("Updating the search index.")
        conn.execute("SELECT extremism_derived.update_index()")
        conn.execute("VACUUM ANALYZE extremism_derived.signatures, extremism_derived.unindexed")
