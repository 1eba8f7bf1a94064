"""CIDEr, as the COCO caption tools compute it: CIDEr-D, with document frequencies from the references given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vist_plus_plus.scoring.base import Score, ratio
from vist_plus_plus.scoring.ngrams import ORDERS, Corpus
from vist_plus_plus.scoring.stories import form_name, token_pairs

_SIGMA = 6


def cider(predictions: Sequence[Any], references: Sequence[Any], normalize: bool = True) -> Score:
    """`cider`, 0 to 10. Papers print 100 times this."""
    corpus = Corpus(*token_pairs(predictions, references, normalize))
    texts, owner = len(corpus.owner), corpus.owner
    likeness = np.zeros(texts)  # of each reference to its prediction
    for predicted, wanted, place in corpus.counts():
        grams = max(predicted.gram.max(initial=0), wanted.gram.max(initial=0)) + 1
        pairs = np.sort(owner[wanted.text] * grams + wanted.gram)
        frequency = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % grams, minlength=grams)
        rarity = np.log(corpus.size) - np.log(frequency.clip(1))
        ours, theirs = predicted.times * rarity[predicted.gram], wanted.times * rarity[wanted.gram]
        norms = np.sqrt(np.bincount(predicted.text, ours**2, texts) + np.bincount(wanted.text, theirs**2, texts))
        shared = np.bincount(wanted.text, np.minimum(np.r_[ours, 0][place], theirs) * theirs, texts)
        likeness += ratio(shared, norms * norms[owner])
    bigrams = (corpus.lengths - 1).clip(0)  # their measure of length
    likeness *= np.exp(-((bigrams - bigrams[owner]) ** 2) / (2 * _SIGMA**2))
    scores = 10 / ORDERS * np.bincount(owner, likeness) / (np.bincount(owner) - 1)
    rows = np.column_stack([scores, np.ones(corpus.size)])
    return Score(
        "cider", rows, lambda total, count: {"cider": total / count}, {"variant": "D", "form": form_name(normalize)}
    )
