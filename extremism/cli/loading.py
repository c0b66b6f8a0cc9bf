"""ingest and forums import."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study, together

if TYPE_CHECKING:
    import pandas as pd


def _mapping(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write the field, then the column, as in text=body.")
    return {field.strip().lower(): column for field, column in (pair.split("=", 1) for pair in pairs)}


# The keywords of `Study.ingest`.
ingest_options = together(
    click.option("--corpus", metavar="NAME", help="The corpus. Default: the corpus column, else default."),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=COLUMN",
        multiple=True,
        callback=_mapping,
        help="The column that holds id, author, forum, created_at, text, title or corpus. Repeatable.",
    ),
    click.option("--forum", metavar="NAME", help="The forum of posts that have none."),
    click.option("--keep", metavar="COLUMN", multiple=True, help="Keep a column with each post. Repeatable."),
    click.option(
        "--keep-names", is_flag=True, default=None, help="Store real names, not pseudonyms. Fixed per study."
    ),
    click.option("--keep-quotes", is_flag=True, default=None, help="Keep quoted lines. Fixed per study."),
    click.option("--only-forum", metavar="NAME", multiple=True, help="Load only this forum. Repeatable."),
    click.option(
        "--only-authors", metavar="FILE", help="Load only the authors in this file, one on each line."
    ),
    click.option("--since", metavar="DATE", help="Load only posts from this UTC date on."),
    click.option("--until", metavar="DATE", help="Load only posts before this UTC date."),
    click.option(
        "--min-words", type=click.IntRange(min=0), help="Score posts of this many words. Default: 10."
    ),
    click.option(
        "--language", metavar="CODES", help="Score these languages, as in en,de, or any. Default: en."
    ),
    click.option("--sample", type=float, metavar="SHARE", help="Load a random share, such as 0.1."),
    click.option("--sample-by", type=click.Choice(["post", "author"]), help="What to draw. Default: post."),
    click.option("--seed", default=0, show_default=True, help="Seeds the random draws."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2020."),
    click.option("--timezone", metavar="ZONE", help="The zone of times that state none. Default: UTC."),
    click.option("--encoding", metavar="NAME", help="For text that is neither Unicode nor Windows-1252."),
    click.option("--replace", is_flag=True, help="Let these posts replace stored ones with the same ids."),
    click.option(
        "--dry-run", is_flag=True, help="Show the columns, a few rows and the counts. Store nothing."
    ),
)


@main.command()
@click.argument("files", nargs=-1, required=True)
@ingest_options
@prints_table
def ingest(files: tuple[str, ...], **options: Any) -> pd.DataFrame:
    """Load posts from files, folders, globs or - (standard input).

    Reads CSV, TSV, Excel, Parquet, JSON and JSON Lines, Reddit dumps and listings, ConvoKit corpora and
    Telegram exports, compressed or not. Loading a file again adds only what is missing.

    \b
      extremism ingest posts.csv --dry-run
      extremism ingest survey.xlsx --column text=answer --keep label
      extremism ingest RC_2019-10.zst --only-forum Anarchism --corpus left
    """
    return study().ingest(*files, **options)


@main.group()
def forums() -> None:
    """Attributes of forums."""


@forums.command("import")
@click.argument("file")
@prints_table
def forums_import(file: str) -> pd.DataFrame:
    """Attach attributes, such as banned, to forums.

    The file has a forum column, and one column for each attribute. The forum_attributes view shows them.

    \b
      extremism forums import forums.csv
    """
    return study().forums_import(file)
