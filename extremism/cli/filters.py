"""The options that choose posts."""

import click

from extremism.cli.base import together

# Corpus, forum, author, since and until, as `store.filters.Filters.of` takes them.
filter_options = together(
    click.option("--corpus", multiple=True, help="Only this corpus. Repeatable."),
    click.option("--forum", multiple=True, help="Only this forum, in any case. Repeatable."),
    click.option("--author", multiple=True, help="Only this author, by name or pseudonym. Repeatable."),
    click.option("--since", metavar="DATE", help="Only posts from this date or time on (UTC)."),
    click.option("--until", metavar="DATE", help="Only posts before this date or time (UTC)."),
)
