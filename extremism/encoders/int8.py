"""The CPU path: a converted model on ONNX Runtime, one stream per core, with no padding and no torch."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from extremism.encoders.batching import batches, encode_groups

# Enough rows to pay for reading the weights, and few enough to stay in the processor's cache.
TOKEN_BUDGET = 256


class Int8Encoder:
    precision = "int8"

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every shape.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._streams = threads or _cores()

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        ids = [self._tokenizer.encode(text).ids for text in texts]

        def run(group: list[int]) -> np.ndarray:
            return self._session.run(None, {"ids": np.array([ids[i] for i in group], dtype=np.int64)})[0]

        return encode_groups(batches([len(tokens) for tokens in ids], TOKEN_BUDGET), run, self._streams)


def _cores() -> int:
    """The cores that this process may use: under Slurm or taskset, fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
