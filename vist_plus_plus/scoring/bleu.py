"""Corpus BLEU-4, as the COCO caption tools compute it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vist_plus_plus.scoring.base import Score
from vist_plus_plus.scoring.ngrams import ORDERS, Corpus
from vist_plus_plus.scoring.stories import form_name, token_pairs

_TINY, _SMALL = 1e-15, 1e-9  # their guards against zeros


def bleu(predictions: Sequence[Any], references: Sequence[Any], normalize: bool = True) -> Score:
    """`bleu`, 0 to 1. The brevity penalty takes each story's closest reference length."""
    ours, theirs = token_pairs(predictions, references, normalize)
    corpus = Corpus(ours, theirs)
    lengths = corpus.lengths[: corpus.size]
    closest = [
        min(map(len, own), key=lambda n: (abs(n - len(story)), n)) for story, own in zip(ours, theirs, strict=True)
    ]
    columns: list[Any] = [lengths, closest, *((lengths - order).clip(0) for order in range(ORDERS))]
    for predicted, wanted, place in corpus.counts():
        most = np.zeros(len(predicted.times) + 1, int)
        np.maximum.at(most, place, wanted.times)
        columns.append(np.bincount(predicted.text, np.minimum(predicted.times, most[:-1]), corpus.size))
    return Score("bleu", np.transpose(columns), _aggregate, {"order": ORDERS, "form": form_name(normalize)})


def _aggregate(length: Any, wanted_length: Any, *sums: Any) -> dict[str, Any]:
    precisions = (np.array(sums[ORDERS:]) + _TINY) / (np.array(sums[:ORDERS]) + _SMALL)
    brevity = np.exp(np.minimum(0, 1 - (wanted_length + _SMALL) / (length + _TINY)))
    return {"bleu": precisions.prod(0) ** (1 / ORDERS) * brevity}
