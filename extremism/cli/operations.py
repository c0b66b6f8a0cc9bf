"""erase, and the db and studies commands."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from extremism import tables
from extremism.cli.base import main, prints_table, study
from extremism.errors import ExtremismError

if TYPE_CHECKING:
    import pandas as pd

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask. Required without a terminal.")


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise ExtremismError("This cannot be undone, and there is no terminal to ask on. Add --yes.")
    click.confirm(question, abort=True, err=True)


@main.group()
def db() -> None:
    """Reach, stop and back up the database."""


@db.command()
@click.option("--show-password", is_flag=True, help="Keep the password of --db in the address.")
def url(show_password: bool) -> None:
    """Print the study's address.

    \b
      psql "$(extremism db url)"
    """
    click.echo(study().db_url(show_password=show_password))


@db.command()
def stop() -> None:
    """Stop the embedded server. The next command starts it again.

    \b
      extremism db stop
    """
    click.echo("Stopped." if study().db_stop() else "The server was not running.", err=True)


@db.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
@prints_table
def backup(file: str, replace: bool) -> pd.DataFrame:
    """Write the whole study to one file.

    The file holds the posts' text and the pseudonym key. Only you can read it; keep it that way.

    \b
      extremism db backup pilot.zip --study pilot
    """
    return study().db_backup(file, replace=replace)


@db.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Overwrite the study if it exists.")
@prints_table
def restore(file: str, replace: bool) -> pd.DataFrame:
    """Make a study from a backup, in the embedded server or in your own.

    \b
      extremism db restore pilot.zip --study pilot2
      extremism db restore pilot.zip --db postgresql://me@db.example.org/pilot
    """
    return study().db_restore(file, replace=replace)


@main.command()
@click.option("--author", multiple=True, metavar="NAME", help="A name or a pseudonym.")
@click.option("--post", multiple=True, type=int, metavar="POST_ID", help="A post's post_id.")
@click.option("--forum", multiple=True, metavar="NAME", help="A forum, in every corpus.")
@click.option("--corpus", multiple=True, metavar="NAME", help="A corpus.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@yes_option
@prints_table
def erase(dry_run: bool, yes: bool, **named: Any) -> pd.DataFrame:
    """Remove authors, posts, forums or corpora for good, with their vectors, scores and predictions.

    Erased authors and posts stay out of later loads. Each run rewrites the study's tables, so repeat an option to
    erase several at once. Earlier backups, exports and reports, and the source files, are out of its reach.

    \b
      extremism erase --author some_name --dry-run
      extremism erase --post 17 --post 204 --yes
    """
    if not (dry_run or yes):
        click.echo(tables.FORMATS["table"](study().erase(dry_run=True, **named)), nl=False, err=True)
        _confirm("Erase these for good?")
    return study().erase(dry_run=dry_run, **named)


@main.group()
def studies() -> None:
    """List and delete the studies in the embedded server."""


@studies.command("list")
@prints_table
def list_studies() -> pd.DataFrame:
    """List the studies, with their posts and size.

    \b
      extremism studies list
    """
    return study().studies_list()


@studies.command()
@click.argument("name")
@yes_option
def delete(name: str, yes: bool) -> None:
    """Delete a study for good.

    \b
      extremism studies delete pilot
    """
    if not yes:
        _confirm(f"Delete the study {name!r} for good?")
    study().studies_delete(name)
    click.echo("Deleted.", err=True)
