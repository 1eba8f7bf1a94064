"""The resolver's heads: a tagger for mentions, a scorer for pairs of them, and their traits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vist_plus_plus.textual.reading import Traits

OUTSIDE, BEGIN, INSIDE = range(3)
_WIDTH = 256
_DISTANCES = 12


class Heads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.tags = nn.Sequential(nn.Linear(width, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 3))
        self.mention = nn.Sequential(nn.Linear(2 * width, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH))
        self.traits = nn.Linear(_WIDTH, len(Traits._fields))
        self.distance = nn.Embedding(_DISTANCES, 16)
        self.same_head_word = nn.Embedding(2, 16)
        self.pair = nn.Sequential(nn.Linear(4 * _WIDTH + 32, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 4))

    def score_mentions(
        self, states: Tensor, spans: Sequence[tuple[int, int]], words: Sequence[str]
    ) -> tuple[Tensor, Tensor]:
        """Logits for the traits of each span of words, and for each pair in the order of `itertools.combinations`."""
        first, last = torch.tensor(spans, device=states.device).T
        mentions = self.mention(torch.cat([states[first], states[last - 1]], -1))  # [mentions, width]
        head_words = [words[end - 1].lower() for _, end in spans]
        head_ids = torch.tensor([head_words.index(word) for word in head_words], device=states.device)
        earlier, later = torch.triu_indices(len(spans), len(spans), 1, device=states.device)
        a, b = mentions[earlier], mentions[later]  # [pairs, width]
        distance = self.distance((later - earlier).clamp(max=_DISTANCES) - 1)
        same_head_word = self.same_head_word((head_ids[earlier] == head_ids[later]).long())
        return self.traits(mentions), self.pair(torch.cat([a, b, a * b, (a - b).abs(), distance, same_head_word], -1))
