"""The main job: from files to profiles."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from extremism import data, encoders
from extremism.errors import ExtremismError
from extremism.store.queries import query
from extremism.study.loading import Loading
from extremism.study.models import Models
from extremism.study.scoring import Scoring, seconds_in, settled_precision

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Running(Scoring, Loading, Models):
    def run(
        self,
        *sources: Any,
        precision: str | None = None,
        budget: str | float | None = None,
        per_forum: int | None = None,
        scheduler: str | None = None,
        seed: int = 0,
        **options: Any,
    ) -> pd.DataFrame:
        """Ingest, embed and refresh, then return the profiles. Takes the options of `ingest` and `embed`."""
        if options.get("dry_run"):
            return self.ingest(*sources, seed=seed, **options)
        # What would stop the embedding is found out before anything is loaded.
        seconds_in(budget)
        with self._connect() as conn:
            settled_precision(conn, precision)
            if (spec := self._spec(conn)) != encoders.DEFAULT:
                encoders.item_vectors(spec, [item.text for item in data.items()])
        self.ingest(*sources, seed=seed, **options)
        self.embed(precision=precision, budget=budget, per_forum=per_forum, seed=seed, scheduler=scheduler)
        if self.sql("SELECT 1 FROM extremism_data.models WHERE active").empty:
            log.info(
                "The built-in model belongs to %s, so one is fitted on this study.", encoders.DEFAULT.name
            )
            try:
                self.fit(activate=True)
            except ExtremismError as error:
                log.warning(
                    "There are item scores but no factor scores, since no model could be fitted. %s", error
                )
        self.refresh()
        log.info("Mean scores: resemblance to each factor's items, in SDs of the model's reference sample.")
        return self.profiles()

    def profiles(self) -> pd.DataFrame:
        """Counts and mean factor scores of each corpus and of the 20 largest forums, with a column per factor."""
        import pandas as pd

        with self._connect() as conn:
            self._freshen(conn)
        table = self.sql(query("profiles"))
        factors = self.sql("SELECT factor FROM extremism_derived.active_factors ORDER BY position")[
            "factor"
        ].tolist()
        means = pd.DataFrame([row or [] for row in table.pop("mean")]).reindex(columns=range(len(factors)))
        return pd.concat([table, means.set_axis(factors, axis="columns")], axis="columns")
