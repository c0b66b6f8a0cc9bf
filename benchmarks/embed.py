"""`embed` on real posts, beside sentence-transformers and the tools built on it, all given the same chunks.

Our time runs from process start to the last commit, with loading the model, writing and scoring.
The others are timed with their model already loaded, and store nothing.
"""

import itertools
import json
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.harness import RESULTS, Result, command, empty_study, real_posts, timed
from extremism import Study, data, encoders

SIZES = [1000]
# The slower peers get fewer posts, and so do we beside them.
FEW = 150


def loaded(name: str, posts: int) -> tuple[Study, pd.DataFrame]:
    """A study of the first posts of the pool that pass the filters, and its chunks."""
    file = RESULTS / f"{name}.jsonl"
    file.write_text(
        "".join(json.dumps(post) + "\n" for post in itertools.islice(real_posts("pool"), posts * 11 // 10))
    )
    study = empty_study(name)
    study.ingest(file)
    study.sql(
        "DELETE FROM extremism_data.posts WHERE post_id IN (SELECT post_id FROM posts ORDER BY 1 OFFSET %s)",
        [posts],
    )
    study.nearest("Converts the encoder, if that is not cached yet.")
    return study, study.sql("SELECT post_id, text FROM chunks ORDER BY post_id, position")


def fidelity(study: Study, scores: pd.DataFrame, exact: pd.DataFrame) -> str:
    """The lowest correlation with float32 over items, and over the built-in model's factors."""
    weights = np.array(
        study.sql("SELECT weights::real[] FROM extremism_derived.active_factors")["weights"].tolist()
    ).T
    a, b = scores.to_numpy(), exact.loc[scores.index].to_numpy()
    item, factor = (
        pd.DataFrame(x).corrwith(pd.DataFrame(y)).min() for x, y in ((a, b), (a @ weights, b @ weights))
    )
    return f"lowest r: item {item:.4f}, factor {factor:.4f}"


def run(posts: int) -> Iterator[Result]:
    from ccr import utils as ccr

    from extremism.encoders.pytorch import load_model

    study, chunks = loaded("embed", posts)
    seconds, peak = command(study, "embed")
    stored = study.sql("SELECT post_id, scores::real[] FROM extremism_data.post_vectors ORDER BY post_id")
    ours = pd.DataFrame(stored["scores"].tolist(), index=stored["post_id"])

    # pyccr is `encode` in batches of 32 and then cosines, so one pass times both baselines.
    model, items = (
        load_model(encoders.DEFAULT),
        encoders.item_vectors(encoders.DEFAULT, [i.text for i in data.items()]),
    )
    encoding, found = [], []

    def encode(texts: pd.Series) -> np.ndarray:
        encoding.append(timed(lambda: found.append(model.encode(list(texts), batch_size=32))))
        return found[0]

    def pyccr() -> None:
        table = ccr.encode_column(SimpleNamespace(encode=encode), file, "text")
        found.append(ccr.item_level_ccr(table, pd.DataFrame({"embedding": list(items)})))

    chunks.to_csv(file := RESULTS / "chunks.csv", index=False)
    with warnings.catch_warnings(action="ignore"):
        pyccr_seconds = timed(pyccr)
    exact = found[1].filter(like="sim_item").groupby(chunks["post_id"]).mean()
    note = f"{len(chunks)} chunks; {fidelity(study, ours, exact)}"
    yield Result("embed (CLI)", posts, seconds, "sentence-transformers float32", encoding[0], peak, note)
    yield Result("embed (CLI)", posts, seconds, "pyccr", pyccr_seconds)

    study, chunks = loaded("embed_few", FEW)
    seconds = timed(study.embed)
    yield Result("embed (Study)", FEW, seconds, "archetyper", archetyper(model, chunks))
    onnx_seconds, vectors = plain_onnx(model, chunks["text"].tolist())
    scores = pd.DataFrame(vectors @ items.T).groupby(chunks["post_id"]).mean()
    note = f"its {fidelity(study, scores, exact)}"
    yield Result("embed (Study)", FEW, seconds, "plain ONNX Runtime int8", onnx_seconds, note=note)


def archetyper(model, chunks: pd.DataFrame) -> float:
    from archetypes import archetypes

    collection = archetypes.ArchetypeCollection()
    # It takes chunks in place of sentences, and the model that is already loaded.
    with mock.patch.multiple(
        archetypes, sent_tokenize=str.splitlines, SentenceTransformer=lambda *_, **__: model
    ):
        with mock.patch("builtins.print"):
            for item in data.items():
                collection.add_archetype(item.item_id, [item.text], [1.0])
            quantifier = archetypes.ArchetypeQuantifier(collection, encoders.DEFAULT.name)
        posts = chunks.groupby("post_id")["text"].agg("\n".join)
        return timed(
            lambda: [(quantifier.analyze(post), quantifier.get_results_text_avgs()) for post in posts]
        )


def plain_onnx(model, texts: list[str]) -> tuple[float, np.ndarray]:
    """The stock export with ONNX Runtime's own dynamic quantization, a text per call, so nothing is padded."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    class First(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = model[0].auto_model

        def forward(self, ids):
            return torch.nn.functional.normalize(self.bert(input_ids=ids)[0][:, 0])

    if not (file := RESULTS / "plain_int8.onnx").exists():
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            stock, example = Path(folder) / "stock.onnx", torch.ones(1, 8, dtype=torch.long)
            torch.onnx.export(
                First().eval(), example, stock, input_names=["ids"], dynamic_axes={"ids": [1]}, dynamo=False
            )
            # Without reduce_range its sums saturate on CPUs that lack VNNI.
            quantize_dynamic(
                stock, file, per_channel=True, reduce_range=True, op_types_to_quantize=["MatMul"]
            )
    session, vectors = onnxruntime.InferenceSession(file), []

    def encode() -> None:
        for ids in model.tokenizer(texts, truncation=True)["input_ids"]:
            vectors.append(session.run(None, {"ids": np.array([ids])})[0][0])

    return timed(encode), np.array(vectors)
