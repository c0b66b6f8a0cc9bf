"""export, db serve and db unserve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study
from extremism.cli.operations import db

if TYPE_CHECKING:
    import pandas as pd


@main.command()
@click.argument("view")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .csv, .parquet or .xlsx.")
@click.option("--source-ids", is_flag=True, help="Keep the source_id column, which leads back to the author.")
@prints_table
def export(**options: Any) -> pd.DataFrame:
    """Write a view to a file that only you can read.

    In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.

    \b
      extremism export forum_month_scores_wide -o months.xlsx
    """
    return study().export(**options)


@db.command()
@click.option("--port", type=int, help="Default: the port that is open already, else 54311.")
@click.option("--show-passwords", is_flag=True, help="Print the passwords too.")
@click.option("--new-passwords", is_flag=True, help="Replace the passwords, and end the roles' sessions.")
@prints_table
def serve(**options: Any) -> pd.DataFrame:
    """Open a port on this machine alone, with two read-only roles for BI tools.

    analyst reads every view. viewer reads only forum and corpus scores of five or more authors.
    The port stays open until `db stop`.

    \b
      extremism db serve --show-passwords
    """
    return study().db_serve(**options)


@db.command()
def unserve() -> None:
    """Remove this study's read-only roles, and end their sessions.

    \b
      extremism db unserve
    """
    names = study().db_unserve()
    click.echo(f"Removed {' and '.join(names)}." if names else "The study was not served.", err=True)
