"""Make a `sotter` that is ready to train: from Otter's checkpoint, or from a vision encoder and a language model."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoImageProcessor, AutoModel, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from sotter_modeling.configuration_sotter import SotterConfig
from sotter_modeling.modeling_sotter import SotterModel
from sotter_modeling.otter_checkpoint import load_otter
from sotter_modeling.processing_sotter import END_OF_CHUNK, IMAGE, PAD, SPECIAL_TOKENS, SotterProcessor
from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import loading

OTTER = "luodian/OTTER-9B-INIT"
OTTER_TOKENIZER = "luodian/llama-7b-hf"
_FRAMES = 128
_TOKENS_A_STORY = 1024


def assemble(
    vision_encoder: str | Path, language_model: str | Path, **settings: Any
) -> tuple[SotterModel, SotterProcessor]:
    """Otter's architecture around two pretrained models. `settings` are `SotterConfig`'s."""
    with loading(vision_encoder):
        vision = AutoModel.from_pretrained(vision_encoder, dtype=torch.float32)
        vision = vision.vision_model if hasattr(vision.config, "vision_config") else vision
        images = AutoImageProcessor.from_pretrained(vision_encoder)
    with loading(language_model):
        language = AutoModelForCausalLM.from_pretrained(language_model, dtype=torch.float32)
        tokenizer = _tokenizer(language_model)
    if not hasattr(vision.config, "patch_size") or not hasattr(language.get_decoder(), "layers"):
        raise VistppError("the vision encoder must be a vision transformer, and the language model LLaMA-style")
    if len(tokenizer) > language.config.vocab_size:
        language.resize_token_embeddings(len(tokenizer))
    language.config.tie_word_embeddings = False
    every = min(4, language.config.num_hidden_layers)
    settings = {"cross_attn_every_n_layers": every, "media_token_id": tokenizer.convert_tokens_to_ids(IMAGE)} | settings
    model = SotterModel(SotterConfig(language.config, vision.config, **settings))
    model.vision_encoder.load_state_dict(vision.state_dict())
    model.lang_encoder.load_state_dict(language.state_dict(), strict=False)  # the gated blocks are new
    size = min(
        vision.config.image_size,
        images.crop_size["height"] if getattr(images, "do_center_crop", False) else vision.config.image_size,
    )
    return _ready(model, SotterProcessor(tokenizer, size, images.image_mean, images.image_std))


def from_otter(
    checkpoint: str | Path = OTTER, tokenizer: str | Path | None = None, **options: Any
) -> tuple[SotterModel, SotterProcessor]:
    """Upstream's weights, with frame embeddings of zero added if they have none."""
    has_own = Path(checkpoint, "tokenizer_config.json").exists()
    with loading(tokenizer := tokenizer or (checkpoint if has_own else OTTER_TOKENIZER)):
        words = _tokenizer(tokenizer)
    model = load_otter(checkpoint, words.convert_tokens_to_ids(IMAGE), **options)
    if model.perceiver.frame_embs is None:
        model.config.max_num_frames = _FRAMES
        model.perceiver.frame_embs = torch.nn.Parameter(
            model.perceiver.latents.new_zeros(_FRAMES, model.config.vision_config.hidden_size)
        )
    return _ready(model, SotterProcessor(words, model.config.vision_config.image_size))


def _tokenizer(name: str | Path) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.add_special_tokens({"extra_special_tokens": list(SPECIAL_TOKENS[:3])}, replace_extra_special_tokens=False)
    if tokenizer.pad_token is None:
        tokenizer.add_special_tokens({"pad_token": PAD})
    return tokenizer


def _ready(model: SotterModel, processor: SotterProcessor) -> tuple[SotterModel, SotterProcessor]:
    """The paper decodes greedily."""
    tokenizer = processor.tokenizer
    model.generation_config = GenerationConfig(
        max_new_tokens=_TOKENS_A_STORY,
        eos_token_id=[tokenizer.convert_tokens_to_ids(END_OF_CHUNK), tokenizer.eos_token_id],
        pad_token_id=tokenizer.pad_token_id,
        suppress_tokens=[model.config.media_token_id],
    )
    return model, processor
