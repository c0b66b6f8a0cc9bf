"""What all commands share: the options that choose a study, messages, and printing a table."""

from __future__ import annotations

import functools
import gc
import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from extremism import __version__, tables
from extremism.errors import ExtremismError

if TYPE_CHECKING:
    import pandas as pd

    from extremism.study import Study

STUDY_OPTIONS = {
    "study": (
        "NAME",
        "The study, a database in the embedded server. Default: EXTREMISM_STUDY, else default.",
    ),
    "db": ("URL", "Use this Postgres database instead. Default: EXTREMISM_DB."),
    "encoder": (
        "NAME",
        "A sentence-transformers model or folder. Default: EXTREMISM_ENCODER, else the study's own.",
    ),
}


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[f"extremism.{option.name}"] = value


class Command(click.Command):
    """Takes the study's options, so that they work before or after the command's name."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [
            click.Option(
                [f"--{name}"],
                metavar=metavar,
                help=text,
                expose_value=False,
                callback=_remember,
                hidden=self.name != "extremism",
            )
            for name, (metavar, text) in STUDY_OPTIONS.items()
        ]


class Group(click.Group, Command):
    command_class = Command
    group_class = type

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except (ExtremismError, OSError) as error:
            raise click.ClickException(tables.printable(str(error), keep="\n")) from error


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(tables.printable(record.getMessage(), keep="\n"), err=True)


@click.group(
    "extremism", cls=Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__)
def main() -> None:
    """Score forum posts against published extremism questionnaires, in Postgres.

    Scores measure how much a text resembles the items, not whether its author agrees with them.

    \b
      extremism run posts.csv
      extremism sql "SELECT * FROM forum_scores"
    """
    # Imports and rows make many objects and few cycles, so collecting often is waste.
    gc.set_threshold(100_000)
    log = logging.getLogger("extremism")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)


def study() -> Study:
    """The study that the command line names."""
    from extremism.study import Study

    name, db, encoder = (
        click.get_current_context().meta.get(f"extremism.{option}") for option in STUDY_OPTIONS
    )
    return Study(name, db=db, encoder=encoder)


def together(*options: Callable[..., Any]) -> Callable[..., Any]:
    """Several click options as one decorator, in the order that --help lists them."""
    return lambda command: functools.reduce(lambda done, option: option(done), reversed(options), command)


def prints_table(command: Callable[..., pd.DataFrame]) -> Callable[..., None]:
    """Add --format to a command, and print the DataFrame that it returns."""

    @click.option(
        "--format", "style", type=click.Choice(list(tables.FORMATS)), default="table", help="How to print."
    )
    @functools.wraps(command)
    def printing(style: str, **options: Any) -> None:
        table = command(**options)
        if style == "json" or len(table.columns):
            text = tables.FORMATS[style](table)
            # color=True keeps click from cutting escape sequences out of piped data.
            click.echo(
                tables.printable(text, keep="\n") if sys.stdout.isatty() else text, nl=False, color=True
            )

    return printing
