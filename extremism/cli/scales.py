"""The items commands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study

if TYPE_CHECKING:
    import pandas as pd


@main.group()
def items() -> None:
    """List, add and reword questionnaire items."""


@items.command("list")
@click.option("--scale", metavar="NAME", help="Only this scale.")
@click.option("--history", is_flag=True, help="Show replaced wordings too, and which the active model uses.")
@prints_table
def list_(**options: Any) -> pd.DataFrame:
    """List the items.

    \b
      extremism items list --scale "Extremism Scale"
    """
    return study().items_list(**options)


@items.command("import")
@click.argument("file")
@click.option(
    "--scale", metavar="NAME", help="The items' scale. Default: the scale column, else the file's name."
)
@prints_table
def import_(file: str, scale: str | None) -> pd.DataFrame:
    """Add a questionnaire, and score the study on it without embedding a post again.

    FILE is CSV or xlsx, with the columns item_id, scale, text and reverse_keyed. A known item_id replaces
    that item's wording. Factor models keep the wording that they were fitted on.

    \b
      extremism items import grievance.csv
    """
    return study().items_import(file, scale=scale)


@items.command()
@click.argument("values", nargs=-1, required=True, metavar="PLACEHOLDER=VALUE...")
@prints_table
def fill(values: tuple[str, ...]) -> pd.DataFrame:
    """Fill in placeholders such as (country).

    \b
      extremism items fill country=Germany nationality=German
    """
    return study().items_fill(**{name: value for name, _, value in (pair.partition("=") for pair in values)})


@items.command()
@click.argument("names", nargs=-1, required=True, metavar="ITEM_ID|SCALE...")
@prints_table
def remove(names: tuple[str, ...]) -> pd.DataFrame:
    """Take items or whole scales out of the views. Factor models keep their own.

    \b
      extremism items remove grievance
    """
    return study().items_remove(*names)
