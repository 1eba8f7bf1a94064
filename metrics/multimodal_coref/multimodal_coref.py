import evaluate

from vist_plus_plus.scoring.coref import multimodal_coref
from vist_plus_plus.scoring.module import ScoringModule


class MultimodalCoref(ScoringModule, evaluate.Metric):
    """The paper's COREF: B³ precision of multimodal chains against gold visual chains."""

    function = multimodal_coref
    inputs = ("predictions", "references")
