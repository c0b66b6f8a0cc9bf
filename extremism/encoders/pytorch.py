"""Any sentence-transformers model as published: float32 on the CPU, half precision on CUDA or MPS."""

import copy
import queue
from collections.abc import Sequence

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as transformers_logging

from extremism.encoders.batching import batches, encode_groups
from extremism.encoders.spec import Spec
from extremism.errors import ExtremismError

TOKEN_BUDGETS = {"cpu": 1024, "mps": 4096, "cuda": 32768}
MOST_PADDING = 0.15


def accelerators() -> list[str]:
    if torch.cuda.is_available():
        return [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return ["mps"] if torch.backends.mps.is_available() else []


def load_model(spec: Spec) -> SentenceTransformer:
    """The model in float32, from the local cache if it is there. Code that ships with a model is never run."""
    transformers_logging.disable_progress_bar()
    for local in (True, False):
        try:
            return SentenceTransformer(
                spec.name,
                revision=None if spec.is_folder else spec.revision,
                device="cpu",
                local_files_only=local,
                trust_remote_code=False,
                model_kwargs={"dtype": torch.float32},
            ).eval()
        except Exception as error:  # A missing or foreign model fails in many ways, several libraries deep.
            cause = error
    reason = str(cause).strip().partition("\n")[0]
    raise ExtremismError(f"The encoder {spec.name!r} could not be loaded: {reason}") from cause


class TorchEncoder:
    """One copy of the model per device, each taking the next batch as it falls free."""

    def __init__(
        self, model: SentenceTransformer, devices: Sequence[str] = ("cpu",), precision: str = "float32"
    ):
        self.precision = precision
        self._model, self._streams = model, len(devices)
        self._budget = TOKEN_BUDGETS[torch.device(devices[0]).type]
        self._free: queue.SimpleQueue[SentenceTransformer] = queue.SimpleQueue()
        model.to(getattr(torch, precision))
        for device in devices[1:]:
            self._free.put(copy.deepcopy(model).to(device))
        self._free.put(model.to(devices[0]))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        def run(group: list[int]) -> np.ndarray:
            model = self._free.get()
            try:
                batch = [texts[i] for i in group]
                return model.encode(batch, prompt="", batch_size=len(batch), show_progress_bar=False)
            finally:
                self._free.put(model)

        return encode_groups(batches(self._lengths(texts), self._budget, MOST_PADDING), run, self._streams)

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        mask = self._model.preprocess(list(texts)).get("attention_mask")
        # Static embeddings pad nothing, so they have no mask.
        return [1] * len(texts) if mask is None else mask.sum(dim=1).tolist()
