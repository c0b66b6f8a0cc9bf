"""fit, models and validate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, get_args

import click

from extremism.cli.base import main, prints_table, study
from extremism.cli.filters import filter_options
from extremism.model import Method, Rotation, Scoring

if TYPE_CHECKING:
    import pandas as pd

ACTIVATE = click.option("--activate", is_flag=True, help="Switch the views to this model.")


def _one_of(name: str, kind: Any, text: str) -> Any:
    """An option whose default is its first choice."""
    choices = get_args(kind)
    choice = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=choice, default=choices[0], show_default=True, help=text)


@main.command()
@click.option("--name", help="The model's name. Default: fit-1, fit-2 and so on.")
@click.option("--factors", type=click.IntRange(min=1), help="How many. Default: Horn's analysis chooses.")
@ACTIVATE
@_one_of("--method", Method, "Minimum residual, maximum likelihood or principal axis.")
@_one_of("--rotation", Rotation, "target rotates toward Table 4, or toward --target.")
@click.option("--target", metavar="MODEL", help="With --rotation target: the model to rotate toward.")
@_one_of("--scores", Scoring, "ten Berge's scores correlate exactly as the factors do.")
@click.option("--balance", is_flag=True, help="Give every corpus the same total weight.")
@click.option("--scale", multiple=True, help="Fit this scale's items. Repeatable. Default: all items.")
@click.option("--item", multiple=True, metavar="ID", help="Fit this item. Repeatable.")
@click.option("--exclude-item", multiple=True, metavar="ID", help="Leave this item out. Repeatable.")
@filter_options
@click.option("--seed", default=0, show_default=True, help="Seeds Horn's analysis and the splits by author.")
@prints_table
def fit(**options: Any) -> pd.DataFrame:
    """Factor-analyse the item scores, and keep the result as a model.

    A factor takes a name from the paper only if it matches that factor better than shuffled items do.
    Diagnostics are in the views models, model_items, model_eigenvalues, model_scales and model_correlations.

    \b
      extremism fit --name mine --activate
      extremism fit --factors 3 --method ml --rotation oblimin --scale "Dirty Dozen"
    """
    return study().fit(**options)


@main.group()
def models() -> None:
    """List, switch, move and compare factor models.

    \b
      extremism models list
    """


@models.command("list")
@prints_table
def list_models() -> pd.DataFrame:
    """List the study's models, and the other versions of the built-in one.

    \b
      extremism models list
    """
    return study().models_list()


@models.command()
@click.argument("name")
@prints_table
def use(name: str) -> pd.DataFrame:
    """Switch every view to a model.

    \b
      extremism models use eleven
    """
    return study().models_use(name)


@models.command()
@click.argument("name", required=False)
@click.option("-o", "--output", metavar="FILE", help="Default: standard output.")
def export(name: str | None, output: str | None) -> None:
    """Write a model, by default the active one, as JSON. It holds no post and no author.

    \b
      extremism models export mine -o mine.json
    """
    text = study().models_export(name, None if output == "-" else output)
    if output in (None, "-"):
        click.echo(text.encode(), nl=False)


@models.command("import")
@click.argument("file")
@click.option("--name", help="Store it under this name instead of its own.")
@ACTIVATE
@prints_table
def import_model(**options: Any) -> pd.DataFrame:
    """Add an exported model. The study must use the model's encoder.

    \b
      extremism models import mine.json --activate
    """
    return study().models_import(**options)


@models.command()
@click.argument("first")
@click.argument("second", required=False)
@click.option("--every-pair", is_flag=True, help="Show every pair of factors, not only the best matches.")
@prints_table
def compare(**options: Any) -> pd.DataFrame:
    """Pair two models' factors by Tucker's congruence. With one model, pair it with Table 4.

    \b
      extremism models compare mine eleven
    """
    return study().models_compare(**options)


@models.command()
@click.argument("factor")
@click.argument("name")
@click.option("--model", help="Default: the active model.")
@prints_table
def rename(**options: Any) -> pd.DataFrame:
    """Rename a factor. No score changes.

    \b
      extremism models rename "Factor 7" "Openness" --model mine
    """
    return study().models_rename(**options)


@models.command()
@click.argument("name")
@prints_table
def delete(name: str) -> pd.DataFrame:
    """Remove a model that is not active.

    \b
      extremism models delete fit-1
    """
    return study().models_delete(name)


@main.command()
@click.option("--label", metavar="COLUMN", help="A column kept with `ingest --keep`, or a column of --codes.")
@click.option("--positive", metavar="VALUE", help="The value to detect, if the label is made of words.")
@click.option("--sample", type=int, metavar="N", help="Instead, draw a blind sample of N posts to code.")
@click.option("--factor", help="With --sample: stratify by this factor. Default: the mean of all.")
@click.option("-o", "--output", metavar="FILE.csv", help="With --sample: write it here.")
@click.option("--codes", metavar="FILE", help="A blind sample that people have coded.")
@filter_options
@click.option("--seed", default=0, show_default=True, help="Seeds the folds, the resamples and the sample.")
@prints_table
def validate(sample: int | None, factor: str | None, output: str | None, **options: Any) -> pd.DataFrame:
    """Check the active model against a label, or against statements that deny.

    With --label: each factor's AUC or correlation, with intervals clustered by author, beside all factors
    together and post length. Without: how model-written statements score that endorse, deny or quote.

    \b
      extremism validate --label hate
      extremism validate
      extremism validate --sample 200 --factor Xenophobia -o to_code.csv
      extremism validate --codes to_code.csv
    """
    if sample is None:
        if factor or output:
            raise click.UsageError("--factor and --output go with --sample.")
        return study().validate(**options)
    if [name for name in ("label", "positive", "codes") if options.pop(name) is not None]:
        raise click.UsageError("--sample does not go with --label, --positive or --codes.")
    drawn = study().validate_sample(output, size=sample, factor=factor, **options)
    return drawn.iloc[:0, :0] if output else drawn
