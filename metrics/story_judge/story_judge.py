import evaluate

from vist_plus_plus.scoring.judge import story_judge
from vist_plus_plus.scoring.module import ScoringModule


class StoryJudge(ScoringModule, evaluate.Metric):
    """A language model compares pairs of stories on the paper's six criteria."""

    function = story_judge
    inputs = ("predictions", "references", "photos")
    optional = ("photos",)
