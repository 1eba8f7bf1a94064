"""The small logistic models that link figures and align chains."""

from collections.abc import Mapping

import numpy as np


def logits(features: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    return np.asarray(np.sum([weights[name] * values for name, values in features.items()], 0))


def best_other(values: np.ndarray) -> np.ndarray:
    """For each cell, the largest of the rest of its column, or 0 if that is larger."""
    second, first = np.sort(np.pad(values, ((2, 0), (0, 0))), 0)[-2:]
    return np.asarray(np.where(values == first, second, first))
