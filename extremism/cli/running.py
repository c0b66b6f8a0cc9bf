"""run and profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study
from extremism.cli.loading import ingest_options
from extremism.cli.scoring import embed_options

if TYPE_CHECKING:
    import pandas as pd


@main.command()
@click.argument("files", nargs=-1, required=True)
@ingest_options
@embed_options
@prints_table
def run(files: tuple[str, ...], **options: Any) -> pd.DataFrame:
    """Load, embed and score posts, then print the profiles.

    This is `ingest`, `embed`, `refresh` and `profiles` in turn. It is safe to stop, and to run again.

    \b
      extremism run posts.csv
      extremism run RC_2019-10.zst --only-forum Anarchism --budget 10m
    """
    return study().run(*files, **options)


@main.command()
@prints_table
def profiles() -> pd.DataFrame:
    """Print the mean factor scores of each corpus and of the 20 largest forums.

    A score is resemblance to the factor's items, not agreement with them. Zero is the mean of the model's
    reference sample, and one unit is about one standard deviation there.
    """
    return study().profiles()
