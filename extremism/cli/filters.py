"""The options that choose posts."""

import click

from extremism.cli.base import together


def _given(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...] | None:
    return names or None


# Corpus, forum, author, since and until, as `store.filters.Filters.of` takes them.
filter_options = together(
    click.option("--corpus", multiple=True, callback=_given, help="Only this corpus. Repeatable."),
    click.option("--forum", multiple=True, callback=_given, help="Only this forum, in any case. Repeatable."),
    click.option(
        "--author", multiple=True, callback=_given, help="Only this author, by name or pseudonym. Repeatable."
    ),
    click.option("--since", metavar="DATE", help="Only posts from this date or time on (UTC)."),
    click.option("--until", metavar="DATE", help="Only posts before this date or time (UTC)."),
)
