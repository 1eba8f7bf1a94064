import evaluate

from vist_plus_plus.scoring.module import ScoringModule
from vist_plus_plus.scoring.readability import readability


class StoryReadability(ScoringModule, evaluate.Metric):
    """Flesch-Kincaid grade level, and words a story."""

    function = readability
