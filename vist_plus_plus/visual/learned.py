"""The default matcher's scorer: how likely two figures are to be one person, from one SigLIP vector each.

The vector mostly describes pose and scene. So the directions in which reframing a figure moves it are damped, as is
whatever the album's figures all share, and it is also read along the directions of words for clothes, hair and age.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from vist_plus_plus.linear import best_other, logits
from vist_plus_plus.shipped import WEIGHTS
from vist_plus_plus.visual.kinds import LIMB

_SHARPNESS = 100  # about SigLIP's own logit scale
_USUAL_MOVE, _USUAL_RECURRENCE = 0.25, 0.3
_FEWEST_FIGURES, _MOST_FIGURES = 6, 20  # albums outside the sizes that were fitted on count as these


class Figures(NamedTuple):
    """Of one album, a row each."""

    vectors: np.ndarray  # the mean of its views' unit vectors
    photo_of: np.ndarray
    across: np.ndarray  # where each stands in its photo: 0 is far left, and 1 far right


def linker_settings(stored: Mapping[str, Any] | None = None) -> Mapping[str, Any]:
    """A model folder's own, or those that we ship. Folders of 0.1.0 hold a linker for other crops, and get ours."""
    if stored and "rounds" in stored:
        return stored
    return json.loads((WEIGHTS / "linker/linker.json").read_text("utf-8"))


class Linker:
    """`settings` is the content of a linker.json: see its card."""

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        settings = linker_settings(settings)
        self.mean, self.framing = np.array(settings["mean"]), np.array(settings["framing"])
        self.words = {group: np.array(vectors) for group, vectors in settings["words"].items()}
        self.kind_names, self.limbs, self.rounds = settings["kinds"], np.array(settings["limbs"]), settings["rounds"]
        _, strengths, directions = np.linalg.svd(
            np.concatenate([v - v.mean(0) for v in self.words.values()]), full_matrices=False
        )
        self.directions = directions.T * np.sqrt(strengths)  # [width, words]

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        """How likely each kind is, and how likely it is that this is only a `LIMB`."""
        vector = unit(vector)
        whole = softmax(_SHARPNESS * np.r_[self.words["kind"], self.limbs] @ vector)[: len(self.kind_names)].sum()
        shares = np.r_[self._shares(vector, "kind"), 1 - whole]
        return dict(zip([*self.kind_names, LIMB], shares.round(3).tolist(), strict=True))

    def probabilities(self, figures: Figures) -> np.ndarray:
        return expit(logits(self.features(figures, self.rounds[:-1]), self.rounds[-1]))

    def features(self, figures: Figures, earlier: Sequence[Mapping[str, float]]) -> dict[str, np.ndarray]:
        """Each [figures, figures]. The weights of `earlier` rounds add what those made of the album."""
        means, photo_of, across = figures
        vectors, doubt = unit(means), np.sqrt((1 - (means**2).sum(1)).clip(0))  # how far its two views differ
        centred, hair = vectors - self.mean, self.words["hair"]
        likeness = _within_album(centred - centred @ self.framing.T @ self.framing)
        features = {
            "bias": np.ones_like(likeness),
            "likeness": likeness,
            "rival": _best_rival(likeness, photo_of),
            "described": _within_album(centred @ self.directions),
            "hair_described": _within_album(centred @ (hair - hair.mean(0)).T),
            **{group: _cosines(np.sqrt(self._shares(vectors, group))) for group in ("colour", "hair", "kind")},
            "doubt": doubt[:, None] + doubt,
            "figures": np.full_like(likeness, np.log(np.clip(len(vectors), _FEWEST_FIGURES, _MOST_FIGURES))),
        }
        for weights in earlier:
            same = expit(logits(features, weights)) * (photo_of[:, None] != photo_of)
            # In a film scene nearly everyone comes back, to the same side of the frame. At a party few do.
            recurrence = (same.max(1).sum() + 2) / (len(same) + 4)
            features |= {
                "likely_rival": _best_rival(same, photo_of),
                "recurrence": np.full_like(same, recurrence),
                "changes_side": (abs(across[:, None] - across) - _USUAL_MOVE) * (recurrence - _USUAL_RECURRENCE),
            }
        return features

    def _shares(self, vectors: np.ndarray, group: str) -> np.ndarray:
        return softmax(_SHARPNESS * vectors @ self.words[group].T, -1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def _cosines(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors) @ unit(vectors).T


def _within_album(vectors: np.ndarray) -> np.ndarray:
    """Cosines after whitening by the album's own figures: a uniform that all wear tells nobody apart."""
    strengths, axes = np.linalg.eigh(_cosines(vectors))
    strengths = strengths.clip(0) * min(1, _MOST_FIGURES / len(vectors))
    return _cosines(axes * np.sqrt(strengths / (1 + strengths)))


def _best_rival(scores: np.ndarray, photo_of: np.ndarray) -> np.ndarray:
    """For two figures, the best score of either with anyone else in the other's photo."""
    rival = np.empty_like(scores)
    for photo in set(photo_of):
        rival[photo_of == photo] = best_other(scores[photo_of == photo])
    return np.maximum(rival, rival.T)
