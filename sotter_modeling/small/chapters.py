"""Choose whom a story is about, and cut a long album into chapters of the length that the writer was trained on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sotter_modeling.small.notation import SEEN_LETTERS, Member, Scene
from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import KINDS, Record
from vist_plus_plus.visual.boxes import areas

PHOTOS_A_CHAPTER = 8
_MAIN_CHARACTERS = 6


@dataclass(frozen=True)
class Chapter:
    cast: list[Member]  # by first appearance
    scenes: list[Scene]


def chapters_of(record: Record, captions: Sequence[str], sizes: Sequence[tuple[int, int]]) -> list[Chapter]:
    spans = np.array_split(np.arange(len(captions)), -(-len(captions) // PHOTOS_A_CHAPTER))
    share = _shares(record, sizes)
    return [_chapter(record, [captions[photo] for photo in span], [share[photo] for photo in span]) for span in spans]


def whole_album(
    record: Record, captions: Sequence[str], sizes: Sequence[tuple[int, int]], keep: Sequence[int]
) -> Chapter:
    return _chapter(record, captions, _shares(record, sizes), keep)


def _shares(record: Record, sizes: Sequence[tuple[int, int]]) -> list[dict[int, float]]:
    """How much of each photo each character takes up."""
    share: list[dict[int, float]] = [defaultdict(float) for _ in sizes]
    for character in record.cast:
        for appearance in character.appearances:
            share[appearance.photo][character.id] += areas(appearance.box)[0] / np.prod(sizes[appearance.photo])
    return share


def _chapter(
    record: Record, captions: Sequence[str], share: Sequence[dict[int, float]], keep: Sequence[int] = ()
) -> Chapter:
    kinds = {character.id: (character.kind or "").lower() for character in record.cast}
    members = {c.id: Member(c.id, kinds[c.id] if kinds[c.id] in KINDS else "person", c.name) for c in record.cast}
    prominence: dict[int, float] = defaultdict(float)
    for photo in share:
        for character, own in photo.items():
            prominence[character] += own**0.5
    named = [character for character in prominence if members[character].name]
    if len(named) > len(SEEN_LETTERS):
        raise VistppError(f"at most {len(SEEN_LETTERS)} people with names can be in {PHOTOS_A_CHAPTER} photos in a row")
    ranked = sorted(prominence, key=prominence.__getitem__, reverse=True)
    chosen = list(dict.fromkeys([*named, *keep, *ranked[:3]]))
    for photo in share:  # no photo of people is left without one
        if photo and photo.keys().isdisjoint(chosen):
            chosen.append(max(photo, key=prominence.__getitem__))
    chosen += [character for character in ranked if character not in chosen][: max(0, _MAIN_CHARACTERS - len(chosen))]
    chosen = chosen[: len(SEEN_LETTERS)]
    scenes = [
        Scene(caption, tuple(sorted(filter(chosen.__contains__, photo), key=lambda c: -photo[c] * prominence[c])))
        for caption, photo in zip(captions, share, strict=True)
    ]
    return Chapter([members[c] for c in dict.fromkeys(c for scene in scenes for c in scene.shown)], scenes)
