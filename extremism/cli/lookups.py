"""nearest, score, search, explain and vector."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study
from extremism.cli.filters import filter_options

if TYPE_CHECKING:
    import pandas as pd


def _text(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    return sys.stdin.read() if text == "-" else text


@main.command()
@click.argument("text", required=False, callback=_text)
@click.option("--post", type=int, metavar="POST_ID", help="A stored post, in place of TEXT.")
@click.option("--chunk", type=int, help="Only this chunk of the post, counted from 0.")
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="How many items.")
@filter_options
@prints_table
def nearest(**options: Any) -> pd.DataFrame:
    """List the items nearest to a text, a post, or the posts that match the filters.

    The score is the mean cosine. With - as the text, read it from standard input.

    \b
      extremism nearest "The whole system has to go."
      extremism nearest --post 42 -k 3
      extremism nearest --forum old_country
    """
    return study().nearest(**options)


@main.command()
@click.argument("text", callback=_text)
@prints_table
def score(text: str) -> pd.DataFrame:
    """Score a text on the factors, without storing it.

    A score measures resemblance to the items, so a denial can score high too.

    \b
      extremism score "The whole system has to go."
    """
    return study().score(text)


@main.command()
@click.argument("text", callback=_text)
def vector(text: str) -> None:
    """Print a text's vector, for the SQL functions.

    \b
      extremism sql "SELECT * FROM top_posts(embedding => '$(extremism vector 'rising rents')')"
    """
    click.echo(study().vector(text))


@main.command()
@click.option("--item", metavar="ITEM_ID", help="Rank by this item.")
@click.option("--scale", metavar="NAME", help="Rank by this scale.")
@click.option("--factor", metavar="NAME", help="Rank by this factor of the active model.")
@click.option("--text", callback=_text, help="Rank by similarity in meaning to this text.")
@click.option("--like", type=int, metavar="POST_ID", help="Rank by similarity to this post.")
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="How many posts.")
@click.option("--exact", is_flag=True, help="With --text or --like, compare every post, without the index.")
@filter_options
@prints_table
def search(**options: Any) -> pd.DataFrame:
    """List the top posts for an item, a scale, a factor, a text or another post.

    \b
      extremism search --factor Xenophobia --forum old_country --since 2024-03
      extremism search --text "rising rents" -k 20
    """
    return study().search(**options)


@main.command()
@click.argument("post", type=int, required=False, metavar="[POST_ID]")
@click.option("--factor", metavar="NAME", help="Only this factor.")
@click.option(
    "--by",
    type=click.Choice(["both", "chunk", "item", "post"]),
    help="Split a post's score by chunk, item or both (the default); a mean by post (the default) or item.",
)
@click.option("-k", type=click.IntRange(min=1), default=3, show_default=True, help="Rows per factor.")
@click.option("--month", metavar="YYYY-MM", help="Only posts of this month (UTC).")
@filter_options
@prints_table
def explain(**options: Any) -> pd.DataFrame:
    """Show the evidence behind the factor scores of a post, an author, a forum or a month.

    Each factor gets its k largest contributions and a row for the rest. Together they add up to its score.

    \b
      extremism explain 42 --factor Xenophobia
      extremism explain --forum old_country --month 2024-03 --factor Xenophobia -k 10
    """
    return study().explain(**options)
