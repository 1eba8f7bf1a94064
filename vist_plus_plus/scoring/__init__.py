"""Every metric as a plain function that gives a `Score`. Importing this never imports torch."""

from vist_plus_plus.scoring.base import Score, paired_test
from vist_plus_plus.scoring.bleu import bleu
from vist_plus_plus.scoring.cider import cider
from vist_plus_plus.scoring.coref import character_coref, multimodal_coref
from vist_plus_plus.scoring.groovist import groovist
from vist_plus_plus.scoring.grounding import character_grounding
from vist_plus_plus.scoring.judge import story_judge
from vist_plus_plus.scoring.mauve import mauve
from vist_plus_plus.scoring.meteor import meteor
from vist_plus_plus.scoring.readability import readability
from vist_plus_plus.scoring.repetition import inter_story_repetition
from vist_plus_plus.scoring.richness import character_richness
from vist_plus_plus.scoring.rouge import rouge_lsum

__all__ = [
    "Score",
    "bleu",
    "character_coref",
    "character_grounding",
    "character_richness",
    "cider",
    "groovist",
    "inter_story_repetition",
    "mauve",
    "meteor",
    "multimodal_coref",
    "paired_test",
    "readability",
    "rouge_lsum",
    "story_judge",
]
