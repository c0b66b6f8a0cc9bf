"""A BERT encoder as an ONNX graph whose matrix products run in 8-bit integers.

Three things keep it close to float32, with the same arithmetic on every CPU:

- Each token is quantized on its own scale, so a text's vector never depends on the rest of its batch.
- Each input channel is centred, and its spread shared with the weights (SmoothQuant: Xiao et al. 2023).
- Neighbouring weights sum to at most 128 in size. CPUs without VNNI add two byte products in 16 bits,
  which would otherwise saturate.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

RUNTIME = "com.microsoft"
# GELU's output is nearly all positive, so its zero sits low in the byte.
CENTRED_ZERO, GELU_ZERO = 128, 48


@dataclass(frozen=True)
class Bert:
    """A model's weights by name, and the mean and SD of each linear layer's input on sample texts."""

    weights: Mapping[str, np.ndarray]
    inputs: Mapping[str, tuple[np.ndarray, np.ndarray]]
    layers: int
    heads: int
    epsilon: float
    pooling: str

    def smoothing(self, *linears: str, strength: float = 0.7) -> tuple[np.ndarray, np.ndarray]:
        """The centre and spread by which to standardise the input that these layers share.

        `strength` is the power of the input's SD that moves into the weights. The values gave the least error.
        """
        mean, sd = self.inputs[linears[0]]
        weight_sd = np.concatenate([self.weights[f"{name}.weight"] for name in linears]).std(axis=0)
        return mean, np.maximum(sd, 1e-3) ** strength / np.sqrt(np.maximum(weight_sd, 1e-6))

    def linear(self, name: str, centre: Any, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight and bias that give this layer's output from `(input - centre) / spread`."""
        weight = self.weights[f"{name}.weight"]
        return weight * spread, self.weights[f"{name}.bias"] + (weight * centre).sum(axis=1)


def quantize_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bytes, and a scale per output, such that no even-odd pair of inputs sums past 128."""
    pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=1)
    scale = np.maximum(np.maximum(np.abs(weight).max(axis=1), pairs), 1e-12) / 127
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


class Graph:
    """Collects nodes. An input is another node's name, or an array that becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        output = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def quantize(self, rows: str, zero: int = CENTRED_ZERO) -> tuple[str, str, int]:
        """Each row as bytes, with its scale."""
        high = self("Mul", self("ReduceMax", rows, [1]), 1 / (255 - zero))
        low = self("Mul", self("ReduceMin", rows, [1]), -1 / zero)
        scale = self("Max", high, low, 1e-12)
        zeros = self("Expand", np.uint8(zero), self("Shape", rows, end=1))
        return self("QuantizeLinear", rows, self("Squeeze", scale, [1]), zeros, axis=0), scale, zero

    def product(self, quantized: tuple[str, str, int], weight: np.ndarray) -> str:
        rows, row_scale, zero = quantized
        values, scale = quantize_weights(weight)
        unscaled = self("MatMulIntegerToFloat", rows, values.T, 1.0, scale, np.uint8(zero), domain=RUNTIME)
        return self("Mul", unscaled, row_scale)


def build(bert: Bert) -> onnx.ModelProto:
    """From `ids`, a batch of texts of one length, to their pooled vectors."""
    g, w = Graph(), bert.weights
    width = w["embeddings.word_embeddings.weight"].shape[1]
    by_token, by_text = [-1, width], g("Concat", g("Shape", "ids", end=1), [-1, width], axis=0)

    def normalise(rows: str, name: str, centre: Any, spread: Any) -> str:
        gain, shift = w[f"{name}.LayerNorm.weight"] / spread, (w[f"{name}.LayerNorm.bias"] - centre) / spread
        return g("LayerNormalization", rows, gain, shift, epsilon=bert.epsilon)

    def add_residual(
        rows: str, bias: np.ndarray, smoothed: str, centre: np.ndarray, spread: np.ndarray
    ) -> str:
        return g("Add", g("Add", rows, bias + centre), g("Mul", smoothed, spread))

    places = w["embeddings.position_embeddings.weight"] + w["embeddings.token_type_embeddings.weight"][0]
    words = g("Gather", w["embeddings.word_embeddings.weight"], "ids")
    hidden = g("Reshape", g("Add", words, g("Slice", places, [0], g("Shape", "ids", start=1))), by_token)
    norm = "embeddings"
    for index in range(bert.layers):
        layer = f"encoder.layer.{index}"
        heads = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        mix, up, down = (f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output"))

        smoothing, mix_smoothing = bert.smoothing(*heads), bert.smoothing(mix)
        x = normalise(hidden, norm, *smoothing)
        asking = answering = g.quantize(x)
        if bert.pooling == "cls" and index == bert.layers - 1:  # Only the first token's output is read.
            x = g("Gather", g("Reshape", x, by_text), 0, axis=1)
            asking = g.quantize(x)
        (wq, bq), (wk, bk), (wv, bv) = (bert.linear(name, *smoothing) for name in heads)
        # Attention averages the values, so smoothing them smooths its output.
        wv, bv = wv / mix_smoothing[1][:, None], (bv - mix_smoothing[0]) / mix_smoothing[1]
        parts = [g.product(asking, wq), g.product(answering, wk), g.product(answering, wv)]
        attended = g(
            "MultiHeadAttention",
            *(g("Reshape", part, by_text) for part in parts),
            np.concatenate([bq, bk, bv]),
            num_heads=bert.heads,
            domain=RUNTIME,
        )
        weight, bias = bert.linear(mix, *mix_smoothing)
        hidden = add_residual(
            g.product(g.quantize(g("Reshape", attended, by_token)), weight), bias, x, *smoothing
        )

        smoothing, (_, spread) = bert.smoothing(up), bert.smoothing(down, strength=0.5)
        x = normalise(hidden, f"{layer}.attention.output", *smoothing)
        weight, bias = bert.linear(up, *smoothing)
        wide = g("Mul", g("BiasGelu", g.product(g.quantize(x), weight), bias, domain=RUNTIME), 1 / spread)
        weight, bias = bert.linear(down, 0.0, spread)
        hidden = add_residual(g.product(g.quantize(wide, GELU_ZERO), weight), bias, x, *smoothing)
        norm = f"{layer}.output"

    pooled = g("ReduceMean", g("Reshape", normalise(hidden, norm, 0.0, 1.0), by_text), [1], keepdims=0)
    graph = helper.make_graph(
        g.nodes,
        "bert",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(pooled, TensorProto.FLOAT, ["texts", width])],
        g.constants,
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)
