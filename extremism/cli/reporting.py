"""report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study

if TYPE_CHECKING:
    import pandas as pd


@main.command()
@click.option(
    "-o", "--output", metavar="FILE.html", default="report.html", show_default=True, help="The page to write."
)
@click.option(
    "--figures", metavar="DIR", help="Also write each figure here as SVG, PDF and PNG, with its data as CSV."
)
@click.option(
    "--manifest", metavar="FILE.json", help="Also write the manifest: inputs, settings and versions."
)
@click.option(
    "--examples", is_flag=True, help="Add each factor's top posts, verbatim, behind a content warning."
)
@prints_table
def report(**options: Any) -> pd.DataFrame:
    """Write one self-contained page of figures, tables and methods.

    By default it is safe to share: it holds no post text, no author, and no cell of fewer than five authors.
    It shows the stored results of compare, forecast, trajectory and validate, so run those first.

    \b
      extremism report -o report.html
      extremism report -o report.html --figures figures
    """
    return study().report(**options)
