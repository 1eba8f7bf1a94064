"""Match phrases against the most salient regions of photos, for GROOViST."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize
from transformers import AutoModel, AutoProcessor

from vist_plus_plus.runtime import loading, place
from vist_plus_plus.visual.detect import Detector
from vist_plus_plus.visual.photos import load_photo

REGIONS = 10


class RegionMatcher:
    def __init__(self, model: str, detector: str) -> None:
        with loading(model):
            self.processor, self.model = AutoProcessor.from_pretrained(model), place(AutoModel.from_pretrained(model))
        self.detector = Detector(detector, 480)
        self.regions = lru_cache(20_000)(self._regions)

    @staticmethod
    @lru_cache(1)
    def shared(model: str, detector: str) -> "RegionMatcher":
        """Systems are scored on the same photos, whose regions are then embedded once."""
        return RegionMatcher(model, detector)

    @torch.inference_mode()
    def best_cosines(self, phrases: Sequence[str], photos: Sequence[str]) -> list[float]:
        """For each phrase, its highest cosine with any region of any photo."""
        padding = True if self.model.config.model_type == "clip" else "max_length"  # SigLIP knows no other length
        length = self.model.config.text_config.max_position_embeddings
        tokens = self.processor.tokenizer(
            list(phrases), padding=padding, truncation=True, max_length=length, return_tensors="pt"
        )
        texts = _unit_vectors(self.model.get_text_features(**tokens.to(self.model.device)))
        regions = torch.cat([self.regions(str(photo), _changed(photo)) for photo in photos])
        return (texts @ regions.T).amax(1).tolist()

    def _regions(self, path: str, changed: int) -> torch.Tensor:
        image = load_photo(path).image
        (found,) = self.detector([image])
        boxes = found.boxes[np.argsort(-found.scores)[:REGIONS]].astype(int) + (0, 0, 1, 1)
        pixels = self.processor.image_processor(images=[image.crop(box) for box in boxes.tolist()], return_tensors="pt")
        return _unit_vectors(self.model.get_image_features(**pixels.to(self.model.device, self.model.dtype)))


def _unit_vectors(outputs: Any) -> torch.Tensor:
    return normalize(outputs.pooler_output.float()).cpu()


def _changed(path: str) -> int:
    return os.stat(path).st_ctime_ns if os.path.exists(path) else 0
