"""Gated cross-attention, through which the language model sees the photos."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sotter_modeling.attention import Attention, feed_forward
from sotter_modeling.configuration_sotter import SotterConfig


class Media(NamedTuple):
    """What each position may see: the vectors of the last `<image>` at or before it."""

    images: Tensor  # [batch, length]: `<image>` tokens so far
    latents: Tensor | None  # [batch, media * latents, width]
    keys_values: Tensor | None  # [batch, blocks, media * latents, 2 * inner], in place of `latents`


class MaskedAttention(Attention):
    def __init__(self, config: SotterConfig) -> None:
        super().__init__(config, config.text_config.hidden_size, config.vision_config.hidden_size)
        self.norm = nn.LayerNorm(config.text_config.hidden_size)
        self.num_latents = config.num_latents

    def forward(self, states: Tensor, keys_values: Tensor, count: Tensor) -> Tensor:
        medium = torch.arange(keys_values.shape[1], device=states.device) // self.num_latents + 1
        mask = medium == count.clamp(min=1)[:, None, :, None]  # [batch, 1, length, keys]
        return self.attend(self.norm(states), keys_values, mask) * (count > 0)[..., None]


class GatedCrossAttention(nn.Module):
    def __init__(self, config: SotterConfig, index: int) -> None:
        super().__init__()
        self.index = index
        self.attn, self.feed_forward = MaskedAttention(config), feed_forward(config.text_config.hidden_size)
        self.attn_gate, self.ff_gate = nn.Parameter(torch.empty(1)), nn.Parameter(torch.empty(1))

    def forward(self, states: Tensor, media: Media) -> Tensor:
        keys_values = self.attn.to_kv(media.latents) if media.keys_values is None else media.keys_values[:, self.index]
        states = states + self.attn_gate.tanh() * self.attn(
            states, keys_values.to(states.device), media.images.to(states.device)
        )
        return states + self.ff_gate.tanh() * self.feed_forward(states)


def look_first(layer: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A hook that runs a decoder layer's gated block before it, and leaves the language model's own code as it is."""
    rest = dict(kwargs)
    return (layer.gated_cross_attn_layer(args[0], rest.pop("media")).to(args[0].dtype), *args[1:]), rest
