"""Read content from a file."""

import pytest

from tests.sources.material import read


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "posts"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return load
