"""METEOR without Java: Meteor 1.5's English parameters, on exact and stem matches only."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import snowballstemmer

from vist_plus_plus.scoring.base import Score
from vist_plus_plus.scoring.stories import form_name, token_pairs

_ALPHA, _BETA, _GAMMA = 0.85, 0.2, 0.6
_STEM_WEIGHT = 0.6


def meteor(predictions: Sequence[Any], references: Sequence[Any], normalize: bool = True) -> Score:
    """`meteor`, 0 to 1, from the counts of each story's best reference, summed over the corpus."""
    stem = cache(snowballstemmer.stemmer("english").stemWord)
    rows = []
    for ours, theirs in zip(*token_pairs(predictions, references, normalize), strict=True):
        stems = list(map(stem, ours))
        rows.append(
            max((_counts(ours, stems, other, list(map(stem, other))) for other in theirs), key=lambda row: _score(*row))
        )
    settings = {"match": "exact+stem", "parameters": f"{_ALPHA},{_BETA},{_GAMMA}", "form": form_name(normalize)}
    return Score("meteor", rows, lambda *totals: {"meteor": _score(*totals)}, settings)


def _counts(
    words: Sequence[str], stems: Sequence[str], other_words: Sequence[str], other_stems: Sequence[str]
) -> tuple[float, ...]:
    partner: dict[int, int] = {}
    _match(words, other_words, partner)
    exact = len(partner)
    _match(stems, other_stems, partner)
    chunks = sum(partner.get(place - 1) != other - 1 for place, other in partner.items())
    is_perfect = chunks == 1 and len(partner) == len(words) == len(other_words)
    return (
        exact + _STEM_WEIGHT * (len(partner) - exact),
        len(partner),
        0 if is_perfect else chunks,
        len(words),
        len(other_words),
    )


def _match(ours: Sequence[str], theirs: Sequence[str], partner: dict[int, int]) -> None:
    """Pair free words, from left to right: to go on with a chunk, else to start one, else with the nearest."""
    free, taken = defaultdict(list), set(partner.values())
    for place, word in enumerate(theirs):
        if place not in taken:
            free[word].append(place)
    for place, word in enumerate(ours):
        if place in partner or not (options := free.get(word)):
            continue
        chosen = options[0]
        if len(options) > 1:
            follows, then = partner.get(place - 1, -2) + 1, ours[place + 1 : place + 2]
            chosen = min(options, key=lambda o: (o != follows, theirs[o + 1 : o + 2] != then, abs(o - place)))
        options.remove(chosen)
        partner[place] = chosen


def _score(weight: Any, matches: Any, chunks: Any, length: Any, other_length: Any) -> Any:
    mean = weight / (_ALPHA * other_length + (1 - _ALPHA) * length + 1e-12)
    return mean * (1 - _GAMMA * (chunks / (matches + 1e-12)) ** _BETA)
