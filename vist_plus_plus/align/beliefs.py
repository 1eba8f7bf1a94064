"""Which figures each chain is, given that no figure is two chains.

A chain's set of figures is as likely as the product of their odds, times the odds of a set of that size.
"""

from typing import NamedTuple

import numpy as np

from vist_plus_plus.visual.link import match_above

_ROUNDS = 15
_LEAST_FOR_ONE = 0.3
_LEAST_FOR_GROUP = 0.8  # of expected precision plus expected recall: a guess that gains less lowers F1


class Beliefs(NamedTuple):
    figures: np.ndarray  # [chains, cast]: how likely each figure is in the chain
    counts: np.ndarray  # [chains, 4]: how likely it has no figure, one, two, and more
    log_total: np.ndarray  # [chains]: of the odds of all its sets


def odds_of(scores: np.ndarray) -> np.ndarray:
    """Bounded, so that sums of their products stay finite."""
    return np.exp(scores.clip(-30, 15))


def beliefs_alone(odds: np.ndarray, count_odds: np.ndarray) -> Beliefs:
    """Exact, for each chain as if there were no other."""
    log_sets, singles = np.log1p(odds).sum(1), odds.sum(1)
    pairs = (singles**2 - (odds**2).sum(1)).clip(0) / 2
    few = np.exp(-log_sets)[:, None] * np.c_[np.ones_like(singles), singles, pairs]
    counts = np.c_[few, (1 - few.sum(1)).clip(0)] * count_odds
    total = counts.sum(1, keepdims=True)
    no_other = few[:, :1] * (1 + odds)
    one_other = no_other * (singles[:, None] - odds)
    others = np.stack([no_other, one_other, (1 - no_other - one_other).clip(0)], -1)  # [chains, cast, 3]
    figures = odds / (1 + odds) * (others * count_odds[:, None, 1:]).sum(-1) / total
    return Beliefs(figures.clip(0, 1 - 1e-9), counts / total, np.log(total[:, 0]) + log_sets)


def left_by_rivals(odds: np.ndarray, count_odds: np.ndarray) -> np.ndarray:
    """[chains, cast]: how likely the other chains are to leave each figure free, by belief propagation."""
    free = np.ones_like(odds)
    for _ in range(_ROUNDS):
        taken = beliefs_alone(odds * free, count_odds).figures
        claims = taken / (1 - taken) / free
        free = np.sqrt(free / (1 + (claims.sum(0) - claims).clip(0)))  # half a step, or rivals take turns
    return free


def choose(beliefs: Beliefs) -> list[tuple[int, int]]:
    """Pairs of chain and figure. Single people go first, by the Hungarian algorithm; groups share out who is left."""
    is_single = beliefs.counts[:, 1] > beliefs.counts[:, 2:].sum(1)
    pairs = match_above(beliefs.figures * is_single[:, None], _LEAST_FOR_ONE)
    left = beliefs.figures * ~is_single[:, None]
    left[:, [figure for _, figure in pairs]] = 0
    left *= np.arange(len(left))[:, None] == left.argmax(0)
    for chain in np.flatnonzero(left.any(1)).tolist():
        likeliest = np.argsort(-left[chain], kind="stable")
        right = np.cumsum(left[chain, likeliest])
        recall = (1 - beliefs.counts[chain, 0]) * right / beliefs.figures[chain].sum()
        gain = right / np.arange(1, len(right) + 1) + recall
        if gain.max() > _LEAST_FOR_GROUP:
            pairs += [(chain, figure) for figure in likeliest[: gain.argmax() + 1].tolist()]
    return pairs
