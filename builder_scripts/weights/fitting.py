"""Fit the logistic models of `vist_plus_plus.linear`."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

FOLDS = 10


def fit_weights(
    examples: Sequence[Mapping[str, np.ndarray]], labels: np.ndarray, strength: float, importance: np.ndarray
) -> dict[str, float]:
    """Fit `logits`. Each example holds flat arrays; `strength` is that of the L2 penalty on standardised features."""
    names = list(examples[0])
    table = np.column_stack([np.concatenate([example[name] for example in examples]) for name in names]).astype(float)
    mean, spread = table.mean(0), table.std(0) + 1e-9
    table = (table - mean) / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights[1:] + weights[0]
        errors = importance * (expit(scores) - labels)
        value = importance @ (np.logaddexp(0, scores) - labels * scores) + strength / 2 * weights[1:] @ weights[1:]
        return value, np.r_[errors.sum(), table.T @ errors + strength * weights[1:]]

    found = minimize(loss, np.zeros(len(names) + 1), jac=True, method="L-BFGS-B").x
    weights = {"bias": found[0] - found[1:] @ (mean / spread), **dict(zip(names, found[1:] / spread, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}
