"""What every benchmark shares: real posts, timing, and the shape of a result."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from extremism import Study

SHARED = Path(__file__).parents[2] / "shared"
RESULTS = Path(os.environ.get("BENCHMARK_FOLDER") or Path(__file__).parent / "results")
HOME = RESULTS / "home"


@dataclass(frozen=True)
class Result:
    """One path's time, beside that of the alternative in the same run if there is one."""

    path: str
    posts: int
    seconds: float
    against: str | None = None
    its_seconds: float | None = None
    peak_mb: float | None = None
    note: str = ""


def real_posts(corpus: str) -> Iterator[dict[str, Any]]:
    with gzip.open(SHARED / "corpora" / f"{corpus}.jsonl.gz") as file:
        yield from map(json.loads, file)


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall-clock time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*arguments: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh Python process. The database server's memory is not in it."""
    # A child's peak starts at its parent's size, so a small launcher stands between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter()\n"
        "subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)\n"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-c", launcher, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | (env or {}), stdout=subprocess.PIPE, stderr=errors)
        if done.returncode:
            errors.seek(0)
            raise RuntimeError(f"{arguments} failed:\n{errors.read()[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def command(study: Study, *arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one command, from process start to exit."""
    env = {"EXTREMISM_HOME": str(HOME), "EXTREMISM_STUDY": study.name, "EXTREMISM_DB": ""}
    return process("-m", "extremism", *arguments, env=env)


def empty_study(name: str) -> Study:
    study = Study(name, home=HOME)
    study.db_url()
    Study("scratch", home=HOME).sql(f'DROP DATABASE "{name}" WITH (FORCE)')
    study.db_url()
    return study
