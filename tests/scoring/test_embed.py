import json

import numpy as np
import pandas as pd
import pytest

from extremism import ExtremismError, Study, data
from extremism.study.scoring import seconds_in
from tests.support import SMALL_ENCODER, FakeEncoder, demo_texts, write_posts, write_texts

BY_POST = "SELECT source_id, item_id, score FROM item_scores JOIN posts USING (post_id)"


def item_scores(study):
    table = study.sql(BY_POST).pivot(index="source_id", columns="item_id", values="score")
    return table[[item.item_id for item in data.items()]]


def test_an_item_score_is_the_mean_cosine_of_the_chunks(study, tmp_path):
    from sentence_transformers import SentenceTransformer

    words = " ".join(demo_texts()).split()
    posts = {f"w{count}": words[count : 2 * count] for count in (10, 100, 101, 250)}
    study.ingest(
        write_posts(tmp_path / "posts.jsonl", [{"id": k, "text": " ".join(w)} for k, w in posts.items()])
    )
    study.embed(precision="float32")

    model = SentenceTransformer(SMALL_ENCODER, device="cpu")
    items = model.encode([item.text for item in data.items()])
    found = item_scores(study)
    for name, post in posts.items():
        chunks = [" ".join(post[start : start + 100]) for start in range(0, len(post), 100)]
        expected = model.similarity(model.encode(chunks), items).mean(dim=0)
        np.testing.assert_allclose(found.loc[name], expected, atol=2e-4)


def test_each_distinct_text_is_encoded_once_across_batches_and_runs(study, tmp_path, monkeypatch):
    encoder, texts = FakeEncoder(monkeypatch), demo_texts()[:30]
    study.ingest(
        write_posts(tmp_path / "a.jsonl", [{"id": f"a{i}", "text": texts[i % 20]} for i in range(400)])
    )
    assert study.embed().iloc[0].to_dict() == {"posts": 400, "chunks_encoded": 20, "failed": 0}
    study.ingest(
        write_posts(tmp_path / "b.jsonl", [{"id": f"b{i}", "text": texts[i]} for i in range(10, 30)])
    )
    assert study.embed()["posts"].item() == 20
    assert study.embed()["posts"].item() == 0
    assert sorted(encoder.asked) == sorted(texts)
    assert study.sql("SELECT count(*) FROM extremism_data.embeddings")["count"].item() == 30


@pytest.mark.parametrize("fault", ["raises", "not finite"])
def test_a_chunk_that_cannot_be_encoded_fails_its_post_alone_and_is_tried_again(
    study, tmp_path, monkeypatch, fault
):
    class Picky(FakeEncoder):
        def vector(self, text):
            if "POISON" in text and fault == "raises":
                raise ValueError(text)
            return super().vector(text) * (np.nan if "POISON" in text else 1)

    texts = demo_texts()[:40]
    study.ingest(write_texts(tmp_path / "posts.jsonl", [*texts, " ".join(texts) + " POISON"]))
    Picky(monkeypatch)
    assert study.embed()[["posts", "failed"]].to_numpy().tolist() == [[40, 1]]
    failure = study.sql("SELECT * FROM embed_failures JOIN posts USING (post_id)").iloc[0]
    assert "POISON" in failure["text"] and "POISON" not in failure["reason"]
    assert study.sql("SELECT * FROM item_scores WHERE post_id IN (SELECT post_id FROM embed_failures)").empty
    FakeEncoder(monkeypatch)
    assert study.embed()[["posts", "failed"]].to_numpy().tolist() == [[1, 0]]
    assert study.sql("SELECT * FROM embed_failures").empty


def test_an_interrupted_run_keeps_its_finished_batches(study, monkeypatch):
    class Interrupted(FakeEncoder):
        def encode(self, texts):
            if self.asked:
                raise KeyboardInterrupt
            return super().encode(texts)

    study.ingest(data.DEMO)
    Interrupted(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        study.embed()
    status = study.status().set_index("measure")["value"]
    assert 0 < status["posts scored"] < status["posts"]
    FakeEncoder(monkeypatch)
    assert study.embed()["posts"].item() == status["posts to embed"]


def test_a_study_refuses_to_mix_encoders_or_precisions(study, home, tmp_path):
    study.ingest(write_texts(tmp_path / "posts.jsonl", demo_texts()[:2]))
    study.embed()
    with pytest.raises(ExtremismError, match="all-MiniLM-L6-v2"):
        Study(study.name, home=home, encoder="sentence-transformers/all-mpnet-base-v2").embed()
    with pytest.raises(ExtremismError, match="--precision auto"):
        study.embed(precision="float32")
    study.ingest(write_texts(tmp_path / "more.jsonl", demo_texts()[2:4]))
    assert Study(study.name, home=home).embed()["posts"].item() == 2  # The study remembers its encoder.


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), (1.5, 1.5), ("10m", 600), ("1h 30 min", 5400), ("2 days", 172800)]
)
def test_budgets_are_read_as_people_write_them(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5m", "10 months", "1:30"])
def test_other_budgets_are_refused(text):
    with pytest.raises(ExtremismError, match="length of time"):
        seconds_in(text)


@pytest.mark.slow
def test_float32_scores_equal_the_independent_reference(copy_study, shared, tmp_path):
    import gzip

    reference = pd.read_csv(shared / "reference" / "fp32_item_scores.csv", index_col="id", dtype={"id": str})
    with gzip.open(shared / "corpora" / "pool.jsonl.gz") as file:
        posts = {post["id"]: post for post in map(json.loads, file) if post["id"] in reference.index}
    study = copy_study(encoder=None)
    study.ingest(write_posts(tmp_path / "posts.jsonl", posts.values()), keep_quotes=True)
    study.embed(precision="float32")
    stored = study.sql("SELECT source_id, text FROM posts").to_numpy()
    same = [name for name, text in stored if text.split() == posts[name]["text"].split()]
    difference = (item_scores(study).loc[same] - reference.loc[same]).abs().to_numpy().max()
    print(f"{len(same)} of {len(reference)} posts, largest difference {difference:.5f}")
    assert len(same) > 200
    assert difference < 0.001
