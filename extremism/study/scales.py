"""Users' own questionnaires."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from extremism.data import Item
from extremism.errors import ExtremismError
from extremism.store import aggregates, encoding, items
from extremism.store.connection import lock
from extremism.store.queries import frame, value
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

# A post's item scores must fit in one page of the database.
MOST_WORDINGS = 2000


class Scales(Base):
    def items_list(self, *, scale: str | None = None, history: bool = False) -> pd.DataFrame:
        """The items in their current wording or, with `history`, every wording that each has had."""
        with self._connect() as conn:
            table = frame(conn, f"SELECT * FROM {'item_wordings' if history else 'items'}")
        if scale is None:
            return table
        chosen = table[table["scale"].str.casefold() == scale.casefold()]
        if chosen.empty:
            raise ExtremismError(
                f"There is no scale {scale!r}. The scales are {', '.join(table['scale'].unique())}."
            )
        return chosen.reset_index(drop=True)

    def items_import(self, file: Any, *, scale: str | None = None) -> pd.DataFrame:
        """Add items from a CSV or xlsx file or a DataFrame, and score every embedded post on them.

        An item with a known id replaces that wording, but not in any factor model. `scale` names their scale.
        """
        from extremism.sources import questionnaires

        return self._reword(lambda known: questionnaires.read(file, known, scale))

    def items_fill(self, /, **placeholders: str) -> pd.DataFrame:
        """Fill in placeholders, as in `country="Germany"`, and score every embedded post on the result."""
        from extremism.sources import questionnaires

        return self._reword(lambda known: questionnaires.filled(list(known.values()), placeholders))

    def items_remove(self, *names: str) -> pd.DataFrame:
        """Take items or whole scales out of the views, and list them. Factor models keep their own."""
        with self._connect() as conn, conn.transaction():
            lock(conn, "vectors")
            for name in names:
                known = "SELECT FROM items WHERE %s IN (item_id, scale)"
                if not conn.execute(known, [name]).rowcount:
                    raise ExtremismError(f"There is no item or scale {name!r}. See `extremism items list`.")
            return frame(
                conn,
                "UPDATE extremism_data.items SET current = false WHERE current AND ARRAY[item_id, scale] && %s::text[]"
                " RETURNING item_id, scale, text",
                [list(names)],
            )

    def _reword(self, choose: Callable[[dict[str, Item]], list[Item]]) -> pd.DataFrame:
        """Make wordings current. Readers see them only once every post has its scores."""
        with self._connect() as conn:
            with conn.transaction():
                lock(conn, "vectors")
                chosen = choose({row[0]: Item(*row) for row in conn.execute("SELECT * FROM items")})
                positions = items.add(conn, chosen)
                if max(positions, default=0) > MOST_WORDINGS:
                    raise ExtremismError(
                        f"A study holds up to {MOST_WORDINGS:,} wordings, replaced ones included. Use a new study."
                    )
                if encoding.is_fixed(conn):
                    self._prepare(conn)
                    aggregates.refresh(conn)
            conn.execute("VACUUM extremism_data.post_vectors")
            ids = [item.item_id for item in chosen]
            frozen = "SELECT count(*) FROM item_wordings WHERE item_id = ANY(%s) AND in_active_model AND NOT current"
            if count := value(conn, frozen, [ids]):
                log.info(
                    "The active model keeps its own wording of %d of these items, so factor scores are unchanged. "
                    "To use the new wording in factors, run `extremism fit --activate`.",
                    count,
                )
            return frame(conn, "SELECT * FROM items WHERE item_id = ANY(%s)", [ids])
