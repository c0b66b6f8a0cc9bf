"""One batch of posts, from claim to commit. It is one transaction, so a post is scored whole or not at all."""

import hashlib
from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np
import psycopg
from pgvector import HalfVector

from extremism.errors import ExtremismError
from extremism.store import settings
from extremism.store.connection import lock
from extremism.store.queries import query


class Batch:
    def __init__(
        self, conn: psycopg.Connection, post_ids: Sequence[int], revision: str, *, wait: bool
    ) -> None:
        """Claim the posts. Those that another process holds are skipped, or with `wait`, waited for."""
        self._conn = conn
        conn.execute("BEGIN")
        lock(conn, "vectors", shared=True)
        if settings.read(conn)["revision"] != revision:
            raise ExtremismError(
                "Another command has just given this study a different encoder. See `status`."
            )
        claim = "SELECT post_id FROM extremism_data.queue WHERE post_id = ANY(%s) ORDER BY post_id FOR UPDATE"
        claimed = [
            post_id
            for (post_id,) in conn.execute(claim if wait else f"{claim} SKIP LOCKED", [list(post_ids)])
        ]

        self.posts: dict[int, list[UUID]] = {}
        self.new_texts: dict[UUID, str] = {}
        for post_id, chunks in conn.execute(query("claimed_chunks"), {"posts": claimed}, binary=True):
            self.posts[post_id] = [
                UUID(bytes=hashlib.blake2b(c.encode(), digest_size=16).digest()) for c in chunks
            ]
            self.new_texts.update(zip(self.posts[post_id], chunks, strict=True))
        known = "SELECT hash FROM extremism_data.embeddings WHERE hash = ANY(%b)"
        for (digest,) in conn.execute(known, [list(self.new_texts)]):
            del self.new_texts[digest]

    def commit(self, encoded: Mapping[UUID, np.ndarray | str]) -> tuple[int, int]:
        """Store and score, given a vector, or the reason for none, per new text. Counts posts scored and failed."""
        conn = self._conn
        failed = {
            post_id: reason
            for post_id, digests in self.posts.items()
            for digest in digests
            if isinstance(reason := encoded.get(digest), str)
        }
        whole = {post_id: digests for post_id, digests in self.posts.items() if post_id not in failed}
        # In one order everywhere, so that two processes storing the same texts cannot deadlock.
        new = sorted({digest for digests in whole.values() for digest in digests if digest in encoded})
        if new:
            conn.execute(
                "INSERT INTO extremism_data.embeddings SELECT unnest(%b), unnest(%b) ON CONFLICT DO NOTHING",
                [new, [HalfVector(encoded[digest]) for digest in new]],  # type: ignore[arg-type]
            )
        with conn.cursor().copy(
            "COPY extremism_data.chunks (post_id, position, hash) FROM STDIN (FORMAT BINARY)"
        ) as copy:
            copy.set_types(["int8", "int4", "uuid"])
            for post_id, digests in whole.items():
                for position, digest in enumerate(digests):
                    copy.write_row((post_id, position, digest))
        conn.execute("SELECT extremism_derived.score_posts(%s::bigint[])", [list(whole)])
        conn.cursor().executemany(
            "INSERT INTO extremism_data.embed_failures VALUES (%s, %s) ON CONFLICT DO NOTHING", failed.items()
        )
        conn.execute("COMMIT")
        return len(whole), len(failed)
