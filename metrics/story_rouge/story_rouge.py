import evaluate

from vist_plus_plus.scoring.module import ScoringModule
from vist_plus_plus.scoring.rouge import rouge_lsum


class StoryRouge(ScoringModule, evaluate.Metric):
    """ROUGE-Lsum, as rouge-score computes it."""

    function = rouge_lsum
    inputs = ("predictions", "references")
