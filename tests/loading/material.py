"""Posts to load, and ways to read them back."""

import psycopg

GERMAN = "Der Zug nach Hamburg hatte heute wieder zwanzig Minuten Verspätung und niemand wusste warum"


def sentence(about):
    return f"I think that they should have asked you about {about} before the vote"


def post(id, **fields):
    return {
        "id": id,
        "author": "ann",
        "forum": "Boats",
        "created_at": 1584187200,
        "text": sentence(id),
    } | fields


def rows(study, query):
    with psycopg.connect(study.db_url()) as conn:
        return conn.execute(query).fetchall()


def column(study, query):
    return [row[0] for row in rows(study, query)]


def everything(study):
    """All that the study's tables hold, as one text."""
    tables = column(study, "SELECT tablename FROM pg_tables WHERE schemaname = 'extremism_data'")
    return str(
        rows(study, " UNION ALL ".join(f"SELECT t::text FROM extremism_data.{t} AS t" for t in tables))
    )
