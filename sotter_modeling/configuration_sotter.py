"""The configuration of `sotter`, the paper's Otter model. The defaults are those of Otter-LLaMA-7B."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

LLAMA_7B = {"model_type": "llama", "vocab_size": 32004, "rms_norm_eps": 1e-6, "max_position_embeddings": 2048}
CLIP_LARGE = {
    "model_type": "clip_vision_model",
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "patch_size": 14,
}


class SotterConfig(PreTrainedConfig):
    """`max_num_frames` is the most photos an album can have. With None there are no frame embeddings, and no order."""

    model_type = "sotter"
    sub_configs = {"text_config": AutoConfig, "vision_config": AutoConfig}

    def __init__(
        self,
        text_config: Any = None,
        vision_config: Any = None,
        cross_attn_every_n_layers: int = 4,
        max_num_frames: int | None = 128,
        media_token_id: int = 32001,
        num_latents: int = 64,
        perceiver_layers: int = 6,
        num_heads: int = 8,
        head_width: int = 64,
        **options: Any,
    ) -> None:
        self.text_config, self.vision_config = (
            AutoConfig.for_model(**part) if isinstance(part, dict) else part
            for part in (text_config or LLAMA_7B, vision_config or CLIP_LARGE)
        )
        self.cross_attn_every_n_layers = cross_attn_every_n_layers
        self.max_num_frames = max_num_frames
        self.media_token_id = media_token_id
        self.num_latents, self.perceiver_layers = num_latents, perceiver_layers
        self.num_heads, self.head_width = num_heads, head_width
        super().__init__(**options)
