"""Character richness: the paper's #CHAR and #MENTS."""

from collections.abc import Sequence
from typing import Any

from vist_plus_plus.scoring.base import Score
from vist_plus_plus.scoring.stories import each, record_of


def character_richness(predictions: Sequence[Any]) -> Score:
    """`characters` (distinct ids) and `mentions` (marked spans; a plural is one), as means a story."""
    stories = [[mention for part in record.mentions() for mention in part] for record in each(predictions, record_of)]
    rows = [(len({character for mention in story for character in mention.ids}), len(story), 1) for story in stories]
    return Score(
        "character_richness", rows, lambda ids, spans, count: {"characters": ids / count, "mentions": spans / count}, {}
    )
