"""Choose how to run an encoder on this machine, and cache what that takes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from extremism import data, paths
from extremism.encoders.spec import Encoder, Spec

if TYPE_CHECKING:
    import numpy as np

log = logging.getLogger(__name__)

PRECISIONS = ("auto", "float32")
# Raise it with any change to the graph or the calibration texts, so that caches are rebuilt.
CONVERSION = 1


def load(spec: Spec, precision: str = "auto", *, few: bool = False, threads: int | None = None) -> Encoder:
    """The fastest faithful encoder here, or the float32 reference.

    With `few`, only a few texts will be encoded, so a quick start counts for more than a GPU.
    """
    folder = _cache(spec) / f"int8-{CONVERSION}"
    devices = [] if few and precision == "auto" and folder.exists() else _accelerators()
    if precision == "auto" and not devices:
        paths.built(folder, lambda target: _convert(spec, target))
        if (folder / "model.onnx").exists():
            from extremism.encoders.int8 import Int8Encoder

            return Int8Encoder(folder, threads)
    from extremism.encoders.pytorch import TorchEncoder, load_model

    half = precision == "auto" and devices
    return TorchEncoder(load_model(spec), devices or ["cpu"], "float16" if half else "float32")


@contextlib.contextmanager
def locally(spec: Spec, precision: str) -> Iterator[Encoder]:
    """An encoder for a long run on this machine."""
    yield load(spec, precision)


def item_vectors(spec: Spec, texts: Sequence[str]) -> np.ndarray:
    """Items in float32, whatever the posts use: an error in an item would shift every post's score alike."""
    import numpy as np

    def build(folder: Path) -> None:
        from extremism.encoders.pytorch import TorchEncoder, load_model

        log.info("Embedding %d items with %s.", len(texts), spec.name)
        np.save(folder / "vectors.npy", TorchEncoder(load_model(spec)).encode(texts))

    key = hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:16]
    return np.load(paths.built(_cache(spec) / f"items-{key}", build) / "vectors.npy")


def _cache(spec: Spec) -> Path:
    return paths.cache() / "encoders" / spec.revision


def _accelerators() -> list[str]:
    from importlib.metadata import version

    if version("torch").endswith("+cpu"):  # Spares seconds of importing.
        return []
    from extremism.encoders.pytorch import accelerators

    return accelerators()


def _convert(spec: Spec, folder: Path) -> None:
    from extremism.encoders.convert import convert
    from extremism.encoders.pytorch import load_model

    items = item_vectors(spec, [item.text for item in data.items()])
    log.info("Tuning %s for the CPU. This is done once.", spec.name)
    convert(load_model(spec), items, folder)
