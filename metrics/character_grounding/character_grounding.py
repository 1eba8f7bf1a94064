import evaluate

from vist_plus_plus.scoring.grounding import character_grounding
from vist_plus_plus.scoring.module import ScoringModule


class CharacterGrounding(ScoringModule, evaluate.Metric):
    """Whether mentions fall on photos that show the people they point at."""

    function = character_grounding
    inputs = ("predictions", "references")
    optional = ("references",)
