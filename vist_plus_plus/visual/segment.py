"""Turn boxes into masks with SAM."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate
from transformers import AutoConfig, AutoImageProcessor, SamModel

from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import loading, place, place_encoder

_BOXES_AT_ONCE = 16


class Segmenter(Protocol):
    def __call__(self, images: Sequence[Image.Image], boxes: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        """One boolean [height, width] mask for each box of each image."""


def load_segmenter(name: str, size: int, precision: str = "auto") -> Segmenter:
    with loading(name):
        return CheckpointSam(Path(name)) if name.endswith(".pth") else HubSam(name, size, precision)


class HubSam:
    """SAM from transformers. Below its own size, it looks only at the part of the photo that holds the boxes."""

    def __init__(self, name: str, size: int, precision: str) -> None:
        if AutoConfig.from_pretrained(name).model_type != "sam":
            raise VistppError(f"the segmenter {name} is not a SAM model")
        model = SamModel.from_pretrained(name)
        self.processor = AutoImageProcessor.from_pretrained(
            name, size={"longest_edge": size}, pad_size={"height": size, "width": size}
        )
        self.size, self.zooms = size, size < model.config.vision_config.image_size
        self.threshold = -1 if self.zooms else 0  # coarse logits lose thin limbs and edges
        if size != model.config.vision_config.image_size:
            _resize_input(model, size)
        self.model = place_encoder(model, precision, prefers_half=True)  # int8 costs it some mask IoU

    @torch.inference_mode()
    def __call__(self, images: Sequence[Image.Image], boxes: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        views = [self._view(*pair) for pair in zip(images, boxes, strict=True)]
        crops = [image.crop(view) for image, view in zip(images, views, strict=True)]
        pixels = self.processor(images=crops, return_tensors="pt", device=self.model.device)["pixel_values"]
        embedded = self.model.get_image_embeddings(pixels.to(self.model.dtype))
        masks = []
        for image, found, (x0, y0, x1, y1), own in zip(images, boxes, views, embedded, strict=True):
            side = max(x1 - x0, y1 - y0)
            prompts = torch.tensor(
                (found - (x0, y0, x0, y0)) * self.size / side, dtype=torch.float32, device=own.device
            )
            whole = np.zeros((len(found), image.height, image.width), bool)
            for start in range(0, len(found), _BOXES_AT_ONCE):
                some = slice(start, start + _BOXES_AT_ONCE)
                outputs = self.model(image_embeddings=own[None], input_boxes=prompts[None, some])
                best = outputs.pred_masks[0].take_along_dim(outputs.iou_scores[0].argmax(1)[:, None, None, None], 1)
                logits = interpolate(best.float(), (side, side), mode="bilinear")  # [boxes, 1, side, side]
                whole[some, y0:y1, x0:x1] = (logits[:, 0, : y1 - y0, : x1 - x0] > self.threshold).cpu().numpy()
            masks.append(list(whole))
        return masks

    def _view(self, image: Image.Image, boxes: np.ndarray) -> tuple[int, int, int, int]:
        if not self.zooms:
            return (0, 0, *image.size)
        low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        reach = max(0.6 * (high - low).max(), 16)
        x0, y0, x1, y1 = np.r_[(low + high) / 2 - reach, (low + high) / 2 + reach].clip(0, image.size * 2)
        return int(x0), int(y0), int(x1), int(y1)


def _resize_input(model: SamModel, size: int) -> None:
    encoder, grid = model.vision_encoder, size // model.config.vision_config.patch_size
    positions = encoder.get_parameter("pos_embed").detach().permute(0, 3, 1, 2)
    encoder.pos_embed = torch.nn.Parameter(interpolate(positions, (grid, grid), mode="bicubic").permute(0, 2, 3, 1))
    encoder.patch_embed.image_size = (size, size)
    model.config.prompt_encoder_config.image_embedding_size = grid
    model.prompt_encoder.image_embedding_size, model.prompt_encoder.input_image_size = (grid, grid), size


class CheckpointSam:
    """A `segment-anything` checkpoint, such as sam_vit_h_4b8939.pth."""

    def __init__(self, path: Path) -> None:
        try:
            from segment_anything import SamPredictor, sam_model_registry
        except ImportError:
            raise VistppError("a .pth checkpoint needs segment-anything: install the `paper` extra") from None
        size = re.search(r"vit_[blh]", path.name)
        if size is None:
            raise VistppError(f"{path}: the file's name must say which SAM it is: vit_b, vit_l or vit_h")
        self.predictor = SamPredictor(place(sam_model_registry[size[0]](checkpoint=str(path)), "float32"))

    def __call__(self, images: Sequence[Image.Image], boxes: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        masks = []
        for image, found in zip(images, boxes, strict=True):
            self.predictor.set_image(np.asarray(image))
            candidates = (self.predictor.predict(box=box) for box in found)
            masks.append([own[ratings.argmax()] for own, ratings, _ in candidates])
        return masks
