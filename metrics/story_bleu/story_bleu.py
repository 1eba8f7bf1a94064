import evaluate

from vist_plus_plus.scoring.bleu import bleu
from vist_plus_plus.scoring.module import ScoringModule


class StoryBleu(ScoringModule, evaluate.Metric):
    """Corpus BLEU-4, as pycocoevalcap computes it."""

    function = bleu
    inputs = ("predictions", "references")
