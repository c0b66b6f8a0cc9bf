"""The codes that people gave to a blind sample, read back from any format that posts can come in."""

import os

from extremism.errors import ExtremismError
from extremism.sources.finding import Opener, expand, naming
from extremism.sources.values import as_texts


def _plain(heading: str) -> str:
    return "_".join(heading.casefold().split())


def read_codes(path: str | os.PathLike[str], column: str) -> dict[str, str]:
    """Each coded post's value in the column, by post id."""
    wanted = ("post_id", _plain(column))
    codes: dict[str, str] = {}
    for file in expand(path):
        for table in Opener(lambda name: _plain(name) in wanted).tables(file):
            spelled = {_plain(name): name for name in table.sample}
            if not set(wanted) <= set(spelled):
                continue
            names = [spelled[name] for name in wanted]
            with naming(str(file)):
                for rows in table.read(names):
                    for line, reason in rows.rejected:
                        raise ExtremismError(f"{file}, line {line}: {reason}. Correct that row.")
                    for line, *cells in zip(
                        rows.lines, *(as_texts(rows.columns[n])[0] for n in names), strict=True
                    ):
                        post, code = ((cell or "").strip() for cell in cells)
                        post = post.removesuffix(".0")
                        if code and not post.isdigit():
                            raise ExtremismError(f"{file}, line {line}: the post_id is not a whole number.")
                        if code and codes.setdefault(post, code) != code:
                            raise ExtremismError(
                                f"{file}, line {line}: post {post} has two different codes. Keep one."
                            )
    if not codes:
        raise ExtremismError(
            f"{path}: no row has both a post_id and a value under {column!r}. "
            "Fill in that column, or name another with --label."
        )
    return codes
