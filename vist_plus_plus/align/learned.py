"""The default aligner: fitted weights for the evidence."""

import json
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from vist_plus_plus.align.beliefs import beliefs_alone, choose, left_by_rivals, odds_of
from vist_plus_plus.align.evidence import TextualChains, count_features, figure_features, resemblance_of
from vist_plus_plus.linear import logits
from vist_plus_plus.record import Record
from vist_plus_plus.shipped import WEIGHTS

Features = dict[str, np.ndarray]


class Aligner(NamedTuple):
    weights: Mapping[str, float]
    words: Mapping[str, np.ndarray]  # what each looks like, to the learned matcher's encoder

    def features(self, record: Record, chains: TextualChains, looks: np.ndarray | None) -> tuple[Features, Features]:
        resemblance = resemblance_of(chains.words, looks, self.words)
        return figure_features(record, chains, resemblance), count_features(record, chains)

    def odds(self, features: Features) -> np.ndarray:
        return odds_of(logits(features, self.weights))

    def match(self, record: Record, chains: TextualChains, looks: np.ndarray | None) -> list[tuple[int, int]]:
        odds, count_odds = map(self.odds, self.features(record, chains, looks))
        return choose(beliefs_alone(odds * left_by_rivals(odds, count_odds), count_odds))


@cache
def shipped_aligner() -> Aligner:
    folder = WEIGHTS / "aligner"
    return Aligner(json.loads((folder / "aligner.json").read_text("utf-8")), load_file(folder / "words.safetensors"))
