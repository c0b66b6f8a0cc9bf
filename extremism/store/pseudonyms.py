"""Keyed pseudonyms. The key is the study's own, so they link neither to names nor across studies."""

import hashlib
import re
from dataclasses import dataclass, field

import psycopg

from extremism.sources.values import author_name, whole
from extremism.store import settings
from extremism.store.queries import value

PSEUDONYM = re.compile(r"a_[0-9a-f]{16}")
PROFILE_PREFIX = "u_"


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes = field(repr=False)
    keep_names: bool = False
    conn: psycopg.Connection | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, conn: psycopg.Connection) -> "Pseudonyms":
        key = value(conn, "SELECT key FROM extremism_data.pseudonym_key")
        return cls(key, settings.read(conn).get("keep_names", False), conn)

    def pseudonym(self, name: str) -> str:
        return "a_" + hashlib.blake2b(name.lower().encode(), key=self.key, digest_size=8).hexdigest()

    def author(self, name: str) -> str:
        """A name from a file, as the study may show it."""
        return name if self.keep_names else self.pseudonym(name)

    def forum(self, name: str) -> str:
        """A forum from a file, as the study may show it: a profile forum is named after its owner."""
        prefix, owner = name[:2], name[2:]
        if self.keep_names or prefix.lower() != PROFILE_PREFIX or PSEUDONYM.fullmatch(owner):
            return name
        return PROFILE_PREFIX + self.pseudonym(owner)

    def stored(self, author: str) -> str:
        """What the `author` column holds for a name, in any case, or a pseudonym that a user gives."""
        author = author_name(author) or author.strip()
        if self.keep_names:
            return self._spelling("author", author)
        return author if PSEUDONYM.fullmatch(author) else self.pseudonym(author)

    def stored_forum(self, forum: str) -> str:
        """What the `forum` column holds for a name, in any case, that a user gives."""
        return self._spelling("forum", self.forum(re.sub(r"^/?r/", "", whole(forum.strip()))))

    def _spelling(self, field: str, name: str) -> str:
        statement = "SELECT spelling FROM extremism_data.spellings WHERE field = %s AND lowered = %s"
        return (self.conn and value(self.conn, statement, [field, name.lower()])) or name
