"""Load posts and forum attributes."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from extremism.store.queries import frame
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Loading(Base):
    def ingest(self, *sources: Any, **options: Any) -> pd.DataFrame:
        """Load posts from files, folders, globs, DataFrames or "-", and count each file's rows.

        The result has `file, read, stored, excluded`, then a column for each reason of exclusion that occurred.
        The options are the command's: `corpus`, `columns` (such as {"text": "body"}), `forum`, `keep`,
        `keep_names`, `keep_quotes`, `only_forum`, `only_authors` (a file, or a list of names), `since`, `until`,
        `min_words`, `language`, `sample`, `sample_by`, `seed`, `date_order`, `timezone`, `encoding` and `replace`.
        With `dry_run`, nothing is stored, and the result shows the columns, a few rows and the counts.
        """
        import pandas as pd

        from extremism.sources.inputs import Inputs
        from extremism.store.ingesting import Ingest
        from extremism.store.load_options import Options

        chosen = Options.of(options)
        reader, filter = chosen.reader(), chosen.filter()
        with Inputs(sources, chosen.chooser(), chosen.encoding) as inputs, self._connect() as conn:
            ingest = Ingest(conn, chosen, reader, filter)
            if chosen.dry_run:
                return pd.DataFrame(ingest.preview(inputs), columns=["file", "part", "name", "value"])
            counts = pd.DataFrame(ingest.load(inputs))
        return counts.set_index("file").fillna(0).astype(int).reset_index()

    def forums_import(self, source: Any) -> pd.DataFrame:
        """Attach attributes to forums, from a file or DataFrame with a `forum` column, and count them."""
        from extremism.sources.forums import read_attributes
        from extremism.store.forums import set_attributes

        cells = read_attributes(source)
        with self._connect() as conn:
            if unknown := set_attributes(conn, cells):
                log.warning(
                    "Forums with no posts so far: %d, such as %s.", len(unknown), ", ".join(unknown[:5])
                )
            return frame(
                conn, "SELECT name, count(*) AS forums FROM forum_attributes GROUP BY name ORDER BY name"
            )
