"""The resolver's network: an encoder, a tagger for mentions, a scorer for pairs of them, and their traits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from vist_plus_plus.textual.reading import Traits

OUTSIDE, BEGIN, INSIDE = range(3)
_WIDTH = 256
_DISTANCES = 12
_MOST_TOKENS = 510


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


def encode_words(
    encoder: nn.Module, tokenizer: PreTrainedTokenizerBase, texts: Sequence[Sequence[str]]
) -> list[Tensor]:
    """One state a word, its first token's, for each text: [words, width]."""
    device = next(encoder.parameters()).device
    words = [list(text) for text in texts]
    batch = tokenizer(words, is_split_into_words=True, split_special_tokens=True, padding=True, return_tensors="pt")
    if batch["input_ids"].shape[1] > _MOST_TOKENS:  # not English: a few bytes of each word are all that fit
        room = max(1, _MOST_TOKENS // max(map(len, words)) - 1)
        return encode_words(
            encoder, tokenizer, [[w.encode()[:room].decode(errors="ignore") or "?" for w in t] for t in words]
        )
    states = encoder(**batch.to(device)).last_hidden_state.float()
    word_states = []
    for row, text in enumerate(texts):
        first_token = {word: token for token, word in reversed(list(enumerate(batch.word_ids(row))))}
        word_states.append(states[row, [first_token.get(word, 0) for word in range(len(text))]])
    return word_states
