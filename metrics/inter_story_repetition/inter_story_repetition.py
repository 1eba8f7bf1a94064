import evaluate

from vist_plus_plus.scoring.module import ScoringModule
from vist_plus_plus.scoring.repetition import inter_story_repetition


class InterStoryRepetition(ScoringModule, evaluate.Metric):
    """The paper's DIV: how many trigrams repeat across stories."""

    function = inter_story_repetition
