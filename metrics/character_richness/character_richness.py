import evaluate

from vist_plus_plus.scoring.module import ScoringModule
from vist_plus_plus.scoring.richness import character_richness


class CharacterRichness(ScoringModule, evaluate.Metric):
    """The paper's #CHAR and #MENTS."""

    function = character_richness
