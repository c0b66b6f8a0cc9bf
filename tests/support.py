"""What several test files need besides fixtures."""

import json

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def write_posts(path, posts):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts), encoding="utf-8")
    return path
