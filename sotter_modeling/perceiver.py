"""The perceiver resampler: any number of frames to a fixed number of vectors."""

import torch
from torch import Tensor, nn

from sotter_modeling.attention import Attention, feed_forward
from sotter_modeling.configuration_sotter import SotterConfig


class PerceiverLayer(Attention):
    def __init__(self, config: SotterConfig, width: int) -> None:
        super().__init__(config, width, width)
        self.norm_media, self.norm_latents = nn.LayerNorm(width), nn.LayerNorm(width)
        self.feed_forward = feed_forward(width)

    def forward(self, latents: Tensor, patches: Tensor, mask: Tensor | None) -> Tensor:
        normed = self.norm_latents(latents)
        latents = latents + self.attend(normed, self.to_kv(torch.cat([self.norm_media(patches), normed], 1)), mask)
        return latents + self.feed_forward(latents)


class Perceiver(nn.Module):
    def __init__(self, config: SotterConfig) -> None:
        super().__init__()
        width = config.vision_config.hidden_size
        self.latents = nn.Parameter(torch.empty(config.num_latents, width))
        self.frame_embs = nn.Parameter(torch.empty(config.max_num_frames, width)) if config.max_num_frames else None
        self.layers = nn.ModuleList(PerceiverLayer(config, width) for _ in range(config.perceiver_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, patches: Tensor, frame_mask: Tensor | None = None) -> Tensor:
        """[media, frames, patches, width] to [media, latents, width]. `frame_mask` is False for padding."""
        media, frames, count, _ = patches.shape
        if self.frame_embs is not None:
            if frames > len(self.frame_embs):
                raise ValueError(f"this model takes at most {len(self.frame_embs)} photos an album, not {frames}")
            patches = patches + self.frame_embs[:frames, None]
        mask = None
        if frame_mask is not None:
            seen = frame_mask.to(patches.device).bool().repeat_interleave(count, 1)
            mask = torch.cat([seen, seen.new_ones(media, len(self.latents))], 1)[:, None, None]  # [media, 1, 1, keys]
        latents, patches = self.latents.expand(media, -1, -1), patches.flatten(1, 2)
        for layer in self.layers:
            latents = layer(latents, patches, mask)
        return self.norm(latents)
