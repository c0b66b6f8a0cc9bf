"""Building a large study, its size on disk, and the commands that only read it."""

from collections.abc import Iterator

import psycopg

from benchmarks.harness import RESULTS, Result, command, empty_study, timed
from benchmarks.large import fill, posts_file

ONE_FORUM = "SELECT * FROM forum_month_scores WHERE forum = 'forum1'"
SIZE = "SELECT pg_database_size(current_database()) AS bytes, count(*) AS chunks FROM extremism_data.chunks"


def run(posts: int) -> Iterator[Result]:
    study = empty_study(f"large_{posts}")
    yield from fill(study, posts, posts_file(posts))

    size, chunks = study.sql(SIZE).iloc[0]
    for arguments in (
        ["status"],
        ["profiles"],
        ["embed"],
        ["refresh"],
        ["sql", ONE_FORUM],
        ["models", "list"],
        ["items", "list"],
        ["export", "user_scores", "-o", RESULTS / "export.parquet"],
    ):
        (RESULTS / "export.parquet").unlink(missing_ok=True)
        seconds, peak = command(study, *arguments)
        name = f"{arguments[0]}, nothing new" if arguments[0] in ("embed", "refresh") else arguments[0]
        note = (
            f"on disk: {size / chunks:,.0f} bytes per chunk, {size / posts:,.0f} per post"
            if name == "status"
            else ""
        )
        yield Result(name, posts, seconds, peak_mb=peak, note=note)
    yield Result("Study.status", posts, timed(study.status, 3))
    yield Result("Study.sql", posts, timed(lambda: study.sql(ONE_FORUM), 3))
    with psycopg.connect(study.db_url()) as conn:
        yield Result("one forum's months (SQL)", posts, timed(lambda: conn.execute(ONE_FORUM).fetchall(), 3))
