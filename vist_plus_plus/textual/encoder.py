"""Encode many texts as one unpadded row, so that no work goes to padding outside attention."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModel, AutoTokenizer, PreTrainedTokenizerBase

_PACKED = "vistpp_packed"
_MOST_TOKENS = 510


def load_text_encoder(name: str, **options: Any) -> tuple[Any, PreTrainedTokenizerBase]:
    """A model of BERT's family, and its tokenizer, for `encode_words`."""
    model = AutoModel.from_pretrained(name, add_pooling_layer=False, attn_implementation=_PACKED, **options)
    return model, AutoTokenizer.from_pretrained(name, add_prefix_space=True)


def encode_words(encoder: Any, tokenizer: PreTrainedTokenizerBase, texts: Sequence[Sequence[str]]) -> list[Tensor]:
    """One state a word, its first token's, for each text: [words, width]."""
    words = [list(text) for text in texts]
    batch = tokenizer(words, is_split_into_words=True, split_special_tokens=True, padding=True, return_tensors="pt")
    if batch["input_ids"].shape[1] > _MOST_TOKENS:  # not English: a few bytes of each word are all that fit
        room = max(1, _MOST_TOKENS // max(map(len, words)) - 1)
        return encode_words(
            encoder, tokenizer, [[w.encode()[:room].decode(errors="ignore") or "?" for w in t] for t in words]
        )
    is_token = batch.to(encoder.device)["attention_mask"].bool()  # [texts, longest]
    tokens = batch["input_ids"][is_token][None]
    first_position = getattr(encoder.embeddings, "padding_idx", -1) + 1  # RoBERTa does not count from 0
    positions = is_token.nonzero()[None, :, 1] + first_position
    outputs = encoder(tokens, token_type_ids=torch.zeros_like(tokens), position_ids=positions, is_token=is_token)
    word_states = []
    for row, states in enumerate(outputs.last_hidden_state[0].float().split(is_token.sum(1).tolist())):
        first_token = {word: token for token, word in reversed(list(enumerate(batch.word_ids(row))))}
        word_states.append(states[[first_token.get(word, 0) for word in range(len(texts[row]))]])
    return word_states


def _packed_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, scaling: float, is_token: Tensor, **_: Any
) -> tuple[Tensor, None]:
    """Plain products: on a CPU, and for texts this short, they are twice as fast as torch's fused attention."""
    source = is_token.flatten().cumsum(0) - 1  # padding repeats its text's last token
    query, key, value = (
        packed[0].transpose(0, 1).index_select(0, source).unflatten(0, is_token.shape).transpose(1, 2)
        for packed in (query * scaling, key, value)
    )  # [texts, heads, longest, width]
    scores = (query @ key.transpose(2, 3)).add_(is_token[:, None, None].to(query.dtype).log())
    attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(0, 1)
    return attended.index_select(0, is_token.flatten().nonzero()[:, 0])[None], None


AttentionInterface.register(_PACKED, _packed_attention)
