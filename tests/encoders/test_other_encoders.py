import numpy as np
import pytest

from extremism import ExtremismError, Study, encoders
from tests.support import SMALL_ENCODER, demo_texts, write_texts


def small_model(pooling):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(SMALL_ENCODER, device="cpu")
    model[1] = type(model[1])(384, pooling_mode=pooling)
    return model


@pytest.mark.parametrize(("pooling", "least_cosine"), [("max", 0.99999), ("cls", 0.998)])
def test_a_model_in_a_folder_is_run_with_its_own_pooling(tmp_path, monkeypatch, pooling, least_cosine):
    monkeypatch.setattr("extremism.paths.cache", lambda: tmp_path / "cache")
    model, texts = small_model(pooling), demo_texts()[:20]
    model.save(str(tmp_path / "model"), create_model_card=False)
    vectors = encoders.load(encoders.resolve(str(tmp_path / "model"))).encode(texts)
    assert (vectors * model.encode(texts, normalize_embeddings=True)).sum(axis=1).min() > least_cosine


def test_a_study_follows_a_moved_folder_and_refuses_a_changed_one(tmp_path, monkeypatch, copy_study, home):
    monkeypatch.setattr("extremism.paths.cache", lambda: tmp_path / "cache")
    small_model("max").save(str(tmp_path / "model"), create_model_card=False)
    study = copy_study(encoder=str(tmp_path / "model"))
    study.ingest(write_texts(tmp_path / "a.jsonl", demo_texts()[:3]))
    study.embed()
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    study = Study(study.name, home=home, encoder=str(moved))
    study.ingest(write_texts(tmp_path / "b.jsonl", demo_texts()[3:5]))
    assert study.embed()["posts"].item() == 2
    small_model("mean").save(str(moved), create_model_card=False)
    with pytest.raises(ExtremismError, match="cannot be mixed"):
        study.embed()


def test_copies_in_half_precision_share_the_batches_and_agree_with_float32():
    """The GPU path's logic, with two CPU copies standing in for cards."""
    from extremism.encoders.pytorch import TorchEncoder

    texts = demo_texts()[:12]
    exact = small_model("mean").encode(texts, normalize_embeddings=True)
    half = TorchEncoder(small_model("mean"), ["cpu", "cpu"], "float16").encode(texts)
    assert half.dtype == np.float32
    assert 0 < np.abs(half - exact).max() < 0.002
