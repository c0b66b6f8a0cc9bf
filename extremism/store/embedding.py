"""Embed and score the waiting posts, writing each batch while the next is encoded."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from uuid import UUID

import numpy as np
import psycopg
from pgvector.psycopg import register_vector
from tqdm import tqdm

from extremism.errors import ExtremismError
from extremism.store.batches import Batch
from extremism.store.queue import Plan

Encode = Callable[[Sequence[str]], np.ndarray]

# A batch is what a crash can lose. Within that, larger is faster, since more texts share a length.
BATCH_SECONDS = 45
FIRST_BATCH, LARGEST_BATCH = 32, 4096


@dataclass
class Tally:
    posts: int = 0
    chunks_encoded: int = 0
    failed: int = 0


def embed(
    plan: Plan,
    writers: Sequence[psycopg.Connection],
    encode: Encode,
    revision: str,
    budget: float | None = None,
) -> Tally:
    """Work through the plan, or stop after about `budget` seconds. `writers` are two connections, used in turn."""
    for conn in writers:
        register_vector(conn)
        # Batches read by key. Plans made while the tables were small would scan them as they grow.
        conn.execute(
            "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off"
        )
    tally, deadline = Tally(), time.monotonic() + (math.inf if budget is None else budget)
    encoded: dict[UUID, np.ndarray | str] = {}
    writing: Future[tuple[int, int]] | None = None
    turns, size = itertools.cycle(writers), FIRST_BATCH

    def finish_writing() -> None:
        nonlocal writing
        if writing:
            scored, failed = writing.result()
            tally.posts, tally.failed, writing = tally.posts + scored, tally.failed + failed, None

    progress = tqdm(total=len(plan), desc="Embedding", unit=" posts", smoothing=0, mininterval=1)
    with progress, ThreadPoolExecutor(1) as writer:
        # The second pass waits for what other processes held in the first, in case one of them died.
        for wait in (False, True):
            with contextlib.closing(iter(plan)) as order:  # type: ignore[type-var]
                while (started := time.monotonic()) < deadline and (post_ids := _take(order, size)):
                    batch = Batch(next(turns), post_ids, revision, wait=wait)
                    # The last batch may not be stored yet, so what it encoded is carried over.
                    encoded = {digest: encoded[digest] for digest in batch.new_texts if digest in encoded}
                    fresh = {
                        digest: text for digest, text in batch.new_texts.items() if digest not in encoded
                    }
                    encoded.update(zip(fresh, _encode_each(encode, list(fresh.values())), strict=True))
                    tally.chunks_encoded += len(fresh)
                    finish_writing()
                    writing = writer.submit(batch.commit, encoded)
                    progress.update(0 if wait else len(post_ids))
                    now = time.monotonic()
                    in_time = len(post_ids) / (now - started) * min(BATCH_SECONDS, deadline - now)
                    size = int(max(1, min(in_time, 8 * size, LARGEST_BATCH)))
            finish_writing()
    return tally


def _take(order: Iterable[int], size: int) -> list[int]:
    return list(itertools.islice(order, size))


def _encode_each(encode: Encode, texts: Sequence[str]) -> list[np.ndarray | str]:
    """A vector per text or, for one that the encoder cannot take, the reason. Reasons never quote the text."""
    if not texts:
        return []
    try:
        vectors = encode(texts)
    except ExtremismError:
        raise
    except Exception as error:
        encode(["A plain sentence."])  # If this fails too, the fault is not the text's.
        if len(texts) == 1:
            return [type(error).__name__]
        return _encode_each(encode, texts[: len(texts) // 2]) + _encode_each(encode, texts[len(texts) // 2 :])
    return [vector if np.isfinite(vector).all() else "The vector is not finite." for vector in vectors]
