"""Link the figures of an album into visual chains."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment


def match_incrementally(similarity: np.ndarray, photo_of: np.ndarray, threshold: float) -> list[list[int]]:
    """Algorithm 1. A figure's similarity to a chain is the mean over the chain's appearances."""
    chains: list[list[int]] = []
    for photo in sorted(set(photo_of)):
        figures = [figure for figure, where in enumerate(photo_of) if where == photo]
        scores = np.array([similarity[np.ix_(figures, chain)].mean(1) for chain in chains]).reshape(-1, len(figures))
        matched = set()
        for chain, column in match_above(scores, threshold):
            chains[chain].append(figures[column])
            matched.add(figures[column])
        chains += [[figure] for figure in figures if figure not in matched]
    return chains


def cluster_album(similarity: np.ndarray, photo_of: np.ndarray, threshold: float) -> list[list[int]]:
    """Join the likest chains first, over the whole album, so that an early doubtful match cannot block a sure one."""
    distance = np.where(photo_of[:, None] == photo_of, 1e12, (1 - similarity).clip(0))  # nobody is in a photo twice
    labels = fcluster(linkage(distance[np.triu_indices(len(distance), 1)], "average"), 1 - threshold, "distance")
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels)]


def match_above(scores: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The Hungarian algorithm's pairs. A pair at or under `threshold` is neither made nor gets in another's way."""
    rows, columns = linear_sum_assignment((scores - threshold).clip(0), maximize=True)
    return [
        (int(row), int(column)) for row, column in zip(rows, columns, strict=True) if scores[row, column] > threshold
    ]
