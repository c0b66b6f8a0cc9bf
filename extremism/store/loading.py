"""Store batches of posts by binary COPY, each in one transaction, so that a load may be killed at any point.

Loads take turns, a batch at a time, under one lock. So what a batch finds already stored stays true until
it commits, and new posts can be copied straight into their tables.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import psycopg
from psycopg.types.json import Json, Jsonb

from extremism.errors import ExtremismError
from extremism.store import settings
from extremism.store.connection import lock
from extremism.store.posts import Post
from extremism.store.pseudonyms import Pseudonyms
from extremism.store.queries import query, value

STORED, DUPLICATE, OTHER_TEXT, ERASED = "stored", "duplicate", "other_text", "erased"
OTHER_TEXT_REASON = "a post with this id and other text is stored"

# A uuid's binary form is its 16 bytes, so it is sent as bytea, with no UUID object made.
_POST_COLUMNS = {
    "post_id": "int8",
    "key": "bytea",
    "row_key": "bytea",
    "text_hash": "bytea",
    "created_at": "timestamptz",
    "words": "int4",
    **dict.fromkeys(["corpus", "kind", "source_id", "author", "forum", "exclusion"], "text"),
}
_TEXT_COLUMNS = {"post_id": "int8", "text": "text", "chunks": "text[]", "kept": "jsonb"}


@dataclass(frozen=True)
class TextSettings:
    """What changes the stored text, and is therefore fixed once a study has posts."""

    keep_names: bool
    keep_quotes: bool

    @classmethod
    def settle(cls, conn: psycopg.Connection, **asked: bool | None) -> "TextSettings":
        """An option that is None takes the study's own value."""
        recorded = settings.read(conn)
        own = {name: recorded.get(name, False) for name in asked}
        for name, wanted in asked.items():
            if wanted not in (None, own[name]) and value(
                conn,
                "SELECT EXISTS (SELECT FROM extremism_data.posts) OR EXISTS (SELECT FROM extremism_data.erased)",
            ):
                raise ExtremismError(
                    f"This study was created {'with' if own[name] else 'without'} --{name.replace('_', '-')}, "
                    "and its posts must all be treated alike. Leave the option out, or start a new study with --study."
                )
        return cls(**{name: own[name] if wanted is None else bool(wanted) for name, wanted in asked.items()})


class _Known(NamedTuple):
    key: bytes
    row_key: bytes | None
    text_hash: bytes
    exclusion: str | None
    post_id: int


@dataclass
class Changes:
    """What a batch does to the study. `new` is by key, `revised` and `kept` by post id."""

    new: dict[bytes, Post] = field(default_factory=dict)
    revised: dict[int, Post] = field(default_factory=dict)
    deleted: list[int] = field(default_factory=list)
    kept: dict[int, dict[str, str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[int] = field(default_factory=list)


def store(conn: psycopg.Connection, posts: list[Post], text: TextSettings, *, replace: bool) -> Changes:
    """Call inside a transaction."""
    # Held even where nothing is deleted, so that an erasure cannot slip between the check and the copy.
    lock(conn, "vectors", shared=not replace)
    lock(conn, "loading")
    # While a table fills, its statistics are stale, and a scan for each batch would take quadratic time.
    conn.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
    if not asdict(text).items() <= settings.read(conn).items():
        settings.write(conn, **asdict(TextSettings.settle(conn, **asdict(text))))
    allowed = _not_erased(conn, posts)
    changes = _compare(allowed, _known(conn, allowed), replace)
    changes.counts += Counter({ERASED: len(posts) - len(allowed)})
    new, revised = list(changes.new.values()), list(changes.revised.values())
    if changes.deleted:
        conn.execute("DELETE FROM extremism_data.posts WHERE post_id = ANY(%s)", [changes.deleted])
    for name in ("forum", "author") if text.keep_names else ("forum",):
        _spell(conn, name, new + revised)
    if revised:
        conn.execute("CREATE TEMPORARY TABLE revised (LIKE extremism_data.posts) ON COMMIT DROP")
        _copy(conn, "pg_temp.revised", _POST_COLUMNS, revised)
        conn.execute(query("revise_posts"))
    if new:
        reserve = "SELECT setval(s, nextval(s) + %s - 1) FROM pg_get_serial_sequence(%s, 'post_id') AS s"
        last = value(conn, reserve, [len(new), "extremism_data.posts"])
        for post_id, post in enumerate(new, last - len(new) + 1):
            post.post_id = post_id
        _copy(conn, "extremism_data.posts", _POST_COLUMNS, new)
    _copy(conn, "extremism_data.texts", _TEXT_COLUMNS, [post for post in new + revised if post.text])
    if changes.kept:
        conn.execute(query("add_kept"), [Jsonb(changes.kept)])
    return changes


def _compare(posts: list[Post], known: dict[bytes, Any], replace: bool) -> Changes:
    """The first text under an id stays, unless it was never scored and this one can be, or `replace` is set."""
    changes = Changes()
    outcomes = []
    for post in posts:
        old = known.get(post.key) or (post.row_key and known.get(post.row_key))
        outcome = post.exclusion or STORED
        if old:
            is_same = old.text_hash == post.text_hash
            if old.exclusion and not post.exclusion:
                _supersede(changes, old, post, in_place=True)
            elif replace and not (is_same and old.exclusion == post.exclusion):
                _supersede(changes, old, post, in_place=bool(old.exclusion))
                if isinstance(old, Post) and not old.exclusion:
                    # It was counted, and is not stored after all.
                    changes.counts.update({STORED: -1, OTHER_TEXT: 1})
                    changes.conflicts.append(old.line)
            else:
                outcomes.append(DUPLICATE if is_same else OTHER_TEXT)
                if not is_same:
                    changes.conflicts.append(post.line)
                elif isinstance(old, _Known):
                    _touch_up(changes, old, post, replace)
                continue
            known.pop(old.key, None)
        else:
            changes.new[post.key] = post
        known[post.key] = post
        if post.row_key:
            known[post.row_key] = post
        outcomes.append(outcome)
    changes.counts.update(outcomes)
    return changes


def _supersede(changes: Changes, old: Any, post: Post, *, in_place: bool) -> None:
    """`old` is stored or earlier in the batch. Deleting a stored post takes its text and scores along."""
    changes.new.pop(old.key, None)
    changes.revised.pop(old.post_id, None)
    if old.post_id and in_place:
        post.post_id = old.post_id
        changes.revised[post.post_id] = post
    else:
        changes.deleted += [old.post_id] if old.post_id else []
        changes.new[post.key] = post


def _touch_up(changes: Changes, old: _Known, post: Post, replace: bool) -> None:
    """The same text keeps its scores, but takes new kept columns and, on `replace`, author, forum and time."""
    if post.kept:
        changes.kept[old.post_id] = post.kept
    if replace:
        post.post_id, post.text = old.post_id, None
        changes.revised[post.post_id] = post


def _known(conn: psycopg.Connection, posts: list[Post]) -> dict[bytes, Any]:
    keys = {"keys": _uuids(p.key for p in posts), "row_keys": _uuids(p.row_key for p in posts if p.row_key)}
    stored = list(map(_Known._make, conn.execute(query("known_posts"), keys, binary=True).fetchall()))
    return {row.row_key: row for row in stored if row.row_key} | {row.key: row for row in stored}


def _not_erased(conn: psycopg.Connection, posts: list[Post]) -> list[Post]:
    if not value(conn, "SELECT EXISTS (SELECT FROM extremism_data.erased)"):
        return posts
    statement = (
        "SELECT uuid_send(key::uuid) FROM extremism_data.erased "
        "WHERE kind = 'post' AND key = ANY(%s::uuid[]::text[])"
    )
    keys = {key for (key,) in conn.execute(statement, [_uuids(post.key for post in posts)])}
    # An erased author is remembered by pseudonym, even in a study that keeps names.
    pseudonyms = Pseudonyms.of(conn)
    authors = {
        pseudonyms.pseudonym(author) if pseudonyms.keep_names else author: author
        for author in {post.author and post.author.lower() for post in posts}
        if author
    }
    statement = "SELECT key FROM extremism_data.erased WHERE kind = 'author' AND key = ANY(%s)"
    erased = {authors[pseudonym] for (pseudonym,) in conn.execute(statement, [list(authors)])}
    return [post for post in posts if post.key not in keys and (post.author or "").lower() not in erased]


def _spell(conn: psycopg.Connection, field: str, posts: list[Post]) -> None:
    given = dict.fromkeys([getattr(post, field) for post in posts])
    first = {name.lower(): name for name in reversed(given) if name}
    first.update(conn.execute(query("spell"), {"field": field, "names": Json(first)}).fetchall())
    if respelled := {name: first[name.lower()] for name in given if name and first[name.lower()] != name}:
        for post in posts:
            setattr(post, field, respelled.get(name := getattr(post, field), name))


def _copy(conn: psycopg.Connection, table: str, columns: dict[str, str], posts: list[Post]) -> None:
    if posts:
        with conn.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(list(columns.values()))
            for row in map(attrgetter(*columns), posts):
                copy.write_row(row)


def _uuids(keys: Iterable[bytes]) -> str:
    return "{" + b"".join(keys).hex(",", 16) + "}"
