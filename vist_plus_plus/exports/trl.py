"""Marked photos and marked stories in the `messages` and `images` layout that TRL trains on."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets import Features, Image, List, Value

from vist_plus_plus.exports.hub import configs_header, write_parquet
from vist_plus_plus.files import new_folder
from vist_plus_plus.instruction import story_request
from vist_plus_plus.progress import progress
from vist_plus_plus.record import split_name
from vist_plus_plus.rows import Rows
from vist_plus_plus.visual.marks import draw_marks
from vist_plus_plus.visual.photos import jpeg_bytes

logger = logging.getLogger(__name__)
_CONTENT = {"type": Value("string"), "text": Value("string")}
_FEATURES = Features({"messages": List({"role": Value("string"), "content": List(_CONTENT)}), "images": List(Image())})


def export_trl(splits: Mapping[str, Rows], path: str | Path) -> None:
    """This export holds pixels: they are what is trained on."""
    with new_folder(path) as folder:
        for split, rows in splits.items():
            write_parquet(folder, split_name(split), _examples(rows), _FEATURES)
        (folder / "README.md").write_text(f"---\n{configs_header(folder, splits)}\n---\n", "utf-8")


def _examples(rows: Rows) -> Iterator[dict[str, Any]]:
    for index, record in enumerate(progress(rows, "stories", len(rows))):
        photos = [photo for photo in rows.photos(index) if photo]
        if not photos or len(photos) != len(record.markup):
            logger.warning("story %s is left out: it lacks a photo or its markup", record.story_id or index)
            continue
        question = [*[{"type": "image", "text": None}] * len(photos), {"type": "text", "text": story_request(record)}]
        answer = [{"type": "text", "text": "\n".join(record.markup)}]
        yield {
            "messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}],
            "images": [
                {"bytes": jpeg_bytes(draw_marks(photo, place, record.cast))} for place, photo in enumerate(photos)
            ],
        }
