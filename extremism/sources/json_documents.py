"""JSON arrays, Reddit API listings and Telegram Desktop exports, read one record at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from extremism.sources.json_lines import sample_of, too_deep, value_at
from extremism.sources.streams import decode
from extremism.sources.table import (
    MAX_NESTING,
    MAX_RECORD_BYTES,
    SAMPLE_ROWS,
    TOO_DEEP,
    DamagedFile,
    Table,
    batched,
    look_ahead,
    too_long,
)

# Keys under which APIs and exports put their records.
_WRAPPERS = frozenset(
    """children chats comments data items left_chats list messages posts records results rows
    submissions""".split()  # noqa: SIM905
)
_TEXT_KEYS = frozenset(["text", "body", "selftext", "title", "content", "message"])
_SPACE = re.compile(r"\s*")
_ASCII_BYTE = re.compile(rb"(?s:.*)[\x00-\x7f]")

# A record's line, its size in characters, and the record or why there is none.
Located = tuple[int, int, dict[str, Any] | str]


class Cursor:
    """A position in a JSON text, of which only the part around it is in memory."""

    def __init__(self, content: Iterator[bytes]) -> None:
        self._texts = _texts(content)
        self._decoder = json.JSONDecoder(strict=False)
        self._text = ""
        self._at = 0
        self.line = 1
        self.size = 0

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            self._move(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except RecursionError:
                raise self.damaged(f"is {TOO_DEEP}") from None
            except ValueError as error:
                # A value cut off by the end of the buffer fails in its last token.
                position = getattr(error, "pos", 0)
                if position < len(self._text) - 12 and "Unterminated" not in str(error):
                    self._move(max(position, self._at))
                    raise self.damaged("is not valid") from None
                if len(self._text) - self._at > MAX_RECORD_BYTES:
                    raise too_long(self.line) from None
                if not self._more():
                    raise self.damaged("is truncated, or is not valid") from None
                continue
            # So may a number, without failing.
            if end < len(self._text) - 2 or not isinstance(value, int | float) or not self._more():
                break
        self.size = end - self._at
        if self.size > MAX_RECORD_BYTES:
            raise too_long(self.line)
        if too_deep(self._text[self._at : end]):
            raise self.damaged(f"is {TOO_DEEP}")
        self._move(end)
        return value

    def members(self) -> Iterator[Any]:
        """Step through an array or an object, giving its keys. The caller reads each value."""
        closer = "]" if self.peek() == "[" else "}"
        self._at += 1
        while self.peek() != closer:
            key = None
            if closer == "}":
                key = str(self.value())
                self._expect(":")
            yield key
            if self.peek() != closer:
                self._expect(",")
        self._at += 1

    def damaged(self, problem: str) -> DamagedFile:
        return DamagedFile(f"the JSON {problem} at line {self.line:,}. Repair the file, or export it again.")

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self.damaged("is not valid" if found else "is truncated")
        self._at += 1

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _more(self) -> bool:
        if (text := next(self._texts, None)) is None:
            return False
        self._text, self._at = self._text[self._at :] + text, 0
        return True


def _texts(content: Iterator[bytes]) -> Iterator[str]:
    rest = b""
    for piece in content:
        # Cutting after an ASCII byte never splits a character.
        cut = match.end() if (match := _ASCII_BYTE.match(piece)) else len(piece)
        yield "".join(map(decode, (rest + piece[:cut]).splitlines(keepends=True)))
        rest = piece[cut:]
    yield decode(rest)


def is_wrapper(record: dict[str, Any]) -> bool:
    """Whether an object holds posts, rather than being one."""
    return _TEXT_KEYS.isdisjoint(record) and any(
        isinstance(record[key], list) or (isinstance(record[key], dict) and _is_thing_or_wrapper(record, key))
        for key in _WRAPPERS.intersection(record)
    )


def _is_thing_or_wrapper(record: dict[str, Any], key: str) -> bool:
    return "kind" in record or is_wrapper(record[key])


def json_document(content: Iterator[bytes]) -> Table:
    return table_of("JSON", _documents(Cursor(content)))


def table_of(format: str, located: Iterator[Located]) -> Table:
    head, records = look_ahead(located, SAMPLE_ROWS, lambda record: record[1])

    def read(names: list[str]) -> Any:
        found = (
            (line, record if isinstance(record, str) else [value_at(record, name) for name in names])
            for line, _, record in records
        )
        return batched(names, found)

    sample = sample_of(record for _, _, record in head if isinstance(record, dict))
    return Table(format, sample, read, open_ended=True)


def _documents(cursor: Cursor) -> Iterator[Located]:
    while cursor.peek():
        yield from _walk(cursor, {}, 0)


def _walk(cursor: Cursor, outer: dict[str, Any], depth: int, key: str = "") -> Iterator[Located]:
    """Stream through wrappers, which may be of any size, and decode each record inside them whole."""
    if depth > MAX_NESTING:
        raise cursor.damaged(f"is {TOO_DEEP}")
    opener, line = cursor.peek(), cursor.line
    if opener == "[":
        for _ in cursor.members():
            # The chats of a whole Telegram account are wrappers in their turn.
            if cursor.peek() == "[" or key == "list":
                yield from _walk(cursor, outer, depth + 1)
            else:
                line = cursor.line
                value = cursor.value()
                yield from ((line, cursor.size, record) for record in _unwrapped(value, outer))
    elif opener == "{":
        own: dict[str, Any] = {}
        wraps, size = False, 0
        for name in cursor.members():
            is_thing = name == "data" and own.get("kind") not in (None, "Listing")
            is_post = not (_TEXT_KEYS - {"title", "message"}).isdisjoint(own)
            if name in _WRAPPERS and cursor.peek() in ("[", "{") and not is_thing and not is_post:
                wraps = True
                yield from _walk(cursor, own, depth + 1, name)
            else:
                value = cursor.value()
                size += cursor.size
                if size > MAX_RECORD_BYTES:
                    raise too_long(line)
                own[name] = value
        if not wraps:
            yield from ((line, size, record) for record in _unwrapped(own, outer))
    else:
        cursor.value()
        yield line, cursor.size, "not a JSON object"


def _unwrapped(value: Any, outer: dict[str, Any]) -> Iterator[dict[str, Any] | str]:
    if not isinstance(value, dict):
        yield "not a JSON object"
    elif isinstance(data := value.get("data"), dict) and "kind" in value:
        if value["kind"] == "Listing":
            yield from _each(data.get("children"), outer)
        elif value["kind"] in ("t1", "t3"):
            yield from _unwrapped(data, outer)
    elif value.get("type") in ("message", "service") and "id" in outer and "type" in outer:
        yield _telegram(value, outer)
    elif is_wrapper(value):
        for key in sorted(_WRAPPERS.intersection(value)):
            yield from _each(value[key], value)
    else:
        yield value
        yield from replies_in(value)


def replies_in(post: dict[str, Any]) -> Iterator[dict[str, Any] | str]:
    """The comments that are nested in a post, at any depth."""
    for key in ("comments", "replies"):
        yield from filter(_has_text, _each(post.get(key), {}))


def _each(values: Any, outer: dict[str, Any]) -> Iterator[dict[str, Any] | str]:
    for value in values if isinstance(values, list) else [values] if isinstance(values, dict) else []:
        yield from _unwrapped(value, outer)


def _has_text(record: dict[str, Any] | str) -> bool:
    return isinstance(record, dict) and not _TEXT_KEYS.isdisjoint(record)


def _telegram(message: dict[str, Any], chat: dict[str, Any]) -> dict[str, Any]:
    """Message ids start again in each chat, display names are not unique, and `date` is in local time."""
    text = message.get("text")
    if isinstance(text, list):
        text = "".join(map(_telegram_part, text))
    return message | {
        "text": text,
        # That of an attached song, or a chat's new name.
        "title": None,
        "author": message.get("from_id") or message.get("from"),
        # A private chat bears the name of the other person, so it counts as their profile.
        "forum": f"u_user{chat['id']}" if chat["type"] in ("personal_chat", "bot_chat") else chat.get("name"),
        "chat_id": chat["id"],
        "created_at": message.get("date_unixtime") or message.get("date"),
    }


def _telegram_part(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    text = str(part.get("text", ""))
    # Both are put in the form that cleaning knows them by.
    if part.get("type") == "mention_name":
        return "@" + re.sub(r"\W+", "_", text)
    if part.get("type") == "blockquote":
        return "".join(f"\n> {line}" for line in text.split("\n")) + "\n"
    return text
