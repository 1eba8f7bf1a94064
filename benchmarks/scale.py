"""`vistpp build` on generated sources of 5,000 and 50,000 stories in VIST's official layout."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from vist_plus_plus.recipes import Recipe
from vist_plus_plus.sources import read_source

SIZES = (5_000, 50_000)


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    settings = [
        word
        for name, value in recipe.model_dump(exclude_defaults=True).items()
        for word in ("--set", f"{name}={value}")
    ]
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_source(data, Path(folder, "train.story-in-sequence.json"), size)
            command = [
                "build",
                folder,
                "--images",
                str(data / "vist/photos"),
                "--cache-dir",
                f"{folder}/cache",
                *settings,
            ]
            started = time.perf_counter()
            process = subprocess.Popen([sys.executable, "-m", "builder_scripts.cli", *command], stdout=sys.stderr)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise RuntimeError(f"the build of {size} stories failed")
            figures |= {
                f"seconds_{size}": time.perf_counter() - started,
                f"processor_seconds_{size}": usage.ru_utime + usage.ru_stime,
                f"gigabytes_{size}": usage.ru_maxrss * 1024 / 1e9,
            }
    return figures


def write_source(data: Path, path: Path, size: int) -> None:
    """Photos repeat. Each story is five sentences drawn anew, and two or three share a sequence, as in VIST."""
    rng = random.Random(0)
    photos = sorted(photo.stem for photo in (data / "vist/photos").iterdir())
    stories = [record.sentences for record in read_source(data / "vist/val_stories.json")]
    sequences = [rng.sample(photos, 5) for _ in range(size * 2 // 5)]
    annotations = [
        [
            {
                "story_id": str(story),
                "album_id": str(story // 5),
                "photo_flickr_id": photo,
                "worker_arranged_photo_order": place,
                "original_text": rng.choice(stories)[place],
            }
        ]
        for story in range(size)
        for place, photo in enumerate(sequences[story * 2 // 5])
    ]
    path.write_text(json.dumps({"images": [{"id": photo} for photo in photos], "annotations": annotations}), "utf-8")
