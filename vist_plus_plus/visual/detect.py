"""Find the people in photos."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.runtime import loading, place, unmapped
from vist_plus_plus.visual.boxes import areas, ious


class Detections(NamedTuple):
    boxes: np.ndarray  # [found, 4], in pixels
    scores: np.ndarray
    is_person: np.ndarray


class Detector:
    def __init__(self, name: str, size: int, precision: str = "auto") -> None:
        with loading(name):
            self.processor = AutoImageProcessor.from_pretrained(name)
            model = AutoModelForObjectDetection.from_pretrained(name)
        self.person_labels = [label for label, word in model.config.id2label.items() if word.lower() == "person"]
        if not self.person_labels:
            raise VistppError(f"the detector {name} has no label `person`")
        _fold_batch_norms(model)
        self.model = unmapped(place(model, precision)).to(memory_format=torch.channels_last)
        keeps_shape = self.processor.size.get("shortest_edge")
        self.options = (
            {"size": {"shortest_edge": size, "longest_edge": round(size * 1333 / 800)}} if keeps_shape else {}
        )

    @torch.inference_mode()
    def __call__(self, images: Sequence[Image.Image]) -> list[Detections]:
        inputs = self.processor(images=list(images), return_tensors="pt", device=self.model.device, **self.options)
        outputs = self.model(**inputs.to(self.model.device, self.model.dtype))
        outputs.logits, outputs.pred_boxes = outputs.logits.float().cpu(), outputs.pred_boxes.float().cpu()
        found = self.processor.post_process_object_detection(outputs, 0.0, [image.size[::-1] for image in images])
        return [
            Detections(
                one["boxes"].numpy().astype(float).clip(0, image.size * 2),
                one["scores"].numpy(),
                np.isin(one["labels"].numpy(), self.person_labels),
            )
            for one, image in zip(found, images, strict=True)
        ]


def choose_people(found: Detections, size: tuple[int, int], recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
    """Boxes and scores of the people who matter, from left to right."""
    share = areas(found.boxes) / (size[0] * size[1])
    likely = np.flatnonzero(found.is_person & (found.scores > recipe.min_score) & (share >= max(recipe.min_area, 1e-9)))
    kept: list[int] = []
    for index in likely[np.argsort(-found.scores[likely], kind="stable")]:
        if ious(found.boxes[index], found.boxes[kept]).max(initial=0) <= recipe.max_overlap:
            kept.append(index)
    kept.sort(key=lambda index: -share[index])
    kept = [index for index in kept if share[index] >= recipe.min_area_of_largest * share[kept[0]]]
    kept = sorted(kept[: recipe.max_people], key=lambda index: found.boxes[index, 0])
    return found.boxes[kept], found.scores[kept]


def _fold_batch_norms(model: nn.Module) -> None:
    """Fold a ResNet's frozen batch norms into its convolutions: on a CPU they cost as much as those do."""
    for block in list(model.modules()):
        children = list(block.named_children())
        for (_, conv), (name, norm) in zip(children, children[1:], strict=False):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                mean, variance, weight, bias = map(norm.get_buffer, ("running_mean", "running_var", "weight", "bias"))
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, mean, variance, 1e-5, weight, bias
                )
                setattr(block, name, nn.Identity())
