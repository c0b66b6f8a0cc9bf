"""Text to unit vectors. Nothing heavy is imported until an encoder is loaded."""

import os

# Both libraries report usage unless told not to before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from extremism.encoders.choice import PRECISIONS, item_vectors, load, locally
from extremism.encoders.cluster import on_cluster
from extremism.encoders.spec import DEFAULT, Encoder, Spec, canonical_name, resolve

__all__ = [
    "DEFAULT",
    "PRECISIONS",
    "Encoder",
    "Spec",
    "canonical_name",
    "item_vectors",
    "load",
    "locally",
    "on_cluster",
    "resolve",
]
