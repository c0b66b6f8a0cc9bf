"""embed, refresh, status and sql."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study, together
from extremism.encoders import PRECISIONS

if TYPE_CHECKING:
    import pandas as pd


embed_options = together(
    click.option(
        "--precision",
        type=click.Choice(PRECISIONS),
        help="auto (int8 on a CPU, half precision on a GPU) or the float32 reference. Fixed per study.",
    ),
    click.option("--budget", metavar="TIME", help="Stop embedding after about this long: 90s, 10m, 2h."),
    click.option("--per-forum", type=click.IntRange(min=1), help="Embed only this many posts of each forum."),
    click.option("--scheduler", metavar="ADDRESS", help="Encode on this Dask cluster. Posts are sent to it."),
)


@main.command()
@embed_options
@click.option("--seed", default=0, show_default=True, help="Seeds the order in which new posts are embedded.")
@prints_table
def embed(**options: Any) -> pd.DataFrame:
    """Embed and score the posts that are new.

    Work is saved as it goes, so it is safe to stop. Posts are taken in a random order, stratified by forum:
    after `refresh`, a partly embedded study gives estimates with intervals.

    \b
      extremism embed
      extremism embed --budget 10m
    """
    tally = study().embed(**options)
    if tally["posts"].item():
        click.echo("Run `extremism refresh` to bring the aggregate views up to date.", err=True)
    return tally


@main.command()
@click.option("--force", is_flag=True, help="Refresh even if nothing has changed.")
@prints_table
def refresh(force: bool) -> pd.DataFrame:
    """Update the aggregate views."""
    return study().refresh(force=force)


@main.command()
@prints_table
def status() -> pd.DataFrame:
    """Show counts, exclusions, staleness and settings."""
    return study().status()


@main.command()
@click.argument("query")
@prints_table
def sql(query: str) -> pd.DataFrame:
    """Run SQL in the study. With - as the query, read it from standard input.

    \b
      extremism sql "SELECT * FROM corpus_scores" --format csv
    """
    return study().sql(sys.stdin.read() if query == "-" else query)
