"""The db commands."""

import click

from extremism.cli.base import main, study


@main.group()
def db() -> None:
    """Reach, stop and back up the database."""


@db.command()
def url() -> None:
    """Print the study's address.

    \b
      psql "$(extremism db url)"
    """
    click.echo(study().db_url())


@db.command()
def stop() -> None:
    """Stop the embedded server. The next command starts it again."""
    click.echo("Stopped." if study().db_stop() else "The server was not running.", err=True)
