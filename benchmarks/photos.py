"""The visual stage a distinct photo, with person recall and mask IoU, on the COCO sample."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.coco import COCO

from benchmarks.baseline import Baseline
from benchmarks.timing import timed
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.visual.boxes import match_boxes
from vist_plus_plus.visual.cast import CastFinder, PhotoJob
from vist_plus_plus.visual.masks import decode_mask

LEAST_SHARE = 0.02  # of the photo, for a person's box to count


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    with contextlib.redirect_stdout(sys.stderr):
        coco = COCO(data / "coco/instances.json")
    paths = [str(data / "coco/images" / image["file_name"]) for image in coco.imgs.values()]
    finder, baseline = CastFinder(recipe), Baseline(recipe)
    list(finder.find(map(PhotoJob, paths[:16])))  # loading and warming up are not timed
    baseline(paths[0], [(0, 0, 99, 99)])
    ours, findings = timed(lambda: list(finder.find(map(PhotoJob, paths))))
    boxes = [[figure.box for figure in found.figures] for found in findings]
    theirs, seen = timed(lambda: list(map(baseline, paths, boxes)))

    people, found_by_baseline, overlaps = 0, 0, []
    for image, found, own, plain in zip(coco.imgs.values(), findings, boxes, seen, strict=True):
        least = LEAST_SHARE * image["width"] * image["height"]
        gold = [one for one in coco.imgToAnns[image["id"]] if not one["iscrowd"] and np.prod(one["bbox"][2:]) >= least]
        corners = [(x, y, x + width, y + height) for x, y, width, height in (one["bbox"] for one in gold)]
        people, found_by_baseline = people + len(gold), found_by_baseline + len(match_boxes(plain.detected, corners))
        for figure, person in match_boxes(own, corners):
            truth = coco.annToMask(gold[person]) > 0
            overlaps.append(
                [
                    (m & truth).sum() / (m | truth).sum()
                    for m in (decode_mask(found.figures[figure].mask), plain.masks[figure])
                ]
            )
    iou = np.mean(overlaps or [[0, 0]], 0)
    return {
        "seconds": ours / len(paths),
        "baseline_seconds": theirs / len(paths),
        "ratio": theirs / ours,
        "recall": len(overlaps) / people,
        "baseline_recall": found_by_baseline / people,
        "mask_iou": iou[0],
        "baseline_mask_iou": iou[1],
    }
