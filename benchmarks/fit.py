"""`fit` with Horn's analysis, against the textbook way in pandas and factor_analyzer.

The textbook way starts with its scores already in memory. `fit` reads them from the database, and also
tests stability, alpha and omega.
"""

import time
import warnings
from collections.abc import Iterator

import numpy as np
from factor_analyzer import FactorAnalyzer, calculate_kmo

from benchmarks.harness import Result, command, timed
from benchmarks.large import large_study
from extremism import Study, data
from extremism.stats.patterns import keys

SIMULATIONS, TIMED_SIMULATIONS = 100, 5
NAME = "benchmark"


def keyed_scores(study: Study) -> np.ndarray:
    with study._connect() as conn:
        rows = conn.cursor(binary=True).stream(
            "SELECT vector_send(scores) FROM extremism_data.post_vectors", size=1000
        )
        return np.array([np.frombuffer(row[0], ">f4", 89, 4) for row in rows], dtype=float) * keys(
            data.items()
        )


def textbook(x: np.ndarray) -> float:
    """Seconds for KMO, Horn's analysis on 100 simulated data sets, and a fit. Five of the sets are timed."""
    random, null = np.random.default_rng(0), []

    def simulate() -> None:
        for _ in range(TIMED_SIMULATIONS):
            null.append(np.linalg.eigvalsh(np.corrcoef(random.standard_normal(x.shape), rowvar=False)))

    simulating = timed(simulate) * SIMULATIONS / TIMED_SIMULATIONS
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        calculate_kmo(x)
        above = np.linalg.eigvalsh(np.corrcoef(x, rowvar=False)) > np.percentile(null, 95, axis=0)
        FactorAnalyzer(int(above.sum()), rotation="promax").fit(x)
    return simulating + time.perf_counter() - start


def run(posts: int) -> Iterator[Result]:
    study = large_study(posts)
    x = keyed_scores(study)
    scored, against = len(x), "KMO, Horn by 100 simulations, FactorAnalyzer"
    its_seconds = textbook(x)
    del x
    if NAME in set(study.models_list().model):
        study.models_delete(NAME)
    seconds, peak = command(study, "fit", "--name", NAME)
    study.models_delete(NAME)
    yield Result(
        "fit (command)", scored, seconds, against, its_seconds, peak, "start-up and imports included"
    )
    seconds = timed(lambda: study.fit(NAME))
    study.models_delete(NAME)
    yield Result("Study.fit", scored, seconds, against, its_seconds)
