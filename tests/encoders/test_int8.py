import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from extremism import data, encoders
from extremism.encoders.batching import batches
from extremism.encoders.graph import quantize_weights
from tests.support import SMALL_ENCODER, demo_texts


@pytest.fixture(scope="module")
def spec():
    return encoders.resolve(SMALL_ENCODER)


@pytest.fixture(scope="module")
def int8(spec):
    from extremism.encoders.choice import _accelerators

    if _accelerators():
        pytest.skip("this machine has a GPU, so nothing is converted")
    return encoders.load(spec)


def test_int8_tracks_sentence_transformers_on_every_item(int8):
    from sentence_transformers import SentenceTransformer

    texts = demo_texts()
    model = SentenceTransformer(SMALL_ENCODER, device="cpu")
    items = model.encode([item.text for item in data.items()], normalize_embeddings=True)
    exact, fast = model.encode(texts, normalize_embeddings=True) @ items.T, int8.encode(texts) @ items.T
    assert int8.precision == "int8"
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(exact.T, fast.T, strict=True)) >= 0.999


def test_a_vector_does_not_depend_on_the_other_texts(int8):
    texts = demo_texts()[:60]
    alone = np.concatenate([int8.encode([text]) for text in texts])
    np.testing.assert_allclose(int8.encode(texts), alone, atol=1e-6)


def test_a_text_past_the_token_limit_is_cut_as_the_reference_cuts_it(spec, int8):
    texts = [" ".join(["https://example.org/a1/b2?c=3"] * 100)]
    exact = encoders.load(spec, "float32").encode(texts)
    assert (int8.encode(texts) * exact).sum(axis=1).min() > 0.995


@given(arrays(np.float32, (3, 8), elements=st.floats(-50, 50, width=32)))
def test_no_pair_of_weights_can_saturate_sixteen_bits(weight):
    values, scale = quantize_weights(weight)
    pairs = values.astype(int).reshape(3, 4, 2)
    assert 255 * np.clip(pairs, 0, None).sum(axis=2).max() < 2**15
    assert 255 * np.clip(pairs, None, 0).sum(axis=2).min() >= -(2**15)
    assert np.all(np.abs(values * scale[:, None] - weight) <= 0.501 * scale[:, None])


@given(st.lists(st.integers(1, 60)), st.integers(1, 200), st.sampled_from([0, 0.2]))
def test_batches_hold_each_text_once_within_budget_and_padding(lengths, budget, padding):
    groups = batches(lengths, budget, padding)
    assert sorted(i for group in groups for i in group) == list(range(len(lengths)))
    for group in groups:
        sizes = [lengths[i] for i in group]
        assert len(group) == 1 or max(sizes) * len(group) <= budget
        assert min(sizes) >= max(sizes) * (1 - padding)
