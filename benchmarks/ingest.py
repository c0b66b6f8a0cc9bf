"""Loading: beside pandas with to_sql, and picking one forum out of a dump beside a json.loads loop.

Each side is a whole process, from start to exit. The pandas script calls the product's own cleaning, filters
and chunking. It is spared keys, pseudonyms, indexes and the rows of excluded posts, and the loop stores nothing
in a database.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from extremism.sources.streams import ZSTD_OPTIONS, zstd

CORPORA = ("general", "political", "college")
# The largest forum of the general corpus.
PICKED_FORUM = "AskReddit"


def run(posts: int) -> Iterator[Any]:
    from benchmarks.harness import Result, command, empty_study, process

    study = empty_study("ingest")
    for path in ("ingest, a tenth of the size", "ingest, that tenth again"):
        seconds, peak = command(study, "ingest", _posts_file(posts // 10))
        yield Result(path, posts // 10, seconds, peak_mb=peak)

    file, study, other = _posts_file(posts), empty_study("ingest"), empty_study("ingest_pandas")
    seconds, peak = command(study, "ingest", file)
    study.sql("CHECKPOINT")
    its_seconds, its_peak = process("-m", __name__, "pandas", file, other.db_url())
    for table in ("posts", "chunks"):
        count = "SELECT count(*) FROM "
        assert study.sql(count + table).iat[0, 0] == other.sql(f"{count} pandas_{table}").iat[0, 0]
    note = f"pandas peaks at {its_peak:.0f} MB"
    yield Result("ingest", posts, seconds, "pandas with to_sql", its_seconds, peak, note)

    # A submission's line is about four times as long as a comment's.
    for sample, size in (("RC_2006-01", posts), ("RS_2019-10", posts // 4)):
        dump, study = _dump(sample, size), empty_study("ingest")
        seconds, peak = command(study, "ingest", dump, "--only-forum", PICKED_FORUM)
        its_seconds, _ = process("-m", __name__, "loop", dump, picked := dump.with_suffix(".picked"))
        found = picked.read_bytes().count(b"\n")
        assert study.sql("SELECT count(*) FROM extremism_data.posts").iat[0, 0] == found
        note = f"lines as in {sample}; {found} picked"
        yield Result("ingest --only-forum", size, seconds, "a json.loads loop", its_seconds, peak, note)


def _real_posts(count: int) -> Iterator[dict[str, Any]]:
    """Real posts, short and foreign ones included, in rounds that each have their own ids and authors."""
    from benchmarks.harness import real_posts

    rounds = (
        post | {"id": f"{post['id']}r{round}", "author": post["author"] and f"{post['author']}r{round}"}
        for round in itertools.count()
        for group in itertools.zip_longest(*map(real_posts, CORPORA))
        for post in filter(None, group)
    )
    return itertools.islice(rounds, count)


def _posts_file(count: int) -> Path:
    return _written(f"ingest_{count}.jsonl", _real_posts(count), open)


def _dump(sample: str, count: int) -> Path:
    """Those posts, with all the other keys of a line of a real Pushshift dump."""
    from benchmarks.harness import SHARED

    with (SHARED / "formats" / f"pushshift_{sample}.ndjson").open() as file:
        model = json.loads(file.readline())
    text = "body" if "body" in model else "selftext"
    lines = (
        model | {"id": post["id"], "author": post["author"], "subreddit": post["forum"], text: post["text"]}
        for post in _real_posts(count)
    )
    return _written(f"ingest_{sample}_{count}.zst", lines, zstd.open)


def _written(name: str, records: Iterator[dict[str, Any]], opener: Any) -> Path:
    from benchmarks.harness import RESULTS

    path = RESULTS / name
    if not path.exists():
        with opener(draft := RESULTS / "ingest.new", "wt") as file:
            encode = json.JSONEncoder(separators=(",", ":")).encode
            file.writelines(encode(record) + "\n" for record in records)
        draft.rename(path)
    return path


def with_pandas(file: str, url: str) -> None:
    import pandas as pd
    import sqlalchemy

    from extremism.text import chunks, clean
    from extremism.text.filters import Filter, is_removed

    posts = pd.read_json(file, lines=True, dtype={"id": str}).drop_duplicates("id")
    posts = posts[~posts["text"].map(is_removed) & (posts["author"] != "AutoModerator")]
    posts["text"] = posts["text"].map(lambda text: clean(text, keep_quotes=False, mask_mentions=True))
    exclusion = Filter().exclusion
    posts = posts[posts["text"].map(lambda text: exclusion(text, text.split()) is None)]
    pieces = posts[["id"]].assign(text=posts["text"].map(chunks)).explode("text")
    pieces["position"] = pieces.groupby(level=0).cumcount()
    engine = sqlalchemy.create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    posts.to_sql("pandas_posts", engine, index=False, chunksize=10_000)
    pieces.to_sql("pandas_chunks", engine, index=False, chunksize=10_000)
    engine.dispose()


def with_a_loop(dump: str, out: str) -> None:
    with zstd.open(dump, "rt", options=ZSTD_OPTIONS) as lines, Path(out).open("w") as picked:
        for line in lines:
            if json.loads(line)["subreddit"] == PICKED_FORUM:
                picked.write(line)


# The harness is imported inside functions, so that the alternatives do not pay for loading the product.
if __name__ == "__main__":
    {"pandas": with_pandas, "loop": with_a_loop}[sys.argv[1]](*sys.argv[2:])
