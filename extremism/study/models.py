"""Fit, keep and compare factor models."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import psycopg
from msgspec.structs import replace

from extremism import model as documents
from extremism import paths
from extremism.errors import ExtremismError
from extremism.store import encoding, models, settings
from extremism.store.connection import lock
from extremism.store.filters import Filters, Names, Options, listed
from extremism.store.queries import frame, query
from extremism.study.validating import Validating

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Models(Validating):
    def fit(
        self,
        name: str | None = None,
        *,
        factors: int | None = None,
        activate: bool = False,
        method: str = "minres",
        rotation: str = "promax",
        target: str | None = None,
        scores: str = "regression",
        balance: bool = False,
        scale: Names = None,
        item: Names = None,
        exclude_item: Names = None,
        seed: int = 0,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """Factor-analyse the item scores, keep the result as a frozen model, and return a row per factor.

        Horn's analysis chooses the number of `factors` unless it is given. `method` is minres, ml or pa;
        `rotation` is promax, oblimin, varimax or target (toward Table 4, or the model named `target`);
        `scores` is regression or tenberge. `balance` gives every corpus the same total weight.
        """
        from extremism.stats import fitting, patterns
        from extremism.store import fitting as stored

        choices = documents.settings_of(
            factors=factors,
            method=method,
            rotation=rotation,
            target=target,
            scores=scores,
            balance=balance,
            seed=seed,
        )
        with self._connect() as conn:
            name, selected = models.free_name(conn, name), Filters.of(conn, **filters)
            goal = patterns.pattern_of(models.load(conn, target)) if target else None
            if not encoding.is_fixed(conn):
                raise ExtremismError(
                    "No post has been scored yet. Run `extremism run FILE` or `extremism embed`."
                )
            self._prepare(conn)
            available = stored.current_items(conn)
            chosen = fitting.choose(list(available), *map(listed, (scale, item, exclude_item)))
            sample, selection = stored.read_sample(self._connect, available, selected, choices)
            columns = fitting.Columns(list(available), chosen)
            model = fitting.fit(name, sample, columns, choices, stored.encoding_of(conn), selection, goal)
            self._admit(conn, model, new=True, activate=activate)
            log.info(documents.summary(model))
            for warning in model.diagnostics.warnings:
                log.warning("Warning: %s", warning)
            if not activate:
                log.info("To score with it, run `extremism models use %s`.", name)
            return _factors(conn, name)

    def models_list(self) -> pd.DataFrame:
        """The study's models, and the other versions of the built-in one."""
        import pandas as pd

        with self._connect() as conn:
            active = models.active(conn)
            found = [
                models.load(conn, name) for name in [*models.names(conn), *models.unused_built_ins(conn)]
            ]
        return pd.DataFrame(
            {
                "model": model.name,
                "version": model.version,
                "active": model.name == active,
                "built_in": documents.is_built_in(model.name),
                "factors": len(model.factors),
                "items": len(model.items),
                "posts": model.diagnostics.posts,
                "method": model.settings.method,
                "rotation": model.settings.rotation,
                "encoder": model.encoding.encoder,
            }
            for model in found
        )

    def models_use(self, name: str) -> pd.DataFrame:
        """Switch every view to a model, in one transaction, and return its factors."""
        with self._connect() as conn:
            model = models.load(conn, name)
            self._admit(conn, model, new=False, activate=True)
            return _factors(conn, model.name)

    def models_export(self, name: str | None = None, output: str | os.PathLike[str] | None = None) -> str:
        """A model (by default the active one) as JSON, written to `output` if given. It holds no post."""
        from extremism.store import reloads

        with self._connect() as conn:
            text = documents.dumps(models.load(conn, name))
            if output is not None:
                reloads.protect(conn, path := paths.destination(output, ".json"))
                with paths.written(path) as file:
                    file.write(text)
        return text.decode()

    def models_import(
        self, file: str | os.PathLike[str], *, name: str | None = None, activate: bool = False
    ) -> pd.DataFrame:
        """Add an exported model. Posts are scored on any wordings that it brings; none is embedded again."""
        model = documents.read(Path(file).expanduser())
        with self._connect() as conn:
            wanted = replace(model, name=model.name if name is None else name)
            # Importing what the study already has, such as the built-in model, changes nothing.
            known = [*models.names(conn), *models.unused_built_ins(conn)]
            same = [n for n in known if name in (None, n) and models.load(conn, n) == replace(model, name=n)]
            if same := [n for n in same if n == wanted.name or documents.is_built_in(n)]:
                log.info("The study already has this model, as %r.", same[0])
                wanted = replace(model, name=same[0])
            self._admit(conn, wanted, new=not same, activate=activate)
            return _factors(conn, wanted.name)

    def models_compare(
        self, first: str, second: str | None = None, *, every_pair: bool = False
    ) -> pd.DataFrame:
        """Tucker's congruence of two models' factors, paired one to one. Without `second`, against Table 4."""
        import pandas as pd

        from extremism.stats import patterns

        with self._connect() as conn:
            model = models.load(conn, first)
            other = patterns.table4() if second is None else patterns.pattern_of(models.load(conn, second))
        pairs = patterns.compare(model, other, every_pair)
        return pd.DataFrame(pairs, columns=["factor", "other_factor", "congruence"])

    def models_rename(self, factor: str, name: str, *, model: str | None = None) -> pd.DataFrame:
        """Rename a factor of a model, by default the active one. No score changes."""
        with self._connect() as conn, conn.transaction():
            lock(conn, "refresh")
            found = models.load(conn, model)
            if found.name not in models.names(conn):
                raise ExtremismError(
                    f"Switch to {found.name!r} with `extremism models use` before renaming in it."
                )
            models.rename_factor(conn, found, factor, name.strip())
            return _factors(conn, found.name)

    def models_delete(self, name: str) -> pd.DataFrame:
        """Remove a model that is not active, with its validation results, and list those that are left."""
        with self._connect() as conn:
            models.delete(conn, name)
        return self.models_list()

    def _admit(self, conn: psycopg.Connection, model: documents.Model, *, new: bool, activate: bool) -> None:
        """Store a model if need be and score posts on its wordings: all of that, or nothing."""
        spec = self._spec(conn)
        if (theirs := model.encoding).revision != spec.revision:
            advice = (
                "Fit a model here with `extremism fit`"
                if encoding.is_fixed(conn)
                else "Name it with --encoder"
            )
            raise ExtremismError(
                f"The model {model.name!r} belongs to the encoder {theirs.encoder} (revision {theirs.revision[:8]}), "
                f"and this study uses {spec.name} (revision {spec.revision[:8]}). {advice}."
            )
        with conn.transaction():
            lock(conn, "vectors")
            if new:
                models.free_name(conn, model.name)
            if model.name not in models.names(conn):
                models.install(conn, model)
            self._prepare(conn)
            if activate:
                models.activate(conn, model.name)
        if settings.read(conn).get("keep_quotes", theirs.keep_quotes) != theirs.keep_quotes:
            log.warning("Warning: this study and the posts behind %r differ in --keep-quotes.", model.name)


def _factors(conn: psycopg.Connection, name: str) -> pd.DataFrame:
    return frame(conn, query("model_factors"), [name])
