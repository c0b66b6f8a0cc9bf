import os
import signal
import threading
import time

import pytest
from pandas.testing import assert_frame_equal

from extremism import ExtremismError, data

SCORES = "SELECT source_id, item_id, score FROM item_scores JOIN posts USING (post_id) ORDER BY 1, 2"


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_gives_the_local_scores_even_when_a_worker_is_killed(copy_study):
    from distributed import Client, LocalCluster

    local, remote = copy_study(), copy_study()
    for study in (local, remote):
        study.ingest(data.DEMO)
    local.embed()
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        pids, killed, done = client.run(os.getpid), [], threading.Event()

        def kill_a_busy_worker():
            while not (killed or done.is_set()):
                for address, worker in list(cluster.scheduler.workers.items()):
                    if len(worker.processing) > 1 and not killed:
                        os.kill(pids[address], signal.SIGKILL)
                        killed.append(address)
                time.sleep(0.002)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            remote.embed(scheduler=cluster.scheduler_address)
        finally:
            done.set()
            killer.join()
    assert killed
    assert_frame_equal(remote.sql(SCORES), local.sql(SCORES), atol=2e-4)


def test_an_address_that_is_no_scheduler_gets_a_message(study):
    study.ingest(data.DEMO)
    with pytest.raises(ExtremismError, match="Cannot reach the Dask scheduler"):
        study.embed(scheduler="nonsense://127.0.0.1:1")
