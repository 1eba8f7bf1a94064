"""Character grounding: whether mentions fall on photos that show the people they point at."""

from collections.abc import Sequence
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import Record
from vist_plus_plus.scoring.base import Score, check_lengths, ratio
from vist_plus_plus.scoring.stories import each, record_of


def character_grounding(predictions: Sequence[Any], references: Sequence[Any] | None = None) -> Score:
    """Each 0 to 1. `predictions` are records, or marked stories with the cast in `references`.

    Of the mentions of seen characters, `grounded` fall on a photo that shows them (for a plural, any of them), and
    `grounded_or_empty` also counts photos of nobody. `seen` is their share of all mentions. `cast_used` is the share of
    the cast that is mentioned.
    """
    stories = each(predictions, record_of)
    if references is not None:
        check_lengths(predictions, references)
    elif any(not (story.photos or story.cast) for story in stories):
        raise VistppError("character_grounding needs each story's cast: give records, or give them as references")
    casts = stories if references is None else each(references, record_of, "reference")
    return Score(
        "character_grounding", each(list(zip(stories, casts, strict=True)), lambda pair: _counts(*pair)), _aggregate, {}
    )


def _counts(story: Record, album: Record) -> tuple[int, ...]:
    if album.photos and len(story.sentences) != len(album.photos):
        raise VistppError(f"{len(story.sentences)} parts for {len(album.photos)} photos: give a line a photo")
    photos_of = {character.id: character.photos for character in album.cast}
    peopled = set().union(*photos_of.values())
    mentions = [
        (photo, photos_of.keys() & mention.ids) for photo, part in enumerate(story.mentions()) for mention in part
    ]
    seen = [(photo, ids) for photo, ids in mentions if ids]
    grounded = sum(any(photo in photos_of[character] for character in ids) for photo, ids in seen)
    on_empty = sum(photo not in peopled for photo, _ in seen)
    return grounded, on_empty, len(seen), len(mentions), len(set().union(*(ids for _, ids in seen))), len(photos_of)


def _aggregate(grounded: Any, on_empty: Any, seen: Any, mentions: Any, used: Any, cast: Any) -> dict[str, Any]:
    return {
        "grounded": ratio(grounded, seen),
        "grounded_or_empty": ratio(grounded + on_empty, seen),
        "seen": ratio(seen, mentions),
        "cast_used": ratio(used, cast),
    }
