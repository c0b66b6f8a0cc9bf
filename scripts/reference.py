"""Write docs/commands.md from the commands' own help: python -m scripts.reference"""

from collections.abc import Iterator
from pathlib import Path

import click

from extremism.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
HEAD = """\
# Commands

Generated from `--help` by `make docs`. `--study`, `--db` and `--encoder` work before or after any command's name.
Results go to standard output, and progress and messages to standard error. A mistake gets one message and a non-zero
exit. [`Study`](python.md) has a method for each command.
"""


def contexts(context: click.Context) -> Iterator[click.Context]:
    """The main command, and every command under it that does something itself."""
    command = context.command
    if not (isinstance(command, click.Group) and context.parent):
        yield context
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from contexts(click.Context(child, context, name))


def page() -> str:
    root = click.Context(main, info_name="extremism", terminal_width=110, max_content_width=110)
    return HEAD + "".join(f"\n## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in contexts(root))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
