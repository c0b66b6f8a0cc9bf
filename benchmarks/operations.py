"""Backup and restore, beside PostgreSQL's own tools on the same study, and the erasure of one author."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HOME, Result, command, timed
from benchmarks.large import large_study
from extremism import Study
from extremism.store import binaries

# pg_dump writes vectors as text, which takes minutes beyond this.
MOST_COMPARED = 20_000


def run(posts: int) -> Iterator[Result]:
    study, copy, theirs = large_study(posts), Study("restored", home=HOME), Study("pg_restored", home=HOME)
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        backup, dump = Path(folder, "study.zip"), Path(folder, "study.dump")
        steps = [
            ("db backup", study, "pg_dump", ["-Fc", "--file", dump, study.db_url()]),
            ("db restore", copy, "pg_restore", ["--jobs=2", "--no-acl", "--dbname", theirs._url(), dump]),
        ]
        try:
            copy._url()  # Its database is made here, so that there is always one to delete.
            for path, target, program, options in steps:
                seconds, peak = command(target, *path.split(), backup)
                rival = _program(program, options) if posts <= MOST_COMPARED else None
                note = f"{backup.stat().st_size / 1e6:,.0f} MB"
                yield Result(path, posts, seconds, rival and program, rival, peak, note)
            author = copy.sql("SELECT author FROM posts WHERE author IS NOT NULL LIMIT 1").iat[0, 0]
            seconds, peak = command(copy, "erase", "--author", author, "--yes")
            yield Result("erase one author", posts, seconds, peak_mb=peak)
        finally:
            for made in (copy, theirs):
                study.studies_delete(made.name)


def _program(name: str, options: list[object]) -> float:
    return timed(lambda: subprocess.run([binaries.program(name), *map(str, options)], check=True))
