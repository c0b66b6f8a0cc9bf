"""Factor models in a study."""

import psycopg


def adopt_encoder(conn: psycopg.Connection, name: str, revision: str) -> None:
    """Called in a transaction when a study is created, and when it changes encoder before its first embedding."""
