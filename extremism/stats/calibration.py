"""What a forecast's probabilities are worth: their calibration, and their precision in a population."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from extremism.stats.resampling import CONFIDENCE

BINS = 5
RECALLS = np.array([0.1, 0.25, 0.5, 0.8])


@dataclass(frozen=True)
class Calibration:
    """A row per band of predicted probability, lowest first. Tied predictions share a band."""

    band: np.ndarray
    predicted: np.ndarray
    observed: np.ndarray
    authors: np.ndarray


@dataclass(frozen=True)
class Precision:
    """A row per threshold. The interval reflects the uncertainty of the false positive rate."""

    target_recall: np.ndarray
    recall: np.ndarray
    false_positive_rate: np.ndarray
    precision: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray


def calibration(case: np.ndarray, probability: np.ndarray, weight: np.ndarray) -> Calibration:
    """Predicted against observed shares of joiners, in fifths of the authors."""
    edges = np.quantile(probability, np.arange(1, BINS) / BINS)
    band = np.unique(np.searchsorted(edges, probability), return_inverse=True)[1]
    total = np.bincount(band, weight)
    predicted, observed = (np.bincount(band, weight * values) / total for values in (probability, case))
    return Calibration(np.arange(len(total)) + 1, predicted, observed, np.bincount(band))


def precision_at(
    base_rate: float, case: np.ndarray, probability: np.ndarray, weight: np.ndarray
) -> Precision:
    """By Bayes' rule, the share of flagged authors who would join, if `base_rate` of everyone does."""
    flagged = probability >= np.quantile(probability[case], 1 - RECALLS, method="lower")[:, None]
    recall, rate = (np.average(flagged[:, side], axis=1, weights=weight[side]) for side in (case, ~case))
    # Jeffreys' posterior for the rate. A few hundred controls cannot show a rate of 0, and taking
    # one at face value would promise that every flag is right.
    controls = weight[~case].sum() ** 2 / (weight[~case] ** 2).sum()
    shape = rate * controls + 0.5, (1 - rate) * controls + 0.5
    tail = (1 - CONFIDENCE) / 2
    rates = np.vstack([np.maximum(rate, 0.5 / controls), stats.beta.ppf([[1 - tail], [tail]], *shape)])
    rates[1] = rates.max(axis=0)
    hits = base_rate * recall
    return Precision(RECALLS, recall, rate, *(hits / (hits + (1 - base_rate) * rates)))
