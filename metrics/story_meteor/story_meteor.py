import evaluate

from vist_plus_plus.scoring.meteor import meteor
from vist_plus_plus.scoring.module import ScoringModule


class StoryMeteor(ScoringModule, evaluate.Metric):
    """METEOR on exact and stem matches, without Java."""

    function = meteor
    inputs = ("predictions", "references")
