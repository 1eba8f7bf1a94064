"""VIST-Character (Liu and Keller, 2023): VIST test stories with gold chains in both modalities."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import Located
from vist_plus_plus.markup import Mention
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.visual.photos import PhotoError, load_photo


def stories_in(values: Sequence[Located]) -> list[Located]:
    """The stories, if this is VIST-Character: listed, or in one object under their ids."""
    if len(values) == 1 and isinstance(content := values[0][1], dict) and "gt_char" not in content:
        values = [(f"{values[0][0]}, story {key}", story) for key, story in content.items()]
    return list(values) if any(isinstance(story, dict) and "gt_char" in story for _, story in values) else []


def read(stories: Sequence[Located], photos: PhotoFolder) -> Iterator[Record]:
    where = stories[0][0]
    try:
        # The format does not state the boxes' unit. Where none passes 100, they are percentages of the photo.
        corners = [box for _, story in stories for one in story["gt_char"].values() for _, box in _boxes(one, [])]
        in_percent = np.max(corners, initial=0) <= 101
        for where, story in stories:
            yield _record(story, where, photos, bool(in_percent))
    except VistppError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise VistppError(f"{where}: not in VIST-Character's layout ({error!r})") from None


def _record(story: dict[str, Any], where: str, photos: PhotoFolder, in_percent: bool) -> Record:
    about = story.get("meta_date") or story["meta_data"]
    photo_ids = list(map(str, about["img_id"]))
    paths = [photos.by_id(photo_id) for photo_id in photo_ids]
    scales = [_percent_scale(path) if in_percent else np.ones(4) for path in paths]
    people = [
        (
            one.get("coref") or (),
            [
                {"photo": photo, "box": (box * scales[photo]).round(1).tolist()}
                for photo, box in _boxes(one, photo_ids)
                if scales[photo].any()
            ],
        )
        for one in story["gt_char"].values()
    ]
    people.sort(key=lambda person: min((appearance["photo"] for appearance in person[1]), default=len(paths)))
    ids = defaultdict(list)
    for number, (spans, _) in enumerate(people, 1):
        for span in spans:
            words = story["story"][span["start"] : span["end"]]
            if not words.strip() or words.strip() != span.get("text", words).strip():
                raise VistppError(f"{where}: the story has {words!r} where the mention {span.get('text')!r} should be")
            ids[span["end"] - len(words.lstrip()), span["start"] + len(words.rstrip())].append(number)
    characters = [{"id": number, "appearances": appearances} for number, (_, appearances) in enumerate(people, 1)]
    fields = {
        "story_id": about["story_id"],
        "split": "test",
        "photos": paths,
        "photo_ids": photo_ids,
        "characters": characters,
    }
    return as_record(fields, where).with_story(
        *cut_into_parts(story["story"], _unnested(ids, story["story"]), len(paths))
    )


def _boxes(character: dict[str, Any], photo_ids: Sequence[str]) -> Iterator[tuple[int, np.ndarray]]:
    for key, boxes in (character.get("bboxes") or {}).items():
        photo = photo_ids.index(key) if key in photo_ids else int(re.sub(r"\D", "", key)) - 1
        if photo < 0:
            raise ValueError(f"photos count from img1, not {key}")
        for box in boxes:
            yield photo, np.array([box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]])


def _percent_scale(path: str) -> np.ndarray:
    try:
        return np.tile(load_photo(path, 64).size, 2) / 100
    except PhotoError:
        return np.zeros(4)  # its boxes are left out, and the build flags the photo


def _unnested(ids: dict[tuple[int, int], list[int]], text: str) -> list[Mention]:
    """Our mentions never nest, so `[[her] friend]` becomes `[her] [friend]`."""
    mentions: list[Mention] = []
    for start, end in sorted(ids, key=lambda span: (span[1], -span[0])):
        free = max(start, mentions[-1].end if mentions else 0)
        if words := re.sub(r"^\s*(['’]s\b)?\s*", "", text[free:end]):
            mentions.append(Mention(end - len(words), end, tuple(ids[start, end])))
    return mentions
