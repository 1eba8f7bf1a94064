"""Marked photos and marked stories in the `messages` and `images` layout that TRL trains on."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets import Features, Image, List, Value

from vist_plus_plus.errors import VistppError
from vist_plus_plus.exports.hub import configs_header, write_parquet
from vist_plus_plus.exports.pixels import with_jpegs
from vist_plus_plus.files import new_folder
from vist_plus_plus.instruction import story_request
from vist_plus_plus.progress import progress
from vist_plus_plus.record import split_name
from vist_plus_plus.rows import Rows

logger = logging.getLogger(__name__)
_CONTENT = {"type": Value("string"), "text": Value("string")}
_FEATURES = Features({"messages": List({"role": Value("string"), "content": List(_CONTENT)}), "images": List(Image())})


def export_trl(splits: Mapping[str, Rows], path: str | Path) -> None:
    """This export holds pixels: they are what is trained on."""
    with new_folder(path) as folder:
        for split, rows in splits.items():
            write_parquet(folder, split_name(split), _examples(rows), _FEATURES)
        filled = [split for split in splits if any(folder.glob(f"data/{split_name(split)}-*"))]
        if not filled:
            raise VistppError("no story has both its photos and its markup: annotate them first, or give --images")
        (folder / "README.md").write_text(f"---\n{configs_header(folder, filled)}\n---\n", "utf-8")


def _examples(rows: Rows) -> Iterator[dict[str, Any]]:
    for index, (record, photos) in enumerate(progress(with_jpegs(rows, marked=True), "stories", len(rows))):
        if not photos or not all(photos) or not record.markup:
            logger.warning("story %s is left out: it lacks a photo or its markup", record.story_id or index)
            continue
        question = [*[{"type": "image", "text": None}] * len(photos), {"type": "text", "text": story_request(record)}]
        answer = [{"type": "text", "text": "\n".join(record.markup)}]
        yield {
            "messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}],
            "images": photos,
        }
