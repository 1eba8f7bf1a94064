"""Visual Writing Prompts' CSV."""

import re
from typing import Any

from vist_plus_plus.sources.vist import SPLITS

_PHOTO_ID = re.compile(r"tt\d+_(\d+)_(\d+)")


def is_header(columns: set[str]) -> bool:
    return {"scene_full_id", "link0", "text0"} <= columns


def fields_of(row: dict[str, str]) -> dict[str, Any]:
    """The ten link and text columns can lack a story's last part, which the id list and `sep_story` have."""
    urls = [url for number in range(10) if (url := row.get(f"link{number}"))]
    sentences = [row.get(f"text{number}", "") for number in range(len(urls))]
    ids = list(_PHOTO_ID.finditer(row.get("img_id_list", "")))
    parts = [part.strip() for part in row.get("sep_story", "").removesuffix("[SENT]").split("[SENT]")]
    if urls and len(urls) < len(ids) == len(parts):
        folder = urls[0].rpartition("/")[0]
        sentences += parts[len(urls) :]
        urls += [f"{folder}/shot_{found[1]}_img_{found[2]}.jpg" for found in ids[len(urls) :]]
    photo_ids = [found[0] for found in ids]
    if len(photo_ids) != len(urls):
        photo_ids = [f"{row['scene_full_id']}_{url.rpartition('/')[2].partition('.')[0]}" for url in urls]
    split = row.get("split", "").lower()
    return {
        "story_id": row.get("story_id") or None,
        "album_id": row["scene_full_id"],
        "split": SPLITS.get(split, split or None),
        "photo_ids": photo_ids,
        "photo_urls": urls,
        "sentences": sentences,
    }
