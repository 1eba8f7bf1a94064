import evaluate

from vist_plus_plus.scoring.coref import character_coref
from vist_plus_plus.scoring.module import ScoringModule


class CharacterCoref(ScoringModule, evaluate.Metric):
    """B³ over character chains, with plural mentions."""

    function = character_coref
    inputs = ("predictions", "references")
