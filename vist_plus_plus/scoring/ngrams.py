"""Count the n-grams of predictions and references together, as arrays."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

ORDERS = 4


class Counts(NamedTuple):
    """One entry for each distinct n-gram of each text, sorted by text and then by n-gram."""

    text: np.ndarray
    gram: np.ndarray
    times: np.ndarray


class Corpus:
    """Texts are numbered predictions first. Each reference has an `owner`: the prediction that it is for."""

    def __init__(self, predictions: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]) -> None:
        texts = [*predictions, *itertools.chain.from_iterable(references)]
        self.size, self.lengths = len(predictions), np.array([len(text) for text in texts], int)
        self.owner = np.r_[
            np.arange(self.size), np.repeat(np.arange(self.size), [len(own) for own in references])
        ].astype(int)
        words = list(itertools.chain.from_iterable(texts))
        number_of = dict(zip(dict.fromkeys(words), itertools.count()))
        self._words = np.fromiter(map(number_of.__getitem__, words), np.int64, len(words))

    def counts(self) -> Iterator[tuple[Counts, Counts, np.ndarray]]:
        """For each order: the predictions' counts, the references', and where each of the latter stands in the former.

        That place is -1 where the reference's prediction lacks the n-gram.
        """
        text, grams, base = np.repeat(np.arange(len(self.lengths)), self.lengths), self._words, len(self._words) + 1
        for order in range(ORDERS):
            if order:
                grams = np.unique(grams[:-1] * base + self._words[order:], return_inverse=True)[1]
            whole = text[: len(grams)] == text[order:]
            keys, count = np.unique(text[: len(grams)][whole] * base + grams[whole], return_counts=True)
            split = np.searchsorted(keys, self.size * base)
            ours, theirs = (
                Counts(*np.divmod(keys[part], base), count[part]) for part in (np.s_[:split], np.s_[split:])
            )
            wanted = self.owner[theirs.text] * base + theirs.gram
            place = np.searchsorted(keys[:split], wanted)
            yield ours, theirs, np.where(np.r_[keys[:split], -1][place] == wanted, place, -1)
