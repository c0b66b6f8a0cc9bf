"""Store a small study in today's format, which the tests of every later release must open.

Run `python -m scripts.store_format` before each release, and commit the file that it writes.
"""

import gzip
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from extremism import Study, __version__, data
from extremism.store import binaries
from tests.support import SMALL_ENCODER

FOLDER = Path(__file__).parents[1] / "tests/operations/formats"
# What the release computed, and what an analyst might have built on it.
ADDITIONS = """
    DELETE FROM extremism_data.posts WHERE source_id > 'demo_012';
    CREATE TABLE stored_scores AS SELECT post_id, factor, score FROM post_scores;
    CREATE VIEW analysts_view AS SELECT forum, factor, mean FROM forum_scores;
    GRANT SELECT ON posts TO pg_monitor;
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        study = Study(home=home, encoder=SMALL_ENCODER)
        try:
            study.run(pd.read_json(data.DEMO, lines=True))  # A file's path would be stored.
            study.sql(ADDITIONS)
            study.erase(author="demo_user_01")
            study.sql("DELETE FROM stored_scores WHERE post_id NOT IN (SELECT post_id FROM posts)")
            dump = subprocess.check_output([binaries.program("pg_dump"), "--no-owner", study.db_url()])
        finally:
            study.db_stop()
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{__version__}.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


if __name__ == "__main__":
    main()
