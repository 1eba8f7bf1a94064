"""The paper's visual stage, plainly written, with the smallest published models: float32, one photo at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection, SamModel, SamProcessor, SiglipVisionModel

from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Box
from vist_plus_plus.runtime import best_device, loading
from vist_plus_plus.visual.photos import load_photo


class Seen(NamedTuple):
    detected: np.ndarray  # its own boxes of people
    masks: list[np.ndarray]  # of the boxes that it was given


class Baseline:
    """DETR-R50 at 800 pixels, SAM-B at 1024, and SigLIP 2 on each crop."""

    def __init__(self, recipe: Recipe) -> None:
        self.device, self.min_score = best_device(), recipe.min_score
        with loading("of the baseline"):
            self.detr = AutoModelForObjectDetection.from_pretrained(recipe.detector).to(self.device)
            self.sam = SamModel.from_pretrained(recipe.segmenter).to(self.device)
            self.siglip = SiglipVisionModel.from_pretrained(recipe.encoder).to(self.device)
            self.for_detr, self.for_siglip = map(AutoImageProcessor.from_pretrained, (recipe.detector, recipe.encoder))
            self.for_sam = SamProcessor.from_pretrained(recipe.segmenter)

    @torch.inference_mode()
    def __call__(self, path: str, boxes: Sequence[Box]) -> Seen:
        """It segments and embeds `boxes`, the people whom ours found, so that both do the same job."""
        image = load_photo(path, None).image
        outputs = self.detr(**self.for_detr(images=image, return_tensors="pt").to(self.device))
        (found,) = self.for_detr.post_process_object_detection(outputs, self.min_score, [image.size[::-1]])
        detected = found["boxes"][found["labels"] == self.detr.config.label2id["person"]].cpu().numpy()
        if not boxes:
            return Seen(detected, [])
        inputs = self.for_sam(image, input_boxes=[[list(map(float, box)) for box in boxes]], return_tensors="pt").to(
            self.device
        )
        outputs = self.sam(**inputs)
        (candidates,) = self.for_sam.post_process_masks(
            outputs.pred_masks, inputs["original_sizes"], inputs["reshaped_input_sizes"]
        )
        masks = list(candidates[range(len(boxes)), outputs.iou_scores[0].argmax(1)].cpu().numpy())
        for box, mask in zip(boxes, masks, strict=True):
            crop = Image.fromarray(np.asarray(image) * mask[..., None]).crop(box)
            self.siglip(**self.for_siglip(images=crop, return_tensors="pt").to(self.device))
        return Seen(detected, masks)
