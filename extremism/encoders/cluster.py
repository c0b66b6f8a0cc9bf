"""The same encoder on Dask workers. They get text and return vectors, so they need no route to the database."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from extremism.encoders.choice import load
from extremism.encoders.spec import Encoder, Spec
from extremism.errors import ExtremismError

if TYPE_CHECKING:
    import numpy as np

# More tasks even out the workers' loads; fewer let more texts share a batch.
TASKS_PER_THREAD = 8


@contextlib.contextmanager
def on_cluster(address: str, spec: Spec, precision: str) -> Iterator[Encoder]:
    try:
        import distributed
    except ImportError:
        raise ExtremismError(
            '--scheduler needs Dask. In the project\'s folder: pip install ".[cluster]"'
        ) from None
    try:
        client = distributed.Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise ExtremismError(f"Cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        yield ClusterEncoder(client, spec, precision)


class ClusterEncoder:
    def __init__(self, client: Any, spec: Spec, precision: str) -> None:
        self._client, self._task = client, functools.partial(_encode, spec, precision)
        self.precision = client.submit(self._task, ["Ready."], pure=False).result()[0]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        import numpy as np

        from extremism.encoders.batching import encode_groups

        # Texts of like length go together, the longest first. The scheduler reruns what a lost worker held.
        order = sorted(range(len(texts)), key=lambda i: -len(texts[i]))
        size = math.ceil(len(texts) / TASKS_PER_THREAD / max(1, sum(self._client.nthreads().values())))
        groups = [order[start : start + size] for start in range(0, len(order), size)]
        futures = {
            group[0]: self._client.submit(self._task, [texts[i] for i in group], pure=False)
            for group in groups
        }
        return encode_groups(groups, lambda group: np.asarray(futures[group[0]].result()[1]), streams=1)


def _encode(spec: Spec, precision: str, texts: list[str]) -> tuple[str, np.ndarray]:
    """Runs on a worker, which keeps the model from one task to the next."""
    from distributed import get_worker

    kept = vars(get_worker())
    with kept.setdefault("extremism_lock", threading.Lock()):
        loaded = kept.setdefault("extremism_encoders", {})
        if (spec, precision) not in loaded:
            loaded[spec, precision] = load(spec, precision, threads=1)
    encoder = loaded[spec, precision]
    return encoder.precision, encoder.encode(texts)
