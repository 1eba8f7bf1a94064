"""ROUGE-Lsum, as rouge-score computes it without stemming, on bit-parallel common subsequences."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from vist_plus_plus.scoring.base import Score
from vist_plus_plus.scoring.stories import form_name, reference_pairs, text_of, tokens_of

_WORD = re.compile(r"[a-z0-9]+")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def rouge_lsum(predictions: Sequence[Any], references: Sequence[Any], normalize: bool = True) -> Score:
    """`rouge_lsum`, 0 to 1: the mean over stories of the F1 with the best reference.

    Sentences end at `.`, `!` and `?`; without `normalize`, at line ends.
    """

    @cache
    def sentences_in(text: str) -> list[list[str]]:
        lines = _SENTENCE_END.split(" ".join(tokens_of(text))) if normalize else text.lower().split("\n")
        return [words for line in lines if (words := _WORD.findall(line))]

    rows = []
    for ours, theirs in zip(
        *reference_pairs(predictions, references, lambda story: sentences_in(text_of(story))), strict=True
    ):
        prediction = _Prediction(ours)
        rows.append((max(map(prediction.f1, theirs)), 1))
    return Score(
        "rouge_lsum",
        rows,
        lambda total, count: {"rouge_lsum": total / count},
        {"stem": "no", "form": form_name(normalize)},
    )


class _Prediction:
    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.counts = Counter(word for sentence in sentences for word in sentence)
        self.sentences = []
        for sentence in sentences:
            places: dict[str, int] = {}  # a bit for each place that the word stands in
            for place, word in enumerate(sentence):
                places[word] = places.get(word, 0) | 1 << place
            self.sentences.append((places, (1 << len(sentence)) - 1))

    def f1(self, reference: Sequence[Sequence[str]]) -> float:
        hits: Counter[str] = Counter()
        for sentence in reference:
            known = [word for word in sentence if word in self.counts]
            union = {place for places, full in self.sentences for place in _common_subsequence(known, places, full)}
            hits.update([known[place] for place in union])
        right = (hits & self.counts).total()
        return 2 * right / (self.counts.total() + sum(map(len, reference))) if right else 0.0


def _common_subsequence(reference: Sequence[str], places: dict[str, int], full: int) -> list[int]:
    """The places in `reference` of a longest common subsequence, breaking ties as rouge-score does.

    A row of the usual table is one integer, with a bit that is 0 where the length goes up.
    """
    row, steps = full, []
    for index, word in enumerate(reference):
        if matches := places.get(word):
            above, kept = row, row & matches
            row = (row + kept | row - kept) & full
            steps.append((index, matches, above, row))
    found, columns = [], full
    for index, matches, above, row in reversed(steps):
        # Go left for as long as that keeps more than going up would, unless a match comes first.
        while (
            columns
            and not matches & (columns + 1 >> 1)
            and (~row & columns >> 1).bit_count() > (~above & columns).bit_count()
        ):
            columns >>= 1
        if matches & (columns + 1 >> 1):
            found.append(index)
            columns >>= 1
    return found
