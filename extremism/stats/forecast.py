"""How well features predict joining, judged on authors that the model has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from extremism.stats.cohort import Cohort
from extremism.stats.resampling import CONFIDENCE, cluster_counts, weighted_auc

FOLDS = 5
MIN_CASES = 2 * FOLDS
RESAMPLES = 400
# Scikit-learn's C for standardised features, from strong shrinkage to almost none.
STRENGTHS = np.logspace(-3, 1, 9)


@dataclass(frozen=True)
class Evaluation:
    """One feature set at one horizon."""

    auc: float
    ci_low: float
    ci_high: float
    fold: np.ndarray  # per member; -1 for one who was not tested
    probability: np.ndarray  # per member, out of fold; NaN for one who was not tested
    coefficients: np.ndarray  # folds x terms
    p_value: float = np.nan
    null_auc: float = np.nan


class MatchedEvaluator:
    """Cross-validation that keeps matched sets whole, with the same folds and resamples at every horizon."""

    def __init__(self, cohort: Cohort, seed: int, test: np.ndarray | None = None) -> None:
        """`test` marks members to hold out, in whole sets; the rest then train one model."""
        self.cohort, self.seed = cohort, seed
        rng = np.random.default_rng([seed, 1])
        # Every set has one case, so dealing out the sets also stratifies the folds.
        dealt = (rng.permutation(cohort.cases) % FOLDS)[cohort.matched_set]
        self.fold = dealt if test is None else np.where(test, 0, -1)
        self.tested = self.fold >= 0
        sets, self.tested_set = np.unique(cohort.matched_set[self.tested], return_inverse=True)
        self.sets = len(sets)
        self.counts = cluster_counts(self.sets, RESAMPLES, rng)
        # Any two sets in different folds meet twice, each helping to train the model that scores the
        # other. Resampling fixed predictions counts that once, and so misses up to half the variance.
        self.inflation = 2 if test is None else 1

    def evaluate(self, values: np.ndarray, permutations: int = 0) -> Evaluation:
        """The pooled out-of-fold AUC. Each permutation picks a new case in every set, and refits."""
        cohort = self.cohort
        probability, coefficients, auc = self._predict(values)
        case, weight = cohort.case[self.tested], cohort.weight[self.tested, None].astype(np.float32)
        # In batches, so that a large cohort's weights for every resample are never held at once.
        batches = (counts[self.tested_set] * weight for counts in np.hsplit(self.counts, 5))
        draws = np.concatenate([weighted_auc(case, probability[self.tested], batch) for batch in batches])
        low, high = _auc_interval(auc, self.inflation * draws.var(ddof=1), self.sets)
        if not permutations:
            return Evaluation(auc, low, high, self.fold, probability, coefficients)
        rng = np.random.default_rng([self.seed, 2])
        shuffles = (np.lexsort([rng.random(len(values)), cohort.matched_set]) for _ in range(permutations))
        null = np.array([self._predict(values[shuffle])[2] for shuffle in shuffles])
        p_value = (1 + (null >= auc).sum()) / (1 + permutations)
        return Evaluation(auc, low, high, self.fold, probability, coefficients, p_value, null.mean())

    def _predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        case, weight, tested = self.cohort.case, self.cohort.weight, self.tested
        probability, coefficients = np.full(len(values), np.nan), []
        for fold in range(self.fold.max() + 1):
            test = self.fold == fold
            probability[test], slopes = _tuned_fit(values[~test], case[~test], weight[~test], values[test])
            coefficients.append(slopes)
        auc = weighted_auc(case[tested], probability[tested], weight[tested])
        return probability, np.array(coefficients), float(auc)


def evaluate_as_paper(values: np.ndarray, case: np.ndarray, seed: int) -> Evaluation:
    """The mean of five fold AUCs with their t interval, on the members whose values are not NaN."""
    members = np.flatnonzero(np.isfinite(values).all(axis=1))
    fold, probability = np.full(len(case), -1), np.full(len(case), np.nan)
    aucs, coefficients = [], []
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    for number, split in enumerate(splitter.split(members, case[members])):
        train, test = (members[rows] for rows in split)
        model = LogisticRegression(max_iter=1000).fit(values[train], case[train])
        fold[test], probability[test] = number, model.predict_proba(values[test])[:, 1]
        aucs.append(weighted_auc(case[test], probability[test]))
        coefficients.append(model.coef_[0] * values[train].std(axis=0))
    auc = float(np.mean(aucs))
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, FOLDS - 1) * np.std(aucs, ddof=1) / np.sqrt(FOLDS)
    return Evaluation(
        auc, max(0, auc - margin), min(1, auc + margin), fold, probability, np.array(coefficients)
    )


def _tuned_fit(
    train: np.ndarray, case: np.ndarray, weight: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scale, tune and fit on the training rows alone. Returns test probabilities, and slopes per SD."""
    mean = weight @ train / weight.sum()
    centred = train - mean
    sd = np.sqrt(weight @ centred**2 / weight.sum())
    varies, slopes = sd > 1e-9, np.zeros(len(sd))
    if not varies.any():
        return np.full(len(test), 0.5), slopes
    scaled = centred[:, varies] / sd[varies]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = LogisticRegression(C=_choose_strength(scaled, case, weight), max_iter=5000)
        model.fit(scaled, case, weight)
        probability = model.predict_proba((test - mean)[:, varies] / sd[varies])[:, 1]
    slopes[varies] = model.coef_[0]
    return probability, slopes


def _choose_strength(scaled: np.ndarray, case: np.ndarray, weight: np.ndarray) -> float:
    """Scikit-learn's C, by generalised cross-validation of the logistic fit's first Newton step.

    With balanced classes that step is a ridge regression with penalty 4 / C, so one eigendecomposition
    scores every candidate, where an inner cross-validation would need dozens of fits.
    """
    root = np.sqrt(weight)
    x, y = scaled * root[:, None], (case - 0.5) * root
    wide = x.shape[1] > x.shape[0]
    eigenvalues, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    eigenvalues = np.maximum(eigenvalues, 1e-9)
    explained = (y @ axes) ** 2 if wide else (y @ x @ axes) ** 2 / eigenvalues
    kept = eigenvalues / (eigenvalues + 4 / STRENGTHS[:, None])
    residual = y @ y - (kept * (2 - kept)) @ explained
    # Unequal weights leave fewer independent rows than there are members (Kish's effective size).
    spare = 1 - (1 + kept.sum(axis=1)) * (weight**2).sum() / weight.sum() ** 2
    # The criterion is unstable where the fit all but interpolates.
    return STRENGTHS[np.argmin(np.where(spare > 0.2, residual / np.maximum(spare, 0.2) ** 2, np.inf))]


def _auc_interval(auc: float, variance: float, sets: int) -> tuple[float, float]:
    """Wilson's interval at the sample size that the variance implies, so that it stays inside 0 to 1."""
    size = auc * (1 - auc) / variance if variance > 1e-12 else sets
    pull = stats.t.ppf((1 + CONFIDENCE) / 2, sets - 1) ** 2 / size
    margin = np.sqrt(pull * auc * (1 - auc) + pull**2 / 4)
    return max(0, (auc + pull / 2 - margin) / (1 + pull)), min(1, (auc + pull / 2 + margin) / (1 + pull))
