"""A study's life as a list of commands, and the ways to break each while it works."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import psycopg
from huggingface_hub.constants import HF_HUB_CACHE

from extremism import Study
from extremism.store.server import Server
from tests.operations import tools

FAULTS = ["ctrl-c", "kill command", "kill postmaster", "kill backend", "drop connection"]
STEPS = ["install", "ingest", "embed", "fit", "upgrade", "refresh"]
# Its own cache makes `embed` convert the encoder first.
STEPS_WITH_CONVERSION = ["install", "ingest", "convert", *STEPS[2:]]
WORKING = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = 'default' AND application_name = 'extremism' AND backend_start > to_timestamp(%s)
"""


def posts():
    """The demo, posts of several chunks, and enough short ones for a load to take several batches."""
    long = [
        post | {"id": f"long_{n}", "text": " ".join(other["text"] for other in tools.POSTS[n : n + 8])}
        for n, post in enumerate(tools.POSTS[:12])
    ]
    short = [{"id": f"short_{n}", "author": f"passer_by_{n % 99}", "text": "Me too."} for n in range(12_000)]
    return tools.POSTS[:150] + short + long + tools.POSTS[150:]


def outcome(study):
    """What a user would get out of the study. Ids and pseudonyms differ between studies, so they are left out."""
    statements = {
        "posts": "SELECT source_id, corpus, forum, created_at, words, exclusion, text, "
        "count(*) OVER (PARTITION BY author) FROM extremism_data.posts LEFT JOIN extremism_data.texts USING (post_id)",
        "items": "SELECT source_id, item_id, score FROM item_scores JOIN posts USING (post_id)",
        "factors": "SELECT source_id, factor, score FROM post_scores JOIN posts USING (post_id)",
        "forums": "SELECT forum, factor, posts, mean FROM forum_scores, freshness WHERE NOT stale",
    }
    return {name: study.sql(f"{statement} ORDER BY 1, 2") for name, statement in statements.items()}


def assert_same(found, expected):
    for name, table in expected.items():
        assert len(table), name
        # In float32 a vector depends a little on its batch, which can tip its rounding to half precision.
        tolerance = 1e-4 if name == "items" else 5e-3
        pd.testing.assert_frame_equal(found[name], table, rtol=0, atol=tolerance, obj=name)


@dataclass
class Life:
    """One study in a home of its own, from the server's installation to the last refresh."""

    folder: Path
    file: Path
    env: dict = field(default_factory=dict)

    def __post_init__(self):
        self.server = Server(self.folder / "home")
        self.study = Study(home=self.server.home)
        self.cache = self.folder / "cache"

    def prepare(self, step):
        if step == "convert":
            self.env = {"XDG_CACHE_HOME": str(self.cache), "HF_HUB_CACHE": HF_HUB_CACHE}
        if step == "upgrade":
            self.study.sql(
                "UPDATE extremism_data.settings SET value = value - 'definitions' WHERE name = 'schema'"
            )

    def start(self, step):
        arguments = {
            "install": ["db", "url"],
            "ingest": ["ingest", self.file],
            "convert": ["embed", "--per-forum", 1],
            "embed": ["embed"],
            "fit": ["fit", "--factors", 4, "--activate"],
            "upgrade": ["db", "url"],
            "refresh": ["refresh", "--force"],
        }
        self._started = time.time()
        return tools.start(self.server.home, *arguments[step], env=self.env)

    def await_work(self, step, command):
        """Wait out Python's start, in which a fault would harm nothing."""
        if step == "install":
            lock = self.server.folder / "start.lock"
            tools.wait_until(lambda: lock.exists() or command.poll() is not None)
        elif step == "convert":
            tools.wait_until(
                lambda: any(self.cache.glob("extremism/encoders/*/int8-*/")) or command.poll() is not None
            )
        else:
            tools.wait_until(lambda: self.server.running() or command.poll() is not None)
            with psycopg.connect(self.server.url("postgres"), autocommit=True) as watch:
                tools.wait_until(
                    lambda: watch.execute(WORKING, [self._started]).rowcount or command.poll() is not None
                )

    def strike(self, fault, command):
        """Say whether the fault met a command that was still at work."""
        if command.poll() is not None:
            return False
        with contextlib.suppress(
            psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError, psycopg.OperationalError
        ):
            if fault in ("ctrl-c", "kill command"):
                os.killpg(command.pid, signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
            elif fault == "kill postmaster":
                tools.postmaster(self.server).kill()
            else:
                pids = [pid for (pid,) in tools.rows(self.server.url("postgres"), WORKING, [self._started])]
                if not pids:
                    return False
                if fault == "kill backend":
                    psutil.Process(pids[-1]).kill()
                else:
                    tools.rows(self.server.url("postgres"), "SELECT pg_terminate_backend(%s)", [pids[-1]])
            return True
        return False

    def undisturbed(self, steps):
        """The seconds that each step works for."""
        seconds = {}
        for step in steps:
            self.prepare(step)
            self.await_work(step, command := self.start(step))
            began = time.monotonic()
            tools.finish(command)
            seconds[step] = time.monotonic() - began
        return seconds

    def disturbed(self, seconds, seed, tries):
        """Strike each step at random moments, then let it finish. Gives the faults that made a command fail."""
        rng, hits = np.random.default_rng(seed), []
        for step in seconds:
            self.prepare(step)
            # A command ends with printing, and a rerun has less left to do.
            for share in np.sort(rng.uniform(0, 0.6, tries)):
                fault = str(rng.choice(FAULTS[:2] if step in ("install", "convert") else FAULTS))
                self.await_work(step, command := self.start(step))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    command.wait(share * seconds[step])
                struck = self.strike(fault, command)
                tools.finish(command, succeeds=None if struck else True)
                if command.returncode == 0:
                    seconds[step] /= 2  # It was timed on a busier machine.
                    break
                hits.append((step, fault))
            else:
                tools.finish(self.start(step))
        return hits

    def end(self):
        self.env = {}
        self.server.stop()
        shutil.rmtree(self.server.home, ignore_errors=True)
        shutil.rmtree(self.cache, ignore_errors=True)
