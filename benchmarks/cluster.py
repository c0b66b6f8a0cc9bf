"""`embed` on two one-thread Dask workers, beside a local run on the same cores."""

from collections.abc import Iterator

from benchmarks.embed import loaded
from benchmarks.harness import Result, timed

SIZES = [300]
SCORES = "SELECT score FROM item_scores JOIN posts USING (post_id) ORDER BY source_id, item_id"


def run(posts: int) -> Iterator[Result]:
    from distributed import LocalCluster

    local, remote = (loaded(name, posts)[0] for name in ("embed_local", "embed_cluster"))
    local_seconds = timed(local.embed)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        seconds = timed(lambda: remote.embed(scheduler=cluster.scheduler_address))
    difference = (local.sql(SCORES) - remote.sql(SCORES))["score"].abs().max()
    note = f"scores differ by {difference:.0e} at most"
    yield Result("embed --scheduler", posts, seconds, "embed on this machine", local_seconds, note=note)
