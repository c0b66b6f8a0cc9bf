"""ConvoKit corpora, which keep a submission's title apart from its body."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from extremism.sources.json_documents import Cursor
from extremism.sources.json_lines import value_at
from extremism.sources.table import Rows, Table
from extremism.text.cleaning import storable

UTTERANCES = ("utterances.jsonl", "utterances.json")
CONVERSATIONS = "conversations.json"


def with_titles(utterances: Table, conversations: Iterator[bytes]) -> Table:
    """Add a `title` column, filled for the utterance that opens each conversation."""

    def read(names: list[str]) -> Iterator[Rows]:
        # A large forum has millions of titles. SQLite's unnamed database keeps them on disk until closed.
        with closing(sqlite3.connect("")) as titles:
            titles.execute("CREATE TABLE titles (id PRIMARY KEY, title) WITHOUT ROWID")
            titles.executemany("REPLACE INTO titles VALUES (?, ?)", _titles(Cursor(conversations)))
            lookup = "SELECT max(title) FROM titles WHERE id = ?"
            for rows in utterances.read(list(dict.fromkeys([*names, "id"]))):
                rows.columns["title"] = [
                    titles.execute(lookup, [storable(str(id))]).fetchone()[0] for id in rows.columns["id"]
                ]
                yield rows

    return replace(
        utterances, format="ConvoKit", sample=utterances.sample | {"title": []}, read=read, read_where=None
    )


def _titles(cursor: Cursor) -> Iterator[tuple[str, str]]:
    if cursor.peek() != "{":
        return
    for id in cursor.members():
        conversation = cursor.value()
        title = value_at(conversation, "meta.title") or value_at(conversation, "title")
        if isinstance(title, str):
            yield storable(id), storable(title)
