"""The paper's analyses: compare, forecast and trajectory, and their stored results."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, Unpack

import psycopg

from extremism.errors import ExtremismError
from extremism.store import models, results
from extremism.store.filters import Filters, Moment, Names, Options, listed, moment
from extremism.study.scoring import Scoring

if TYPE_CHECKING:
    import pandas as pd

    from extremism.analysis.joining import Design
    from extremism.analysis.outcome import Outcome
    from extremism.model import Model

log = logging.getLogger(__name__)
T = TypeVar("T")

CHOICES = {"protocol": ("sound", "paper"), "unit": (None, "author", "forum")}
FEATURES = ("factors", "activity", "forums", "items", "embedding")
WHOLE_NUMBERS = {
    "months": (0, 120),
    "min_history": (0, 120),
    "match_months": (0, 120),
    "min_posts": (1, 10**6),
    "controls": (1, 20),
    "max_cases": (1, 10**9),
    "permutations": (0, 10_000),
    "seed": (0, 2**32 - 1),
}
# A post that cannot be embedded changes the cohort, whose new members may need embedding in turn.
EMBED_ROUNDS = 3


class Analyses(Scoring):
    def compare(
        self,
        by: str,
        a: str,
        b: str,
        *,
        protocol: str = "sound",
        unit: str | None = None,
        **filters: Unpack[Options],
    ) -> pd.DataFrame:
        """Per factor, group `a` minus group `b`, where `by` is corpus, forum or a forum attribute.

        Each author counts once. `unit`, what is taken as independent, is the forum when groups of
        forums are compared and otherwise the author. `protocol="paper"` runs Student's t-test on posts.
        """
        from extremism.analysis import compare

        _check(protocol=protocol, unit=unit)
        _refuse_with_paper(protocol, unit=unit)

        def work(conn: psycopg.Connection, model: Model) -> Outcome:
            within, names = Filters.of(conn, **filters), [str(a), str(b)]
            return compare.run(
                conn, _names(model), by.lower(), names, protocol=protocol, unit=unit, within=within
            )

        return self._store("compare", work, None)

    def forecast(
        self,
        target: Names,
        *,
        protocol: str = "sound",
        months: int = 12,
        features: Names = None,
        exclude_forum: Names = None,
        min_posts: int = 1,
        controls: int = 3,
        match_months: int = 0,
        max_cases: int | None = None,
        holdout_from: Moment = None,
        permutations: int = 0,
        base_rate: float = 0.001,
        keep_predictions: bool = False,
        seed: int = 0,
        embed: bool = False,
        show: str | None = None,
    ) -> pd.DataFrame:
        """How well earlier posts predict joining a `target` forum, from `months` months before down to 0.

        Rows give the AUC of the factors beside the baselines; `features` adds items or embedding. `show`
        picks another table: precision (at `base_rate`), calibration, coefficients or predictions.
        `embed` embeds the posts that the forecast needs. docs/analyses.md explains the other options.
        """
        from extremism.analysis import forecast

        extra = listed(features)
        for name in extra:
            _choose("features", name, FEATURES)
        _check(months=months, permutations=permutations)
        _refuse_with_paper(protocol, holdout_from=holdout_from, permutations=permutations)
        if not 0 < base_rate < 1:
            raise ExtremismError(
                f"--base-rate is a share between 0 and 1, such as 0.001 for 0.1%, not {base_rate}."
            )
        start, keep = moment(holdout_from, "--holdout-from"), keep_predictions or show == "predictions"
        options = forecast.Options(months, sorted(set(extra)), start, permutations, base_rate, keep)
        design = self._design(
            target, exclude_forum, protocol=protocol, min_history=months, min_posts=min_posts,
            controls=controls, match_months=match_months, max_cases=max_cases, seed=seed,
        )  # fmt: skip
        return self._store(
            "forecast", lambda conn, model: forecast.run(conn, _names(model), design, options), show, embed
        )

    def trajectory(
        self,
        target: Names,
        *,
        protocol: str = "sound",
        months: int = 12,
        span: float = 0.5,
        without_target: bool = False,
        exclude_forum: Names = None,
        min_history: int = 0,
        min_posts: int = 1,
        controls: int = 3,
        match_months: int = 0,
        max_cases: int | None = None,
        author: str | None = None,
        factor: str | None = None,
        seed: int = 0,
        embed: bool = False,
        show: str | None = None,
    ) -> pd.DataFrame:
        """LOESS curves of joiners' and controls' scores, from `months` before joining to as many after.

        `show="change"` gives the before-and-after difference instead. `author` gives one author's phases
        with their top chunks, on `factor` or the mean of all; that holds post text, and is not stored.
        """
        from extremism.analysis import trajectory

        _check(months=months)
        _refuse_with_paper(protocol, min_history=min_history)
        if months < 2 or not 0 < span <= 1:
            raise ExtremismError(
                "A trajectory needs --months of 2 or more, and a --span above 0 and at most 1."
            )
        if show if author is not None else factor:
            raise ExtremismError("--factor applies only with --author, and --show only without it.")
        design = self._design(
            target, exclude_forum, protocol=protocol, min_history=min_history, min_posts=min_posts,
            controls=controls, match_months=match_months, max_cases=max_cases, seed=seed,
        )  # fmt: skip
        window: dict[str, Any] = {"design": design, "months": months, "without_target": without_target}
        if author is None:
            return self._store(
                "trajectory",
                lambda conn, model: trajectory.run(conn, _names(model), span=span, **window),
                show,
                embed,
            )

        def timeline(conn: psycopg.Connection, model: Model) -> pd.DataFrame:
            chosen = [_names(model)[models.position_of(model, factor) - 1]] if factor else _names(model)
            return trajectory.timeline(conn, chosen, author=author, **window)

        log.info("Scores measure resemblance to the items. They are not findings about this person.")
        return self._read(timeline, embed)[0]

    def results(
        self, analysis_id: int | None = None, *, show: str | None = None, delete: bool = False
    ) -> pd.DataFrame:
        """List the stored analyses, or give one's table as its command did, or delete one."""
        if analysis_id is None and (show or delete):
            raise ExtremismError("Name the analysis by its id. `extremism results` lists them.")
        with self._connect() as conn:
            if analysis_id is not None and delete:
                results.delete(conn, analysis_id)
            if analysis_id is None or delete:
                return results.listing(conn)
            table = results.load(conn, analysis_id, show)
        for note in table.attrs["notes"]:
            log.info("%s", note)
        return table

    def _design(self, target: Names, exclude_forum: Names, **options: Any) -> Design:
        from extremism.analysis import joining

        _check(**options)
        _refuse_with_paper(options["protocol"], match_months=options["match_months"])
        with self._connect() as conn:
            return joining.Design(*joining.forum_names(conn, target, exclude_forum), **options)

    def _read(self, work: Callable[[psycopg.Connection, Model], T], embed: bool) -> tuple[T, Model]:
        """Run `work` on one snapshot of the study, embedding what it finds missing if allowed."""
        from threadpoolctl import threadpool_limits

        from extremism.analysis.joining import NotEmbedded

        rounds = EMBED_ROUNDS if embed else 0
        if embed:
            # Settled first, so that an encoder with no model is refused before anything is embedded.
            with self._connect() as conn:
                self._prepare(conn)
        while True:
            try:
                # With one thread, sums are added in one order, so a seed gives the same numbers on any core count.
                with self._connect() as conn, conn.transaction(), threadpool_limits(1):
                    conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                    conn.execute("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off")
                    model = models.load(conn, None)
                    return work(conn, model), model
            except NotEmbedded as gap:
                if not rounds:
                    raise
                rounds -= 1
                log.info("Embedding the %s posts that this analysis needs.", f"{len(gap.posts):,}")
                self.embed(posts=gap.posts)

    def _store(
        self,
        kind: str,
        work: Callable[[psycopg.Connection, Model], Outcome],
        show: str | None,
        embed: bool = False,
    ) -> pd.DataFrame:
        results.table_name(kind, show)
        outcome, model = self._read(work, embed)
        run = results.Run(
            kind, outcome.label, outcome.settings, model.name, outcome.fingerprint, outcome.notes
        )
        with self._connect() as conn:
            analysis_id = results.save(conn, run, outcome.tables)
        table = self.results(analysis_id, show=show)
        log.info("Stored as analysis %d.", analysis_id)
        return table


def _names(model: Model) -> list[str]:
    return [factor.name for factor in model.factors]


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _choose(option: str, given: object, choices: Sequence[str | None]) -> None:
    if given not in choices:
        raise ExtremismError(f"{_flag(option)} must be {' or '.join(filter(None, choices))}, not {given!r}.")


def _check(**options: Any) -> None:
    for option, given in options.items():
        if option in CHOICES:
            _choose(option, given, CHOICES[option])
        elif (option, given) != ("max_cases", None):
            low, high = WHOLE_NUMBERS[option]
            if not (isinstance(given, SupportsIndex) and low <= index(given) <= high):
                raise ExtremismError(
                    f"{_flag(option)} must be a whole number from {low} to {high:,}, not {given!r}."
                )


def _refuse_with_paper(protocol: str, **options: object) -> None:
    if protocol == "paper" and (given := [_flag(option) for option in options if options[option]]):
        raise ExtremismError(f"The paper's protocol has no {' or '.join(given)}. Leave out one or the other.")
