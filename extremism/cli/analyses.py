"""compare, forecast, trajectory and results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from extremism.cli.base import main, prints_table, study, together
from extremism.cli.filters import filter_options

if TYPE_CHECKING:
    import pandas as pd

protocol_option = click.option(
    "--protocol",
    type=click.Choice(["sound", "paper"]),
    default="sound",
    show_default=True,
    help="paper reproduces the original paper's procedure, whose statistics are less safe.",
)


cohort_options = together(
    click.option("--target", metavar="FORUM...", multiple=True, required=True, help="The forums joined."),
    # An option takes one value, so further targets arrive as arguments.
    click.argument("more_targets", metavar="--target FORUM...", nargs=-1),
    protocol_option,
    click.option("--exclude-forum", metavar="FORUM", multiple=True, help="Ignore its posts. Repeatable."),
    click.option("--min-posts", default=1, show_default=True, help="Scorable posts needed as history."),
    click.option("--controls", default=3, show_default=True, help="The most controls per joiner."),
    click.option("--match-months", default=0, help="Let a control's date be this many months off."),
    click.option("--max-cases", type=int, help="Use a seeded sample of this many joiners."),
    click.option("--seed", default=0, show_default=True, help="Seeds matching, folds and resampling."),
    click.option("--embed", is_flag=True, help="First embed the posts that this analysis needs."),
)


@main.command()
@click.option("--by", metavar="FIELD", required=True, help="corpus, forum, or an imported forum attribute.")
@click.argument("a")
@click.argument("b")
@protocol_option
@click.option(
    "--unit",
    type=click.Choice(["author", "forum"]),
    help="What is taken as independent. Default: the forum for groups of forums, else the author.",
)
@filter_options
@prints_table
def compare(**options: Any) -> pd.DataFrame:
    """Compare two groups of posts on every factor: A minus B, each author counting once.

    \b
      extremism compare --by forum Anarchism Conservative
      extremism compare --by banned true false
    """
    return study().compare(**options)


@main.command()
@cohort_options
@click.option(
    "--months", default=12, show_default=True, help="The earliest horizon, in months before joining."
)
@click.option(
    "--features",
    type=click.Choice(["factors", "activity", "forums", "items", "embedding"]),
    multiple=True,
    help="Add items or embedding; the other three always run. Repeatable.",
)
@click.option(
    "--holdout-from", metavar="DATE", help="Test on those who joined from this date, train on the rest."
)
@click.option(
    "--permutations", default=0, help="Refit this many times with shuffled outcomes, for a p-value."
)
@click.option("--base-rate", default=0.001, show_default=True, help="The share who join, for the precision.")
@click.option("--keep-predictions", is_flag=True, help="Store out-of-fold predictions by pseudonym.")
@click.option(
    "--show",
    type=click.Choice(["auc", "precision", "calibration", "coefficients", "predictions"]),
    help="The table to print. Default: auc.",
)
@prints_table
def forecast(target: tuple[str, ...], more_targets: tuple[str, ...], **options: Any) -> pd.DataFrame:
    """Test how well earlier posts predict who will join a forum.

    Joiners are matched with authors who entered another forum in the same month. The factors' AUC stands
    beside two baselines that use no language. This evaluates a forecast; it does not assess any person.

    \b
      extremism forecast --target GradSchool --embed
      extremism forecast --target incels braincels --show precision --base-rate 0.001
    """
    return study().forecast(target + more_targets, **options)


@main.command()
@cohort_options
@click.option("--months", default=12, show_default=True, help="How far to look on each side of joining.")
@click.option("--min-history", default=0, help="Months of history that joiners and controls must have.")
@click.option("--span", default=0.5, show_default=True, help="The share of points in each LOESS fit.")
@click.option("--without-target", is_flag=True, help="Leave out posts in the forum that was joined.")
@click.option("--author", help="Give this author's timeline, with the top chunks of each phase.")
@click.option("--factor", help="With --author, rank chunks on this factor. Default: the mean of all.")
@click.option("--show", type=click.Choice(["curves", "change"]), help="The table to print. Default: curves.")
@prints_table
def trajectory(target: tuple[str, ...], more_targets: tuple[str, ...], **options: Any) -> pd.DataFrame:
    """Trace scores before and after joining a forum, beside matched controls.

    \b
      extremism trajectory --target GradSchool --without-target --show change
      extremism trajectory --target GradSchool --author a_0123456789abcdef
    """
    return study().trajectory(target + more_targets, **options)


@main.command()
@click.argument("analysis_id", type=int, required=False)
@click.option("--show", metavar="TABLE", help="Another of the analysis's tables, as its command names them.")
@click.option("--delete", is_flag=True, help="Delete the analysis and its tables.")
@prints_table
def results(**options: Any) -> pd.DataFrame:
    """List the stored analyses, or print one again.

    \b
      extremism results
      extremism results 3 --show coefficients
    """
    return study().results(**options)
