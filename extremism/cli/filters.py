"""The options that choose posts."""

from collections.abc import Callable
from typing import Any

import click


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add corpus, forum, author, since and until, as `store.filters.Filters.of` takes them."""
    for option in (
        click.option("--until", metavar="DATE", help="Only posts before this date or time (UTC)."),
        click.option("--since", metavar="DATE", help="Only posts from this date or time on (UTC)."),
        click.option("--author", multiple=True, help="Only this author, by name or pseudonym. Repeatable."),
        click.option("--forum", multiple=True, help="Only this forum, in any case. Repeatable."),
        click.option("--corpus", multiple=True, help="Only this corpus. Repeatable."),
    ):
        command = option(command)
    return command
