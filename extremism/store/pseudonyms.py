"""Keyed pseudonyms. The key is the study's own, so they link neither to names nor across studies."""

import hashlib
import re
from dataclasses import dataclass, field

import psycopg

from extremism.store import settings
from extremism.store.queries import value

PSEUDONYM = re.compile(r"a_[0-9a-f]{16}")


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes = field(repr=False)
    keep_names: bool = False

    @classmethod
    def of(cls, conn: psycopg.Connection) -> "Pseudonyms":
        key = value(conn, "SELECT key FROM extremism_data.pseudonym_key")
        return cls(key, settings.read(conn).get("keep_names", False))

    def pseudonym(self, name: str) -> str:
        return "a_" + hashlib.blake2b(name.lower().encode(), key=self.key, digest_size=8).hexdigest()

    def stored(self, author: str) -> str:
        """What the `author` column holds for a name or a pseudonym that a user gives."""
        return author if self.keep_names or PSEUDONYM.fullmatch(author) else self.pseudonym(author)
