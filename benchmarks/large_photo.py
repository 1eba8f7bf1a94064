"""A 24-megapixel JPEG against the same picture at 1024 pixels."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import timed
from vist_plus_plus.annotate import Annotator
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.visual.photos import load_photo

PHOTOS = ("343881687", "339676362", "343900148")  # the sharpest at hand


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    annotator, seconds = Annotator(recipe), {}
    with tempfile.TemporaryDirectory() as folder:
        for name in PHOTOS:
            image = load_photo(data / f"vist/photos/{name}.jpg", None).image
            large = image.resize(
                np.rint(np.multiply(image.size, (24e6 / np.prod(image.size)) ** 0.5)).astype(int).tolist()
            )
            large.save(Path(folder, f"large {name}.jpg"), quality=92)
            large.thumbnail((1024, 1024))
            large.save(Path(folder, f"small {name}.jpg"), quality=92)
        for size in ("large", "small"):
            records = [{"photos": [path]} for path in Path(folder).glob(f"{size}*")]
            seconds[size] = min(timed(lambda: list(annotator(records)))[0] for _ in range(3)) / len(PHOTOS)  # noqa: B023
    return {
        "seconds": seconds["large"],
        "seconds_at_1024": seconds["small"],
        "ratio": seconds["large"] / seconds["small"],
    }
