"""Fit the weights of `vist_plus_plus.linear`."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import minimize

FOLDS = 10


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], penalties: Mapping[str, float]
) -> dict[str, float]:
    """`loss` gives its gradient too. `penalties` names the weights in order, with the strength of L2 on each."""
    strengths = np.array(list(penalties.values()))

    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights)
        return value + strengths @ weights**2 / 2, gradient + strengths * weights

    found = minimize(penalised, np.zeros(len(strengths)), jac=True, method="L-BFGS-B").x
    return dict(zip(penalties, found.round(4).tolist(), strict=True))
