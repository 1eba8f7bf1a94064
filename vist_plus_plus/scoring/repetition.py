"""Inter-story repetition (Yao et al., 2019): the paper's DIV."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from vist_plus_plus.scoring.base import Score, ratio
from vist_plus_plus.scoring.stories import each, form_name, tokens_of


def inter_story_repetition(predictions: Sequence[Any], normalize: bool = False) -> Score:
    """`repetition`, 0 to 100: the share of all trigrams that repeat another. It grows with the number of stories."""
    stories = [
        list(zip(t, t[1:], t[2:], strict=False)) for t in each(predictions, lambda story: tokens_of(story, normalize))
    ]
    counts = Counter(trigram for story in stories for trigram in story)
    # Each story holds its share of the repeats, so that drawing it twice in a bootstrap makes no new ones.
    rows = [(sum(1 - 1 / counts[trigram] for trigram in story), len(story)) for story in stories]
    return Score(
        "inter_story_repetition",
        rows,
        lambda repeats, trigrams: {"repetition": 100 * ratio(repeats, trigrams)},
        {"n": 3, "form": form_name(normalize), "stories": len(stories)},
        distinct_stories=len(set(map(tuple, stories))),
    )
