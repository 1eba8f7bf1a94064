import evaluate

from vist_plus_plus.scoring.mauve import mauve
from vist_plus_plus.scoring.module import ScoringModule


class StoryMauve(ScoringModule, evaluate.Metric):
    """MAUVE (Pillutla et al., 2021) between generated and human stories."""

    function = mauve
    inputs = ("predictions", "references")
