"""Put `sotter-small` together from its base model and an adapter."""

import json
from pathlib import Path
from typing import Any

from peft import PeftConfig, PeftModel
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from sotter_modeling.configuration_sotter_small import SotterSmallConfig
from sotter_modeling.modeling_sotter_small import SotterSmallModel
from sotter_modeling.processing_sotter_small import SotterSmallProcessor
from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import dtype_for, loading

SHIPPED_WRITER = Path(__file__).parents[1] / "weights" / "writer"
VOCABULARY_FILE = "vocabulary.json"


def load_small(
    adapter: Path = SHIPPED_WRITER, precision: str = "auto"
) -> tuple[SotterSmallModel, SotterSmallProcessor]:
    base = str(PeftConfig.from_pretrained(str(adapter)).base_model_name_or_path)
    with loading(base):
        settings: dict[str, Any] = AutoConfig.from_pretrained(base).to_dict()
        if settings.pop("model_type") != "llama":
            raise VistppError(f"the writer's base model must have the LLaMA architecture, and {base} has not")
        model = SotterSmallModel.from_pretrained(base, config=SotterSmallConfig(**settings), dtype=dtype_for(precision))
        model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
        tokenizer = AutoTokenizer.from_pretrained(base)
    model.generation_config = GenerationConfig(eos_token_id=tokenizer.eos_token_id, pad_token_id=tokenizer.pad_token_id)
    tokenizer.chat_template = None  # the writer no longer chats
    return model, SotterSmallProcessor(tokenizer, json.loads((adapter / VOCABULARY_FILE).read_text("utf-8")))
