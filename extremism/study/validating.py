"""Check the active model against labels, and against statements that deny."""

from __future__ import annotations

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import psycopg

from extremism import data, paths, tables
from extremism.errors import ExtremismError
from extremism.model import require_seed
from extremism.store import models
from extremism.store.filters import Filters, Options
from extremism.store.queries import frame, query
from extremism.study.base import Base

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Validating(Base):
    def validate(
        self,
        label: str | None = None,
        *,
        positive: str | float | None = None,
        codes: str | os.PathLike[str] | None = None,
        seed: int = 0,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """How well the active model's scores track a label, or without one, how they treat denial.

        `label` is a column kept at ingest, or a column of `codes`, a coded file from `validate_sample`.
        `positive` is the value to detect, where the label is neither true/false nor a number.
        Results are kept in the views `validations` and `denial_checks`.
        """
        import pandas as pd

        from extremism.sources.codes import read_codes
        from extremism.sources.finding import sha256_of
        from extremism.stats import validation as stats
        from extremism.store import validation as stored

        require_seed(seed)
        with self._connect() as conn:
            if label is None and codes is None:
                if positive is not None or any(filters.values()):
                    raise ExtremismError(
                        "--positive and the filters apply to a label. Name one with --label."
                    )
                return self._denial(conn)
            scorer, chosen = stored.Scorer.active(conn), Filters.of(conn, **filters)
            label = label or "code"
            if codes is None:
                posts = stored.labelled(conn, scorer, chosen, label := stored.kept_column(conn, label))
            else:
                posts = stored.labelled(conn, scorer, chosen, given := read_codes(codes, label))
                # Not by name, which is often a coder's, since the report shows the label.
                label = f"{label} in file {sha256_of(Path(codes).expanduser())[:8]}"
                if missing := len(given) - len(posts.labels):
                    log.warning("%d coded posts are not among the selected, scored posts.", missing)
            values = stats.code(posts.labels, None if positive is None else str(positive))
            results = stats.against_label(
                values, scorer.factors, posts.scores, posts.words, posts.authors, seed
            )
            stored.save_agreement(
                conn,
                results,
                model_id=scorer.model_id,
                label=label if positive is None else f"{label} = {positive}",
                selection=stored.describe(chosen),
                seed=seed,
            )
        return pd.DataFrame(map(asdict, results))

    def validate_sample(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        size: int = 200,
        factor: str | None = None,
        seed: int = 0,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """A blind sample for people to code: `post_id, text, code`, written to `output` as CSV if given.

        It draws equally from each fifth of the scores on `factor`, or on the mean of all factors.
        """
        from extremism.store.fitting import NO_POSTS
        from extremism.store.validation import Scorer

        require_seed(seed)
        if not 1 <= size <= 100_000:
            raise ExtremismError(f"A sample has 1 to 100,000 posts, not {size}.")
        if (path := paths.destination(output, ".csv") if output else None) and path.exists():
            raise ExtremismError(
                f"{output}: name a .csv file that does not exist yet, so that no codes are lost."
            )
        with self._connect() as conn:
            scorer = Scorer.active(conn)
            weights = scorer.weights.mean(axis=0)
            if factor is not None:
                weights = scorer.weights[models.position_of(models.load(conn, None), factor) - 1]
            params = Filters.of(conn, **filters).params() | {
                "weights": weights.tolist(),
                "size": size,
                "seed": seed,
            }
            sample = frame(conn, query("blind_sample"), params)
        if sample.empty:
            raise ExtremismError(NO_POSTS)
        if path:
            # The byte-order mark is what makes Excel read UTF-8.
            with paths.written(path) as file:
                file.write(tables.as_csv(sample).encode("utf-8-sig"))
            log.info("Wrote %d posts to %s. It holds their text, so share it with care.", len(sample), output)
        return sample

    def _denial(self, conn: psycopg.Connection) -> pd.DataFrame:
        import numpy as np
        import pandas as pd

        from extremism.stats.validation import denial
        from extremism.store import validation as stored

        self._prepare(conn)
        model, scorer = models.load(conn, None), stored.Scorer.active(conn)
        # A factor that did not earn the paper's name is not about what the statements are about.
        topics = {
            position: factor.paper_factor
            for position, factor in enumerate(model.factors, 1)
            if factor.replicates or factor.scored_by == "printed loadings"
        }
        statements = pd.DataFrame(data.rows("statements.csv"))
        topics = {position: topic for position, topic in topics.items() if topic in set(statements["factor"])}
        if not topics:
            raise ExtremismError(
                f"The bundled statements are about the paper's factors, and {model.name!r} has none of them. "
                "Validate it against a label with --label."
            )
        statements = statements[statements["factor"].isin([*topics.values(), ""])]
        log.info("Scoring %d model-written statements.", len(statements))
        scores = scorer.of_vectors(conn, self._encoder(conn).encode(list(statements["text"])))
        results = {}
        for position, topic in topics.items():
            rows = np.flatnonzero(statements["factor"].isin([topic, ""]))
            results[position] = denial(statements["stance"].to_numpy()[rows], scores[rows, position - 1])
        stored.save_denial(conn, scorer.model_id, results)
        return pd.DataFrame(
            {"factor": scorer.factors[at - 1]} | asdict(result) for at, result in results.items()
        )
