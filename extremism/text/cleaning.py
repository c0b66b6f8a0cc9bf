"""The first step of the method: what of a post's raw text counts as its author's own words."""

import html
import re
from html.entities import html5

MASK = "[USER]"

# The semicolon is required, so that `AT&T` and `?a=1&copy=2` stay as written.
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")
_SURROGATE = re.compile("[\ud800-\udfff]")
# `>!...!<` is Reddit's spoiler markup, which holds the author's own words.
_QUOTED_LINE = re.compile(r"^[ \t]*>(?!!.*!<).*\n?", re.MULTILINE)
# Each pattern opens with a literal, which lets `re` skip ahead. Markdown editors write `_` as `\_`.
_REDDIT_MENTION = re.compile(
    r"""/(?: (?<=[uU]/)(?<![^\W_][uU]/)
           | user/
           | (?<=[rR]/)(?<![^\W_][rR]/)u\\?_
        )(?P<name>(?:[A-Za-z0-9_-]|\\_){2,})""",
    re.VERBOSE,
)
_AT_MENTION = re.compile(r"@(?<!\w@)(?P<name>(?:[^\W\d]|\\_|\d+[^\W\d]{3})(?:[.-]?\w|\\_)+)")


def clean(text: str, *, keep_quotes: bool, mask_mentions: bool) -> str:
    """Decode HTML entities once, drop quoted lines, and mask the names in user mentions."""
    if "\0" in text or not text.isascii():
        text = storable(text)
    if "&" in text:
        text = _ENTITY.sub(_decode, text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if ">" in text and not keep_quotes:
        text = _QUOTED_LINE.sub("", text)
    if mask_mentions and ("/" in text or "@" in text):
        text = mask(text)
    return text.strip()


def mask(text: str) -> str:
    """Replace the name in `u/name`, `r/u_name`, `/user/name` and `@name`."""
    text = _REDDIT_MENTION.sub(_hide_name, text)
    return _AT_MENTION.sub(_hide_name, text) if "@" in text else text


def storable(text: str) -> str:
    """Without what Postgres refuses: NUL is dropped, and a lone surrogate becomes U+FFFD."""
    try:
        text.encode()
    except UnicodeEncodeError:
        text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "")


def _decode(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(entity[0]) if name[0] == "#" else html5.get(name, entity[0])


def _hide_name(mention: re.Match[str]) -> str:
    return mention.string[mention.start() : mention.start("name")] + MASK
