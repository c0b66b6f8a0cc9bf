"""Choose the posts behind version 2 of the built-in model, and those held out to validate it."""

import gzip
import html
import json
import random
from pathlib import Path

SEED = 2
POSTS = 20_600  # Leaves just over 20,000 once the length and language filters have run.
INCEL_FORUMS = {"IncelsWithoutHate", "Trufemcels", "Truefemcels"}
FIELDS = ("id", "corpus", "author", "forum", "created_at", "text")


def read(folder: Path, name: str) -> list[dict]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8", newline="\n") as file:
        return [{"corpus": name} | json.loads(line) for line in file]


def own_words(post: dict) -> tuple[str, ...]:
    """The words outside quoted lines, which is what gets embedded."""
    lines = html.unescape(post["text"]).splitlines()
    return tuple(word for line in lines if not line.lstrip().startswith(">") for word in line.split())


def select(folder: Path) -> tuple[list[dict], list[dict]]:
    """The reference sample, and the Stormfront posts whose authors have no post in it."""
    pool = read(folder, "pool")
    authors = {post["author"] for post in pool}
    stormfront = read(folder, "stormfront")
    seen = {own_words(post) for post in pool}
    rng = random.Random(SEED)

    def unseen(posts: list[dict], limit: int = POSTS) -> list[dict]:
        chosen: list[dict] = []
        for post in rng.sample(posts, len(posts)):
            words = own_words(post)
            if len(chosen) < limit and 10 <= len(words) <= 400 and words not in seen:
                seen.add(words)
                chosen.append(post)
        return chosen

    # The two small sources are taken whole; the two large ones share what is left equally.
    incel = read(folder, "incel") + [p for p in read(folder, "manosphere") if p["forum"] in INCEL_FORUMS]
    sample = pool + unseen([post for post in stormfront if post["author"] in authors])
    sample += unseen([post | {"corpus": "incel"} for post in incel])
    share = (POSTS - sum(post["corpus"] in ("stormfront", "incel") for post in sample)) // 2
    for corpus in ("political", "general"):
        sample += unseen(read(folder, corpus), share - sum(post["corpus"] == corpus for post in pool))
    held_out = [post for post in stormfront if post["author"] not in authors]
    return [{field: post[field] for field in FIELDS} for post in sample], held_out


def write(posts: list[dict], path: Path) -> Path:
    path.write_text("".join(json.dumps(post) + "\n" for post in posts), encoding="utf-8")
    return path
