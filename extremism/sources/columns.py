"""Which column holds which field of a post."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from extremism.errors import ExtremismError
from extremism.sources.grids import LONGEST_HEADING
from extremism.sources.table import Table

FIELDS = ("id", "author", "forum", "created_at", "text", "corpus", "title")
KEPT = "kept:"
_ONE_OBJECT = "It is one JSON object, and not a list of posts."
_AS_RECORDS = 'Each post must be an object, as pandas writes them with to_json(orient="records").'

# Names as `simplify` leaves them, best first.
_NAMES = {
    "text": "text body selftext content message comment post fulltext rawcontent tweet reply utterance msg"
    " comments",
    "id": "id idstr sourceid",
    "author": "author authorname username screenname userscreenname userusername authorusername speaker user"
    " poster sender from handle nickname authorid userid speakerid fromid senderid",
    "forum": "forum subreddit forumname subredditname subredditdisplayname subredditnameprefixed community"
    " communityname board channel channelname subforum sub chat chatname",
    "created_at": "createdat createdutc createdatutc created timestamp timestamputc datetime datetimeutc"
    " createdtime createddate datecreated creationdate creationtime postedat postedtime posteddate dateposted"
    " posted publishedat published dateutc utc date time timeutc epoch unixtime",
    "corpus": "corpus",
    "title": "title",
    # A row that answers another is a comment, and any title beside it is its thread's.
    "parent": "parentid linkid replyto",
    "kind": "kind type",
    "scope": "chatid",
}
_RANKED = {field: names.split() for field, names in _NAMES.items()}
_REPLY = ("comment", "reply")
_THREAD = ("post", "submission")
_OTHER = ("message", "msg", "tweet", "meta")
_PREFIXES = ("", *_REPLY, *_OTHER, *_THREAD)
_KNOWN = frozenset(prefix + name for names in _RANKED.values() for prefix, name in product(_PREFIXES, names))
# Where a JSON file's first records lack a field, later ones may still have it under these keys.
_LATE_KEYS = {
    "id": ("id",),
    "author": ("author",),
    "forum": ("forum", "subreddit"),
    "created_at": ("created_at", "created_utc"),
    "corpus": ("corpus",),
}
_NUMBER = re.compile(r"[-+]?[\d.,]*")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")

# For each field, the columns that hold it. In each row, the first that is filled counts.
Columns = dict[str, tuple[str, ...]]


class NoTextColumn(ExtremismError):
    """A table holds no posts that can be recognised."""


def simplify(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Chooser:
    """`given` is the user's own mapping, in which an empty name means that the field has no column."""

    given: Mapping[str, str]
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in self.given:
            if field not in FIELDS:
                raise ExtremismError(f"--column {field}=: no such field. The fields are {', '.join(FIELDS)}.")

    def recognises(self, name: str) -> bool:
        simple = simplify(name) if len(name) <= LONGEST_HEADING else ""
        return bool(simple) and (simple in _KNOWN or simple in map(simplify, self.given.values()))

    def choose(self, table: Table) -> Columns:
        columns: Columns = {
            field: (named(table, name, f"--column {field}={name}", field),) if name else ()
            for field, name in self.given.items()
        }
        taken = {name for names in columns.values() for name in names}
        free = {name: values for name, values in table.sample.items() if name not in taken}
        text = columns["text"] = columns.get("text") or _text_columns(table, free)
        free = {name: values for name, values in free.items() if name not in text}
        prefixes = _prefixes(text[0], free)
        for field in _RANKED:
            if field not in columns and (name := _best(field, free, prefixes)):
                columns[field] = (name,)
        if table.open_ended:
            columns = {field: keys for field, keys in _LATE_KEYS.items() if taken.isdisjoint(keys)} | columns
            # A Reddit file may turn from comments to submissions at any line.
            if "text" not in self.given and set(text) <= {"body", "selftext"}:
                columns = {"title": ("title",), "parent": ("parent_id",)} | columns
                columns["text"] = ("body", "selftext")
        if "title" not in self.given and "title" in columns:
            if simplify(text[0]) != "selftext" and _repeats(free.get(columns["title"][0], []), 10):
                del columns["title"]
            elif "text" in self.given:
                # The user chose the whole text. A title still tells a submission from a comment.
                columns["unused_title"] = columns.pop("title")
        if simplify(text[0]).endswith("title"):
            columns["unused_title"] = text
        if clock := _clock(columns.get("created_at", ()), table.sample):
            columns["clock"] = (clock,)
        columns |= {KEPT + name: (named(table, name, f"--keep {name}"),) for name in self.keep}
        return {field: names for field, names in columns.items() if names}


def named(table: Table, name: str, option: str, field: str = "") -> str:
    """The column that the user means, whatever its case or spacing."""
    matches = [column for column in table.sample if simplify(column) == simplify(name)]
    if name in table.sample or not matches:
        if name not in table.sample:
            error = NoTextColumn if field == "text" else ExtremismError
            raise error(f"{table.name}: there is no column {name!r} ({option}). {listing(table)}")
        return name
    return matches[0]


def shown(table: Table, columns: Columns) -> dict[str, str]:
    """The mapping, as the user sees it: without the helper fields, and the keys that no record has so far."""
    present = {field: [name for name in names if name in table.sample] for field, names in columns.items()}
    fields = [*FIELDS, "clock", *(field for field in columns if field.startswith(KEPT))]
    return {field: " or ".join(present[field]) for field in fields if present.get(field)}


def forum_column(sample: Mapping[str, Any]) -> str | None:
    found = _matching("forum", sample, [""]) + [name for name in sample if simplify(name) == "name"]
    return found[0] if found else None


def listing(table: Table) -> str:
    names = list(table.sample)
    if not names:
        return "It holds no rows that can be read."
    # An object keyed by author, like ConvoKit's speakers.json, reads as one record of nested columns.
    if table.open_ended and all("." in name and len(values) == 1 for name, values in table.sample.items()):
        return _ONE_OBJECT
    # Without a header the names are someone's post, which no message may repeat.
    if any(len(name) > LONGEST_HEADING or len(name.split()) > 5 or not name.isprintable() for name in names):
        return "It seems to have no header: add a first row that names the columns."
    return f"Its columns are {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def _filled(values: Sequence[Any]) -> list[str]:
    return [text for value in values if value is not None and (text := str(value).strip())]


def _prose(values: Sequence[Any]) -> int:
    """How many words of text a column's sample holds."""
    texts = (value for value in values if isinstance(value, str) and not _NUMBER.fullmatch(value))
    return sum(len(text.split()) for text in texts)


def _repeats(values: Sequence[Any], at_least: int) -> bool:
    """Whether a column describes the thread, and so is the same in row after row."""
    filled = [value for value in _filled(values) if value != "Comment"]
    return len(filled) >= at_least and len(set(filled)) <= len(filled) / 2


def _matching(field: str, sample: Mapping[str, Any], prefixes: Sequence[str]) -> list[str]:
    ranks = [prefix + name for prefix, name in product(prefixes, _RANKED[field])]
    return sorted(
        (name for name in sample if simplify(name) in ranks), key=lambda n: ranks.index(simplify(n))
    )


def _text_columns(table: Table, sample: dict[str, list[Any]]) -> tuple[str, ...]:
    found = _matching("text", sample, _PREFIXES)
    # `comments` is as often a count, and `post` an id.
    vague = [name for name in found if simplify(name) in ("comments", "post", "reply", "comment")]
    found = [n for n in found if n not in vague or _prose(sample[n]) > len(_filled(sample[n]))] or [
        name for name in vague if _prose(sample[name])
    ]
    if sorted(map(simplify, found)) == ["body", "selftext"] and not any(
        len(_filled(pair)) == 2 for pair in zip(*(sample[name] for name in found), strict=True)
    ):
        return tuple(found)
    found = [name for name in found if _prose(sample[name])] or found[:1]
    if len(found) > 1:
        of_thread = [
            n for n in found if simplify(n).startswith((*_THREAD, "selftext")) and _repeats(sample[n], 2)
        ]
        found = [name for name in found if name not in of_thread] or found
    if len(found) > 1:
        raise ExtremismError(
            f"{table.name}: the text could be in {' or '.join(map(repr, found))}. "
            f"Choose one, as in --column text={found[0]}."
        )
    if found:
        return (found[0],)
    if not table.sample:
        advice = _AS_RECORDS if table.open_ended else "Check the file."
        raise NoTextColumn(f"{table.name}: it is empty, or has no row that can be read. {advice}")
    wordiest = max(sample, key=lambda name: _prose(sample[name]), default="")
    if wordiest in _matching("title", sample, ("", *_THREAD)):
        return (wordiest,)
    names = listing(table)
    if names == _ONE_OBJECT:
        raise NoTextColumn(f"{table.name}: found no text column. {names} {_AS_RECORDS}")
    example = wordiest if names.startswith("Its") and _prose(sample.get(wordiest, [])) else "NAME"
    raise NoTextColumn(f"{table.name}: found no text column. {names} Name it, as in --column text={example}.")


def _prefixes(text: str, sample: Mapping[str, Any]) -> tuple[str, ...]:
    """Exports put a comment and its thread side by side, as `comment_id` and `post_id`. Follow the text."""
    own = next((prefix for prefix in _PREFIXES[1:] if simplify(text).startswith(prefix)), "")
    if simplify(text) == "selftext" or own in _THREAD:
        return (*dict.fromkeys([own, "", *_THREAD]), "meta")
    if own in _REPLY or "commentid" in map(simplify, sample):
        return (*dict.fromkeys([own, *_REPLY, ""]), *_OTHER)
    return tuple(dict.fromkeys([own, *_PREFIXES]))


def _best(field: str, sample: dict[str, list[Any]], prefixes: tuple[str, ...]) -> str | None:
    if field in ("forum", "corpus"):
        prefixes = (*prefixes, *_THREAD)
    elif field == "title" and prefixes[0] not in _THREAD:
        prefixes = () if prefixes[0] in _REPLY else ("",)
    found = _matching(field, sample, prefixes)
    if field == "id":
        # An id under another prefix than the text's may be the thread's.
        found = [name for name in found if simplify(name) == prefixes[0] + "id" or _distinct(sample[name])]
    return next((name for name in found if _filled(sample[name])), found[0] if found else None)


def _distinct(values: Sequence[Any]) -> bool:
    filled = _filled(values)
    return len(set(filled)) > 0.9 * len(filled)


def _clock(dates: tuple[str, ...], sample: dict[str, list[Any]]) -> str | None:
    """The column with the time of day, where that stands apart from the date."""
    if dates and simplify(dates[0]).endswith("date"):
        for name, values in sample.items():
            if simplify(name) == simplify(dates[0]).removesuffix("date") + "time":
                return name if all(map(_CLOCK.fullmatch, _filled(values))) else None
    return None
