"""From records to rows of the posts and texts tables: cleaned, filtered, keyed and pseudonymised."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec

from extremism.sources.columns import KEPT
from extremism.sources.table import Rows
from extremism.sources.values import attribute, author_name, forum_name
from extremism.store.pseudonyms import Pseudonyms
from extremism.text.chunking import chunks_of_words
from extremism.text.cleaning import MASK, clean, mask
from extremism.text.filters import Filter

# An id of up to this many digits may be a mere row number.
ROW_NUMBER_DIGITS = 7

# What a spreadsheet leaves of a long number. Different posts share it.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_BOT = "automoderator"
# Both are matched against a column's name in snake case.
_NAMES_SOMEONE = re.compile(
    r"""(^|_)( (author|user|speaker|sender|poster|commenter|actor|member|mention|mod|moderator|recipient|owner)
                   s?(_?(full|display))?(_?(name|id))?s?
             | (screen|nick|first|last|real|full|display|parent)_?name
             | handle | e_?mail | from(_id)? | by | replying_to
             )$ | ^(name|op)$""",
    re.VERBOSE,
)
_NAMES_A_FORUM = re.compile(r"(forum|subreddit)(_?name(_prefixed)?)?$")


class Post(msgspec.Struct, gc=False):
    """`text`, `chunks` and `kept` are None for a post that is excluded."""

    line: int
    key: bytes
    row_key: bytes | None
    text_hash: bytes
    corpus: str
    kind: str
    source_id: str
    author: str | None
    forum: str | None
    created_at: datetime | None
    words: int
    exclusion: str | None
    text: str | None
    chunks: list[str] | None
    kept: dict[str, str] | None = None
    post_id: int = 0


def digest(text: str) -> bytes:
    return sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]


def numbers_its_rows(ids: Sequence[Any]) -> bool:
    """Whether the first ids of a file look like row numbers: they include 0 or 1, or have no gaps."""
    texts = [attribute(id) for id in ids]
    numbers = {int(text) for text in texts if text and _is_small_number(text)}
    return bool(numbers) and (min(numbers) <= 1 or 2 < len(numbers) == max(numbers) - min(numbers) + 1)


def key_fields(ids: Sequence[Any], *, scoped: bool) -> set[str]:
    """The fields, besides the text, that `Preparer` knows a file's posts by, given its first ids."""
    texts = [attribute(id) for id in ids]
    if not texts or any(not text or _is_rounded(text) for text in texts):
        return {"id", "author", "forum", "created_at"}
    if scoped or not any(text and _is_small_number(text) for text in texts):
        return {"id"}
    return {"id", "created_at"} if numbers_its_rows(ids) else {"id", "forum", "created_at"}


def _is_rounded(id: str) -> bool:
    return "+" in id and bool(_ROUNDED_ID.fullmatch(id))


def _is_small_number(id: str) -> bool:
    return len(id) <= ROW_NUMBER_DIGITS and id.isdecimal()


@dataclass
class Preparer:
    """Prepares the batches of one table. `numbered` says that its ids hold only within `path`."""

    pseudonyms: Pseudonyms
    filter: Filter
    keep_quotes: bool
    path: str | None = None
    numbered: bool = False
    _previous_number: int = -1
    _restarts: int = 0

    def __post_init__(self) -> None:
        remembered = lru_cache(2**16)
        self._author = remembered(lambda name: None if name.lower() == _BOT else self.pseudonyms.author(name))
        self._forum = remembered(self.pseudonyms.forum)

    def prepare(self, rows: Rows) -> list[Post]:
        columns = rows.columns
        show_author, show_forum = self._author, self._forum
        keep_quotes, mask_mentions = self.keep_quotes, not self.pseudonyms.keep_names
        judge = self.filter.exclusion
        fields = ("id", "scope", "corpus", "kind", "author", "forum", "created_at", "text", "removed")
        posts = []
        for line, id, scope, corpus, kind, name, forum, created_at, raw, removed in zip(
            rows.lines, *map(columns.__getitem__, fields), strict=True
        ):
            text = clean(raw, keep_quotes=keep_quotes, mask_mentions=mask_mentions)
            words = text.split()
            author, chunks, row_key = name and show_author(name), None, None
            exclusion: str | None
            if name and not author:
                exclusion = "automoderator"
            elif removed:
                exclusion = "removed"
            elif words:
                exclusion = judge(text, words)
            else:
                exclusion = "too_short" if raw.strip() else "empty"
            if not exclusion and (chunks := chunks_of_words(words))[0] == text:
                chunks = None
            if id and id.startswith(("t1_", "t3_")):
                kind = "comment" if id[1] == "1" else "submission"
                key = digest(f"{corpus}\0{kind}\0\0{id[3:]}")
            elif id and (scope or not (_is_small_number(id) or _is_rounded(id))):
                key = digest(f"{corpus}\0{kind}\0{scope or ''}\0{id}")
            else:
                second = created_at and round(created_at.timestamp())
                about = f"{corpus}\0{kind}\0{id}\0{second}"
                key = digest(f"{about}\0{(forum or '').lower()}\0{(name or '').lower()}\0{text}")
                row_key = self._row_key(about, int(id), forum) if id and id.isdecimal() else None
            posts.append(
                Post(
                    line,
                    key,
                    row_key,
                    digest(text),
                    corpus,
                    kind,
                    id or self._made_up_id(key, name, forum),
                    author,
                    forum and show_forum(forum),
                    created_at,
                    len(words),
                    exclusion,
                    None if exclusion else text,
                    chunks,
                )
            )
        for column in columns:
            if column.startswith(KEPT):
                self._keep(posts, column.removeprefix(KEPT), columns[column], columns["author"])
        return posts

    def _made_up_id(self, key: bytes, name: str | None, forum: str | None) -> str:
        """The id is public. Where the key hashes a hidden name, showing it would let anyone test a list of names."""
        hides_a_name = (name and name != self._author(name)) or (forum and forum != self._forum(forum))
        return (sha256(self.pseudonyms.key + key).digest()[:16] if hides_a_name else key).hex()

    def _row_key(self, about: str, number: int, forum: str | None) -> bytes | None:
        if not self.numbered:
            return digest(f"{about}\0{(forum or '').lower()}")
        # Files joined end to end start their numbers again.
        self._restarts += number <= self._previous_number
        self._previous_number = number
        return digest(f"{about}\0{self.path}\0{self._restarts}") if self.path else None

    def _keep(self, posts: list[Post], name: str, values: Sequence[Any], authors: Sequence[Any]) -> None:
        hide = hider(name, self.pseudonyms)
        for post, value, author in zip(posts, values, authors, strict=True):
            if not post.exclusion and (text := hide(value, author)) is not None:
                post.kept = (post.kept or {}) | {name: text}


def hider(column: str, pseudonyms: Pseudonyms) -> Callable[[Any, str | None], str | None]:
    """A function from a cell of an extra column, and its row's author, to text that names no one."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", column).lower().strip("_")
    names_someone, names_a_forum = _NAMES_SOMEONE.search(words), _NAMES_A_FORUM.search(words)

    def hide(value: Any, author: str | None) -> str | None:
        text = attribute(value)
        if text is None or pseudonyms.keep_names or text in ("true", "false"):
            return text
        if isinstance(value, list):
            return json.dumps([hide(part, author) for part in value], ensure_ascii=False)
        if isinstance(value, dict):
            parts = {key: hider(key, pseudonyms)(part, author) for key, part in value.items()}
            return json.dumps(parts, ensure_ascii=False)
        # A number under a plural, such as `members`, is a count.
        if names_someone and not (text.isdigit() and words.endswith("s")):
            return (name := author_name(text)) and pseudonyms.pseudonym(name)
        if names_a_forum:
            return (name := forum_name(text)) and pseudonyms.forum(name)
        # A number or a letter as an author's name says nothing about a label that happens to equal it.
        if author and len(author) > 2 and not author.isdigit() and author.lower() in text.lower():
            text = without_name(text, author, MASK)
        return mask(text)

    return hide


def without_name(text: str, name: str, stand_in: str) -> str:
    return re.sub(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", stand_in, text)
