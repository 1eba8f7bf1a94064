"""Geometry of `x0, y0, x1, y1` boxes, as [boxes, 4] arrays."""

import numpy as np
from numpy.typing import ArrayLike


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    return np.asarray(boxes, float).reshape(-1, 4)


def areas(boxes: ArrayLike) -> np.ndarray:
    x0, y0, x1, y1 = as_boxes(boxes).T
    return (x1 - x0) * (y1 - y0)


def ious(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union: [first, second]."""
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return shared / (areas(first)[:, None] + areas(second)[None] - shared).clip(1e-9)


def match_boxes(first: ArrayLike, second: ArrayLike) -> list[tuple[int, int]]:
    """One-to-one pairs whose IoU is over 0.5, the closest first."""
    overlap, pairs = ious(first, second), []
    while overlap.max(initial=0) > 0.5:
        a, b = np.unravel_index(overlap.argmax(), overlap.shape)
        pairs.append((int(a), int(b)))
        overlap[a, :] = overlap[:, b] = 0
    return pairs
