"""What several test files need besides fixtures."""

import contextlib
import json
import zlib

import numpy as np

from extremism import data, encoders

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def write_posts(path, posts):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts), encoding="utf-8")
    return path


def write_texts(path, texts):
    return write_posts(path, [{"text": text} for text in texts])


def demo_texts():
    """The demo's distinct texts that pass the filters, and that cleaning leaves as they are."""
    texts = (json.loads(line)["text"] for line in data.DEMO.read_text(encoding="utf-8").splitlines())
    return list(
        dict.fromkeys(
            t for t in texts if 12 <= len(t.split()) <= 100 and t.isascii() and not {*t} & {*">&@/\n"}
        )
    )


class FakeEncoder:
    """Random vectors fixed by the text, for tests that need thousands. It records what it was asked."""

    precision = "fake"

    def __init__(self, monkeypatch, width=384):
        self.asked, self.width = [], width
        monkeypatch.setattr(encoders, "locally", lambda *_: contextlib.nullcontext(self))

    def encode(self, texts):
        self.asked += texts
        vectors = np.array([self.vector(text) for text in texts], dtype=np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def vector(self, text):
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=self.width)
