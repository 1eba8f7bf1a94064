"""`sotter`, the paper's Otter: a vision encoder, a perceiver, and a language model with gated cross-attention."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForCausalLM, GenerationMixin, PreTrainedModel, initialization
from transformers.modeling_outputs import CausalLMOutputWithPast

from sotter_modeling.configuration_sotter import SotterConfig
from sotter_modeling.cross_attention import GatedCrossAttention, Media, look_first
from sotter_modeling.perceiver import Perceiver


class SotterModel(PreTrainedModel, GenerationMixin):
    config_class = SotterConfig
    config: SotterConfig
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True
    _supports_sdpa = _supports_flash_attn = _supports_attention_backend = True
    _no_split_modules = ["Perceiver"]
    _keys_to_ignore_on_load_unexpected = [r"\.inv_freq$", r"\.position_ids$"]

    def __init__(self, config: SotterConfig) -> None:
        super().__init__(config)
        self.vision_encoder = AutoModel.from_config(config.vision_config)
        self.perceiver = Perceiver(config)
        self.lang_encoder = AutoModelForCausalLM.from_config(config.text_config)
        step = config.cross_attn_every_n_layers
        for index, layer in enumerate(self.lang_encoder.get_decoder().layers[step - 1 :: step]):
            layer.gated_cross_attn_layer = GatedCrossAttention(config, index)
            layer.register_forward_pre_hook(look_first, with_kwargs=True)
        self.post_init()
        self.freeze()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, Perceiver):
            initialization.normal_(module.latents)
            if module.frame_embs is not None:
                initialization.zeros_(module.frame_embs)
        elif isinstance(module, nn.Linear):
            initialization.normal_(module.weight, std=module.in_features**-0.5)
        else:
            super()._init_weights(module)

    def initialize_weights(self) -> None:
        # The gated blocks lie inside the language model, which would leave their gates as they come.
        for block in self.gated_blocks():
            block.apply(self._init_weights)
            initialization.zeros_(block.attn_gate)
            initialization.zeros_(block.ff_gate)
        super().initialize_weights()

    def gated_blocks(self) -> list[GatedCrossAttention]:
        return [module for module in self.lang_encoder.modules() if isinstance(module, GatedCrossAttention)]

    def freeze(self) -> None:
        """Leave trainable what the paper trains: the perceiver, the gated blocks and both embeddings."""
        self.requires_grad_(False)
        for module in (self.perceiver, *self.gated_blocks(), self.get_input_embeddings(), self.get_output_embeddings()):
            for parameter in module.parameters():
                parameter.requires_grad = parameter.is_floating_point()  # quantised ones cannot learn

    def get_input_embeddings(self) -> Any:
        return self.lang_encoder.get_input_embeddings()

    def get_output_embeddings(self) -> Any:
        return self.lang_encoder.get_output_embeddings()

    def set_input_embeddings(self, embeddings: nn.Module) -> None:
        self.lang_encoder.set_input_embeddings(embeddings)

    def set_output_embeddings(self, embeddings: nn.Module) -> None:
        self.lang_encoder.set_output_embeddings(embeddings)

    def encode_media(self, pixel_values: Tensor, frame_mask: Tensor | None = None) -> Tensor:
        """[batch, media, frames, channels, height, width] to [batch, media * latents, width]."""
        if pixel_values.dim() != 6:
            raise ValueError(f"pixel_values must be (B, T, F, C, H, W), not {tuple(pixel_values.shape)}")
        batch, media, frames = pixel_values.shape[:3]
        states = self.vision_encoder(pixel_values.flatten(0, 2).to(self.vision_encoder.dtype)).last_hidden_state
        patch_size = self.config.vision_config.patch_size
        patches = states[
            :, -(pixel_values.shape[-2] // patch_size) * (pixel_values.shape[-1] // patch_size) :
        ]  # no CLS
        mask = None if frame_mask is None else frame_mask.flatten(0, 1)
        latents = self.perceiver(patches.unflatten(0, (batch * media, frames)), mask)
        return latents.unflatten(0, (batch, media)).flatten(1, 2)

    def forward(
        self,
        input_ids: Tensor,
        pixel_values: Tensor | None = None,
        frame_mask: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Any = None,
        labels: Tensor | None = None,
        media_keys_values: Tensor | None = None,
        media_count: Tensor | None = None,
        logits_to_keep: int = 0,
        **options: Any,
    ) -> CausalLMOutputWithPast:
        """`media_count` counts the `<image>` tokens up to each position. Without it, a cache holds all but these."""
        if media_keys_values is not None:
            latents, media = None, media_keys_values.shape[2] // self.config.num_latents
        elif pixel_values is not None:
            latents, media = self.encode_media(pixel_values, frame_mask), pixel_values.shape[1]
        else:
            raise ValueError("pixel_values are needed")
        if media_count is None:
            media_count = (input_ids == self.config.media_token_id).cumsum(1)
            if cache is not None and cache.get_seq_length():
                media_count = media_count + media - media_count[:, -1:]
            elif media_count.device.type != "meta" and media_count.max() > media:
                raise ValueError(f"the text has more <image> tokens than the {media} media in pixel_values")
        return self.lang_encoder(
            input_ids=input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            cache=cache,
            labels=labels,
            logits_to_keep=logits_to_keep,
            media=Media(media_count, latents, media_keys_values),
            **options,
        )

    def prepare_inputs_for_generation(self, input_ids: Tensor, **kwargs: Any) -> dict[str, Any]:
        inputs: dict[str, Any] = super().prepare_inputs_for_generation(input_ids, **kwargs)
        count = (input_ids == self.config.media_token_id).cumsum(1)
        return inputs | {"media_count": count[:, -inputs["input_ids"].shape[1] :]}

    @torch.no_grad()
    def generate(
        self, input_ids: Tensor, pixel_values: Tensor, frame_mask: Tensor | None = None, **options: Any
    ) -> Any:
        """As in transformers. The photos' keys and values are computed once, unless `use_cache=False`."""
        if options.get("use_cache") is False:
            return super().generate(input_ids, pixel_values=pixel_values, frame_mask=frame_mask, **options)
        latents = self.encode_media(pixel_values, frame_mask)
        keys_values = torch.stack([block.attn.to_kv(latents).to(latents.device) for block in self.gated_blocks()], 1)
        return super().generate(input_ids, media_keys_values=keys_values, **options)
