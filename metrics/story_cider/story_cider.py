import evaluate

from vist_plus_plus.scoring.cider import cider
from vist_plus_plus.scoring.module import ScoringModule


class StoryCider(ScoringModule, evaluate.Metric):
    """CIDEr-D, as pycocoevalcap computes it."""

    function = cider
    inputs = ("predictions", "references")
