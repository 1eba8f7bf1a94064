"""The default matcher's scorer: how likely two figures are to be one person, from one SigLIP vector each.

The vector mostly describes pose and scene. So it is also read along the directions of words for clothes, hair and age,
and a likeness counts by how far it stands above that of the other people in the same photos.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from vist_plus_plus.linear import best_other, logits
from vist_plus_plus.shipped import WEIGHTS
from vist_plus_plus.visual.kinds import LIMB

_SHARPNESS = 100  # about SigLIP's own logit scale
_USUAL_LIKENESS = 0.1
_ALBUM_PRIOR = 6  # figures' worth of the general mean in an album's mean
_MOST_FIGURES = 20  # albums larger than any that was fitted on count as this large


def shipped_linker() -> dict[str, Any]:
    return json.loads((WEIGHTS / "linker/linker.json").read_text("utf-8"))


class Linker:
    """`settings` is the content of a linker.json: see its card."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.mean, self.spread = np.array(settings["mean"]), np.array(settings["spread"])
        self.words = {group: np.array(vectors) for group, vectors in settings["words"].items()}
        self.kind_names, self.limbs, self.weights = settings["kinds"], np.array(settings["limbs"]), settings["weights"]
        _, strengths, directions = np.linalg.svd(
            np.concatenate([v - v.mean(0) for v in self.words.values()]), full_matrices=False
        )
        self.directions = directions.T * np.sqrt(strengths)  # [width, words]

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        """How likely each kind is, and how likely it is that this is only a `LIMB`."""
        whole = softmax(_SHARPNESS * np.r_[self.words["kind"], self.limbs] @ vector)[: len(self.kind_names)].sum()
        shares = np.r_[self._shares(vector, "kind"), 1 - whole]
        return dict(zip([*self.kind_names, LIMB], shares.round(3).tolist(), strict=True))

    def probabilities(self, vectors: np.ndarray, photo_of: np.ndarray) -> np.ndarray:
        return expit(logits(self.features(vectors, photo_of), self.weights))

    def features(self, vectors: np.ndarray, photo_of: np.ndarray) -> dict[str, np.ndarray]:
        """Each [figures, figures]."""
        count = min(len(vectors), _MOST_FIGURES)
        album_mean = (count * vectors.mean(0) + _ALBUM_PRIOR * self.mean) / (count + _ALBUM_PRIOR)
        likeness = _cosines((vectors - self.mean) / self.spread)
        rival = _best_rival(likeness, photo_of)
        company = np.log(np.bincount(photo_of)[photo_of])
        return {
            "likeness": likeness,
            "rival": np.maximum(rival, rival.T),
            "described": _cosines((vectors - album_mean) @ self.directions),
            **{group: _cosines(np.sqrt(self._shares(vectors, group))) for group in ("colour", "hair", "kind")},
            "crowding": company[:, None] + company,
            "figures": np.full_like(likeness, np.log(count)),
        }

    def _shares(self, vectors: np.ndarray, group: str) -> np.ndarray:
        return softmax(_SHARPNESS * vectors @ self.words[group].T, -1)


def _cosines(vectors: np.ndarray) -> np.ndarray:
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return unit @ unit.T


def _best_rival(likeness: np.ndarray, photo_of: np.ndarray) -> np.ndarray:
    """For figures i and j, how like i anyone else in j's photo is."""
    rival = np.empty_like(likeness)
    for photo in set(photo_of):
        rival[photo_of == photo] = best_other(likeness[photo_of == photo], _USUAL_LIKENESS)
    return rival.T
