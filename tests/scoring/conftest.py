import numpy as np
import pytest

from tests.support import demo_texts, write_posts


@pytest.fixture
def forum_posts(tmp_path):
    """Write posts to forums of the given sizes. Some have no author or date, and some fall on a month's edge."""

    def write(sizes, name="posts", seed=0):
        random, texts = np.random.default_rng(seed), demo_texts()
        times = [
            None,
            "2021-01-31T23:30:00-02:00",
            "2021-02-01T00:30:00+02:00",
            "2021-02-15T12:00:00Z",
            "2021-04-02",
        ]
        forums = [forum for forum, size in sizes.items() for _ in range(size)]
        posts = [
            {
                "id": f"{name}-{i}",
                "corpus": f"corpus{len(forum or '') % 2}",
                "forum": forum,
                "author": f"user{author}" if (author := random.zipf(1.4) % 30) else None,
                "created_at": times[random.integers(len(times))],
                "text": f"{texts[i % len(texts)]} {name} {i} {forum}",
            }
            for i, forum in enumerate(forums)
        ]
        return write_posts(tmp_path / f"{name}.jsonl", posts)

    return write
