"""Embed crops of people with a Hub vision model or with OpenCLIP."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from more_itertools import chunked
from PIL import Image
from torch.nn.functional import normalize
from transformers import AutoConfig, AutoImageProcessor, AutoModel, CLIPVisionModelWithProjection, SiglipVisionModel

from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import best_device, dtype_for, loading, place, place_encoder

OPEN_CLIP = "open_clip:"
_CROPS_AT_ONCE = {"cpu": 8, "cuda": 64}


class Encoder(Protocol):
    def __call__(self, crops: Sequence[Image.Image]) -> np.ndarray:
        """Unit vectors: [crops, width]."""


def load_encoder(name: str, precision: str = "auto") -> Encoder:
    """`name` is a Hub id, a folder, or `open_clip:ARCHITECTURE:WEIGHTS`."""
    with loading(name):
        return OpenClipEncoder(name, precision) if name.startswith(OPEN_CLIP) else HubEncoder(name, precision)


class HubEncoder:
    def __init__(self, name: str, precision: str) -> None:
        config = AutoConfig.from_pretrained(name)
        # The text tower is most of these models' weights, and is not needed.
        towers = {"siglip": SiglipVisionModel, "clip": CLIPVisionModelWithProjection}
        model = towers.get(config.model_type, AutoModel).from_pretrained(name, dtype=dtype_for(precision))
        self.model = place_encoder(model, precision)
        self.processor = AutoImageProcessor.from_pretrained(name)

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Image.Image]) -> np.ndarray:
        vectors = []
        for some in chunked(crops, _CROPS_AT_ONCE[best_device().type]):
            pixels = self.processor(images=some, return_tensors="pt", device=self.model.device)["pixel_values"]
            outputs = self.model(pixel_values=pixels.to(self.model.dtype))
            vectors.append(outputs.get("image_embeds", outputs.get("pooler_output")).flatten(1))
        return normalize(torch.cat(vectors).float()).cpu().numpy()


class OpenClipEncoder:
    def __init__(self, name: str, precision: str) -> None:
        try:
            import open_clip
        except ImportError:
            raise VistppError(f"{name} needs open_clip_torch: install the `paper` extra") from None
        architecture, _, weights = name.removeprefix(OPEN_CLIP).partition(":")
        if not weights:
            raise VistppError(f"{name}: name the weights too, as in open_clip:ViT-B-32:laion2b_s34b_b79k")
        try:
            model, _, self.prepare = open_clip.create_model_and_transforms(architecture, weights)
        except RuntimeError as error:
            raise OSError(error) from error
        self.model, self.dtype = place(model.visual, precision), dtype_for(precision)

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Image.Image]) -> np.ndarray:
        pixels = torch.stack([self.prepare(crop) for crop in crops]).to(best_device(), self.dtype)
        vectors = [self.model(some) for some in pixels.split(_CROPS_AT_ONCE[pixels.device.type])]
        return normalize(torch.cat(vectors).float()).cpu().numpy()
