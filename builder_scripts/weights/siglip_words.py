"""SigLIP's vectors for phrases. They are shipped, so that its text tower never has to be loaded."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from more_itertools import chunked
from torch.nn.functional import normalize
from transformers import AutoTokenizer, SiglipTextModel

from vist_plus_plus.recipes import FAST_ENCODER
from vist_plus_plus.runtime import loading, place


@torch.inference_mode()
def embed_phrases(phrases: Sequence[str]) -> np.ndarray:
    tokenizer, model = _text_tower()
    batches = (
        tokenizer(some, padding="max_length", max_length=64, return_tensors="pt") for some in chunked(phrases, 32)
    )
    vectors = torch.cat([model(**batch.to(model.device)).pooler_output for batch in batches])
    return normalize(vectors.double()).cpu().numpy()


@cache
def _text_tower() -> tuple[Any, Any]:
    with loading(FAST_ENCODER):
        return AutoTokenizer.from_pretrained(FAST_ENCODER), place(SiglipTextModel.from_pretrained(FAST_ENCODER))
