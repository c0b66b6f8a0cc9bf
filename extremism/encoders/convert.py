"""Convert a BERT model to int8, and keep the result only if it tracks float32."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from extremism import data
from extremism.encoders import graph
from extremism.encoders.int8 import Int8Encoder
from extremism.encoders.pytorch import TorchEncoder

log = logging.getLogger(__name__)

LEAST_CORRELATION = 0.999
# ONNX keeps a model in memory as one message of under 2 GB.
MOST_PARAMETERS = 700_000_000


def convert(model: SentenceTransformer, item_vectors: np.ndarray, folder: Path) -> None:
    """Leave model.onnx and tokenizer.json in `folder`, or no model.onnx if float32 should be used."""
    if not (pooling := _pooling(model)):
        log.info("This encoder is not a plain BERT, so on the CPU it runs in float32.")
        return
    bert, config = model[0].auto_model, model[0].auto_model.config
    weights = {name: value.numpy() for name, value in bert.state_dict().items()}
    shape = config.num_hidden_layers, config.num_attention_heads, config.layer_norm_eps
    converted = graph.build(graph.Bert(weights, _calibrate(model), *shape, pooling))
    onnx.save(converted, folder / "model.onnx", save_as_external_data=True, location="weights.bin")
    del converted
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / "tokenizer.json"))

    texts = [json.loads(line)["text"] for line in data.DEMO.read_text(encoding="utf-8").splitlines()]
    both = TorchEncoder(model), Int8Encoder(folder)
    # The lowest of many correlations comes out too low in a small sample, so a miss there is not final.
    for sample in (texts[::4], texts):
        exact, fast = (encoder.encode(sample) @ item_vectors.T for encoder in both)
        lowest = np.min([np.corrcoef(a, b)[0, 1] for a, b in zip(exact.T, fast.T, strict=True)])
        if lowest >= LEAST_CORRELATION:
            break
    if lowest >= LEAST_CORRELATION:
        log.info("In int8 every item tracks float32 at r = %.4f or better.", lowest)
    else:
        log.info("In int8 an item tracks float32 at only r = %.4f, so this encoder runs in float32.", lowest)
        for name in ("model.onnx", "weights.bin"):
            (folder / name).unlink()


def _pooling(model: SentenceTransformer) -> str | None:
    """How the model pools, if it is one that the int8 graph describes."""
    modules = [type(module).__name__ for module in model]
    if modules not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return None
    bert, pooling = model[0].auto_model, model[1].get_config_dict()["pooling_mode"]
    plain = bert.config.model_type == "bert" and bert.config.hidden_act == "gelu"
    return (
        pooling if plain and pooling in ("cls", "mean") and bert.num_parameters() < MOST_PARAMETERS else None
    )


def _calibrate(model: SentenceTransformer) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The mean and SD of each linear layer's input. The texts are bundled, so every machine builds the same."""
    moments: dict[str, Any] = {}
    names = {module: name for name, module in model[0].auto_model.named_modules()}

    def record(module: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        rows = inputs[0].flatten(end_dim=-2).double().numpy()
        sums = np.stack([np.full(rows.shape[1], len(rows)), rows.sum(axis=0), (rows**2).sum(axis=0)])
        moments[names[module]] = moments.get(names[module], 0) + sums

    hooks = [
        module.register_forward_pre_hook(record) for module in names if isinstance(module, torch.nn.Linear)
    ]
    texts = (data.FOLDER / "calibration.txt").read_text(encoding="utf-8").splitlines()
    model.encode(texts, prompt="", batch_size=1, show_progress_bar=False)  # One at a time: no padding rows.
    for hook in hooks:
        hook.remove()
    return {
        name: (
            (total / n).astype(np.float32),
            np.sqrt(np.abs(squares / n - (total / n) ** 2)).astype(np.float32),
        )
        for name, (n, total, squares) in moments.items()
    }
