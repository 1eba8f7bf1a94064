import evaluate

from vist_plus_plus.scoring.groovist import groovist
from vist_plus_plus.scoring.module import ScoringModule


class Groovist(ScoringModule, evaluate.Metric):
    """GROOViST (Surikuchi et al., 2023): how well noun phrases match regions of the photos."""

    function = groovist
    inputs = ("predictions", "photos")
