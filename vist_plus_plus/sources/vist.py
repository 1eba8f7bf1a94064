"""VIST's official story-in-sequence files, and the digest of them that research code passes around."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.sources import records
from vist_plus_plus.sources.photo_folder import PhotoFolder

SPLITS = {"train": "train", "val": "validation", "test": "test"}


def official_files(folder: Path) -> list[Path]:
    """As the archive unpacks: in the folder, or in `sis` below it."""
    files = [*folder.glob("*.story-in-sequence.json"), *folder.glob("*/*.story-in-sequence.json")]
    order: list[str | None] = [*SPLITS.values(), None]
    return sorted(files, key=lambda file: (order.index(_split_of(file)), file))


def read(content: dict[str, Any], path: Path, photos: PhotoFolder) -> Iterator[Record]:
    stories = defaultdict(list)
    try:
        urls = {str(image["id"]): image.get("url_o") or image.get("url_m") or "" for image in content.get("images", ())}
        for (annotation,) in content["annotations"]:
            if annotation.get("tier", "").startswith("description"):
                raise VistppError(f"{path}: holds descriptions in isolation, not stories; use a story-in-sequence file")
            stories[str(annotation["story_id"])].append(annotation)
        for story_id, parts in stories.items():
            parts.sort(key=lambda part: int(part["worker_arranged_photo_order"]))
            photo_ids = [str(part["photo_flickr_id"]) for part in parts]
            fields = {
                "story_id": story_id,
                "album_id": parts[0].get("album_id"),
                "split": _split_of(path),
                "photos": [photos.by_id(photo_id, urls.get(photo_id, "")) for photo_id in photo_ids],
                "photo_ids": photo_ids,
                "photo_urls": [urls.get(photo_id, "") for photo_id in photo_ids],
                "sentences": [part.get("original_text") or part["text"] for part in parts],
            }
            yield as_record(fields, f"{path}, story {story_id}")
    except VistppError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise VistppError(f"{path}: not in VIST's story-in-sequence layout ({error!r})") from None


def is_digest(content: Any) -> bool:
    """`{story id: {"album_id", "images", "story"}}`."""
    first = next(iter(content.values()), None) if isinstance(content, dict) else None
    return isinstance(first, dict) and {"images", "story"} <= first.keys()


def read_digest(content: dict[str, Any], path: Path, photos: PhotoFolder) -> Iterator[Record]:
    for story_id, story in content.items():
        story = story if isinstance(story, dict) else {}
        fields = {
            "story_id": story_id,
            "album_id": story.get("album_id"),
            "split": _split_of(path),
            "photo_ids": story.get("images"),
            "sentences": story.get("story"),
        }
        yield records.read(fields, f"{path}, story {story_id}", photos)


def _split_of(path: Path) -> str | None:
    found = re.match("|".join(SPLITS), path.name.lower())
    return SPLITS[found[0]] if found else None
