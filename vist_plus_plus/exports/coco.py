"""The people as one COCO instances file, for FiftyOne, CVAT and the like."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pycocotools import mask as coco

from vist_plus_plus.exports.names import portable_names
from vist_plus_plus.files import new_folder
from vist_plus_plus.progress import progress
from vist_plus_plus.record import Appearance, split_name
from vist_plus_plus.rows import Rows


def export_coco(splits: Mapping[str, Rows], path: str | Path) -> None:
    """Writes `SPLIT.json`. A person in a photo stands once, with their id in each story under `characters`."""
    names = portable_names(itertools.chain(*splits.values()))
    with new_folder(path) as folder:
        for split, rows in splits.items():
            images: dict[str, dict[str, Any]] = {}
            people: dict[Any, dict[str, Any]] = {}
            for index, record in enumerate(progress(rows, split, len(rows))):
                if not images.keys() >= set(record.photos):
                    sizes = {a.photo: a.mask.size[::-1] for c in record.cast for a in c.appearances if a.mask}
                    sizes |= {place: photo.size for place, photo in enumerate(rows.photos(index, 64)) if photo}
                    for place, (width, height) in sorted(sizes.items()):
                        image = {
                            "id": len(images) + 1,
                            "file_name": names[record.photos[place]],
                            "width": width,
                            "height": height,
                        }
                        images.setdefault(record.photos[place], image)
                for character, appearance in ((c, a) for c in record.cast for a in c.appearances):
                    if image_id := images.get(record.photos[appearance.photo], {}).get("id"):
                        person = people.setdefault(
                            (image_id, appearance.box), _annotation(len(people) + 1, image_id, appearance)
                        )
                        person["characters"].append({"story_id": record.story_id, "id": character.id})
            content = {
                "info": {},
                "licenses": [],
                "categories": [{"id": 1, "name": "person"}],
                "images": list(images.values()),
                "annotations": list(people.values()),
            }
            (folder / f"{split_name(split)}.json").write_text(json.dumps(content), "utf-8")


def _annotation(number: int, image_id: int, appearance: Appearance) -> dict[str, Any]:
    x0, y0, x1, y1 = appearance.box
    mask = appearance.mask and appearance.mask.model_dump(mode="json")
    return {
        "id": number,
        "image_id": image_id,
        "category_id": 1,
        "iscrowd": 0,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": int(coco.area(mask)) if mask else (x1 - x0) * (y1 - y0),
        "segmentation": mask or [],
        "characters": [],
    }
