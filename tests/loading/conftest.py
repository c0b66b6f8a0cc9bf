"""Load posts into a study."""

import pytest

from tests.support import write_posts


@pytest.fixture
def load(study, tmp_path):
    """Write posts to a file and load it. Gives the counts."""

    def load(*posts, name="posts.jsonl", **options):
        counts = study.ingest(write_posts(tmp_path / name, posts), **options)
        return counts.drop(columns="file").iloc[0].to_dict()

    return load
