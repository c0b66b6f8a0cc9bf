"""From the moments of a sample to a model, with its diagnostics and the reasons to doubt it."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, astuple

import numpy as np
from threadpoolctl import threadpool_limits

from extremism.data import Item
from extremism.errors import ExtremismError
from extremism.model import (
    MOST_FACTORS,
    MOST_ITEMS,
    Diagnostics,
    Eigenvalue,
    Encoding,
    Factor,
    Model,
    ModelItem,
    Scale,
    Selection,
    Settings,
)
from extremism.stats import adequacy
from extremism.stats.factors import Analysis, analyse, replication
from extremism.stats.moments import GROUPS, Moments, Sample, correlation, pooled
from extremism.stats.patterns import Pattern, keys, table4
from extremism.stats.reliability import reliability
from extremism.stats.rotation import SCORES

SPLITS = 10
STABLE = 0.85  # The congruence from which Lorenzo-Seva and ten Berge (2006) call two factors fairly similar.
FEWEST_POSTS = 20


class Columns:
    """The items of one fit, among all those whose scores a sample holds."""

    def __init__(self, available: Sequence[Item], chosen: Sequence[Item]) -> None:
        self.items = list(chosen)
        self.index = [available.index(item) for item in chosen]
        self.keys = keys(chosen)

    def covariance(self, moments: Moments) -> np.ndarray:
        """The covariance of the keyed item scores."""
        return moments.covariance[np.ix_(self.index, self.index)] * np.outer(self.keys, self.keys)

    def checked_correlation(self, moments: Moments) -> np.ndarray:
        needed = max(len(self.items) + 2, FEWEST_POSTS)
        if moments.effective_posts < needed - 1e-6:
            counted = f"{moments.posts:,} posts"
            if round(moments.effective_posts) < moments.posts:
                counted += f", which count as {int(moments.effective_posts):,} once corpora are balanced"
            raise ExtremismError(
                f"Too few posts to fit: {len(self.items)} items need at least {needed}, and the selection "
                f"has {counted}. Add posts, widen the selection, or choose fewer items with --scale."
            )
        covariance = self.covariance(moments)
        adequacy.require_factorable(covariance, [item.item_id for item in self.items])
        return correlation(covariance)

    def score_summary(self, sample: Sample, weights: np.ndarray) -> tuple[list, list]:
        """Per factor, its scores' correlations with the others', and their percentiles from 0 to 100."""
        total = sample.total
        covariance = self.covariance(total)
        raw = np.zeros((len(total.sums), weights.shape[1]))
        raw[self.index] = weights * (self.keys / np.sqrt(np.diag(covariance)))[:, None]
        scores = sample.rows @ raw - total.means @ raw
        quantiles = np.percentile(
            scores, range(101), axis=0, weights=sample.row_weights, method="inverted_cdf"
        )
        return correlation(raw.T @ total.covariance @ raw).tolist(), quantiles.T.round(4).tolist()


def choose(
    available: Sequence[Item], scales: Sequence[str], ids: Sequence[str], without: Sequence[str]
) -> list[Item]:
    """The items of the named scales and the named items (all, when none is named), less some."""
    for kind, wanted, known in (
        ("scale", scales, {item.scale for item in available}),
        ("item", [*ids, *without], {item.item_id for item in available}),
    ):
        if unknown := sorted(set(wanted) - known):
            raise ExtremismError(f"There is no {kind} {unknown[0]!r}. `extremism items list` shows them all.")
    chosen = [
        item
        for item in available
        if (item.scale in scales or item.item_id in ids or not (scales or ids))
        and item.item_id not in without
    ]
    if not 3 <= len(chosen) <= MOST_ITEMS:
        raise ExtremismError(
            f"A fit takes 3 to {MOST_ITEMS} items, and {len(chosen)} are chosen. Change --scale or --item."
        )
    return chosen


# Threads cost more than they save on matrices this small.
@threadpool_limits.wrap(limits=1)
def fit(
    name: str,
    sample: Sample,
    columns: Columns,
    settings: Settings,
    encoding: Encoding,
    selection: Selection,
    target: Pattern | None = None,
) -> Model:
    total, items = sample.total, columns.items
    r = columns.checked_correlation(total)
    horn = adequacy.horn(r, total.effective_posts, settings.seed)
    bartlett = adequacy.bartlett(r, total.effective_posts)
    # Horn's threshold alone would find a factor in one sample of noise in twenty.
    supported = horn.factors if bartlett.p_value < 0.001 else 0
    analysis = analyse(r, items, _count(settings.factors, supported, len(items)), settings, target)
    factors = _factors(analysis, r, sample, columns, settings)
    kmo, item_kmo = adequacy.kmo(r)
    sds = np.sqrt(np.diag(total.covariance).clip(0))
    fitted = [
        ModelItem(
            **asdict(item),
            mean=float(total.means[column]),
            sd=float(sds[column]),
            kmo=float(item_kmo[row]),
            communality=float(analysis.extraction.communalities[row]),
            heywood=bool(analysis.extraction.heywood[row]),
        )
        for row, (item, column) in enumerate(zip(items, columns.index, strict=True))
    ]
    diagnostics = Diagnostics(
        posts=total.posts,
        effective_posts=round(total.effective_posts, 3),
        kmo=kmo,
        bartlett_chi_square=bartlett.chi_square,
        bartlett_df=bartlett.df,
        bartlett_p=bartlett.p_value,
        first_factor_share=float(horn.eigenvalues[0] / len(items)),
        horn_factors=supported,
        naming_threshold=analysis.threshold if (analysis.paper.partners >= 0).any() else None,
        converged=analysis.extraction.converged and analysis.solution.converged,
        eigenvalues=[
            Eigenvalue(eigenvalue=value, null_mean=mean, threshold=threshold)
            for value, mean, threshold in np.column_stack(astuple(horn)).tolist()
        ],
        scales=_scales(total.covariance, columns, settings.seed),
        warnings=[],
    )
    diagnostics.warnings.extend(doubts(diagnostics, fitted, factors, selection))
    return Model(
        format=1,
        name=name,
        encoding=encoding,
        settings=settings,
        selection=selection,
        items=fitted,
        factors=factors,
        diagnostics=diagnostics,
    )


def _count(asked: int | None, supported: int, items: int) -> int:
    most = min(adequacy.most_factors(items), MOST_FACTORS)
    if asked is None and not supported:
        raise ExtremismError(
            "Horn's analysis finds no factors: these items correlate no more than noise would. "
            "Add posts or choose other items."
        )
    if asked is not None and not 1 <= asked <= most:
        raise ExtremismError(f"{items} items allow 1 to {most} factors, not {asked}. Change --factors.")
    return asked or min(supported, most)


def _factors(
    analysis: Analysis, r: np.ndarray, sample: Sample, columns: Columns, settings: Settings
) -> list[Factor]:
    solution, names = analysis.solution, table4().names
    weights = SCORES[settings.scores](r, solution)
    correlations, quantiles = columns.score_summary(sample, weights)
    splits = _stability(analysis.free.loadings, sample, columns, settings)
    return [
        Factor(
            name=names[partner] if analysis.named[f] else f"Factor {f + 1}",
            loadings=solution.loadings[:, f].tolist(),
            weights=weights[:, f].tolist(),
            scored_by=settings.scores,
            paper_factor=names[partner] if partner >= 0 else None,
            congruence=abs(float(analysis.paper.congruences[f])) if partner >= 0 else None,
            replicates=bool(analysis.named[f]),
            top_items=top_items(solution.loadings[:, f], columns.items),
            variance_share=float(solution.variances[f] / len(r)),
            stability=None if splits is None else float(splits[:, f].mean()),
            lowest_stability=None if splits is None else float(splits[:, f].min()),
            factor_correlations=solution.phi[f].tolist(),
            score_correlations=correlations[f],
            quantiles=quantiles[f],
        )
        for f, partner in enumerate(analysis.paper.partners)
    ]


def top_items(loadings: np.ndarray, items: Sequence[Item]) -> list[str]:
    return [items[row].item_id for row in np.argsort(-np.abs(loadings), kind="stable")[:3]]


def _stability(free: np.ndarray, sample: Sample, columns: Columns, settings: Settings) -> np.ndarray | None:
    """Congruences (splits by factors) between halves of the authors; None when most cannot be fitted."""
    rng, splits = np.random.default_rng(settings.seed), []
    for _ in range(SPLITS):
        halves = [pooled([sample.groups[g] for g in half]) for half in rng.permutation(GROUPS).reshape(2, -1)]
        with contextlib.suppress(ExtremismError):
            splits.append(replication(free, [columns.checked_correlation(half) for half in halves], settings))
    return np.array(splits) if 2 * len(splits) >= SPLITS else None


def _scales(covariance: np.ndarray, columns: Columns, seed: int) -> list[Scale]:
    members: dict[str, list[int]] = {}
    for item, column in zip(columns.items, columns.index, strict=True):
        members.setdefault(item.scale, []).append(column)
    scales = []
    for scale, own in members.items():
        if len(own) > 1:
            figures: dict[str, float] = {}
            for label, found in zip(("alpha", "omega"), reliability(covariance, own, seed), strict=True):
                if found:
                    figures |= dict(
                        zip((label, f"random_{label}", f"random_{label}_95"), astuple(found), strict=True)
                    )
            scales.append(Scale(scale=scale, items=len(own), **figures))
    return scales


def doubts(
    diagnostics: Diagnostics, items: Sequence[ModelItem], factors: Sequence[Factor], selection: Selection
) -> list[str]:
    """What a reviewer would object to, in words."""
    heywood = [item.item_id for item in items if item.heywood]
    unstable = [f.name for f in factors if f.stability is not None and f.stability < STABLE]
    checks = [
        (not diagnostics.converged, "The fit did not converge. Try fewer factors or another method."),
        (
            heywood,
            f"Heywood case: no unique variance is left in {', '.join(heywood)}. "
            "There may be too many factors, or items that nearly repeat one another.",
        ),
        (
            diagnostics.effective_posts < max(5 * len(items), 200),
            f"{diagnostics.effective_posts:,.0f} posts are few for {len(items)} items: "
            "expect other loadings in another sample.",
        ),
        (
            selection.unscored,
            f"{selection.unscored:,} selected posts were not yet embedded and are left out.",
        ),
        (diagnostics.kmo < 0.6, f"KMO is {diagnostics.kmo:.2f}: the items share little variance."),
        (
            len(factors) > diagnostics.horn_factors,
            f"Horn's analysis supports {diagnostics.horn_factors} factors, and {len(factors)} were fitted.",
        ),
        (
            diagnostics.first_factor_share > 0.4,
            f"The first eigenvalue holds {diagnostics.first_factor_share:.0%} of the variance, "
            "so a high KMO, Bartlett's test and high alphas prove little.",
        ),
        (
            all(factor.stability is None for factor in factors),
            "Stability is unknown: half of the authors have too few posts to fit.",
        ),
        (
            unstable,
            f"Not stable between halves of the authors (congruence under {STABLE}): {', '.join(unstable)}.",
        ),
    ]
    return [message for failed, message in checks if failed]
