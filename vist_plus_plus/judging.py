"""Judge one system against others (the paper's Table 6), and the judge against people (Table 3)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import is_json, json_values, read_text, table_rows
from vist_plus_plus.scoring.base import Score, ratio
from vist_plus_plus.scoring.judge import CRITERIA, story_judge
from vist_plus_plus.sources import read_source
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.systems import load_systems, match

_VERDICTS = {"a": "win", "b": "lose", "tie": "tie"}


def judge(
    systems: Sequence[str | Path],
    references: str | Path,
    model: str,
    images: str | Path | None = None,
    with_photos: bool = False,
    by: str | None = None,
    **options: Any,
) -> dict[str, Score]:
    """The first system against each other one and against the human stories. `options` are those of `story_judge`."""
    matched = match(load_systems(systems), read_source(references, images), by)
    first, *others = matched.stories
    photos = None
    if with_photos:
        albums = matched.albums[first]
        if any(
            album is None or not album.photos or album != other
            for own in matched.albums.values()
            for album, other in zip(albums, own, strict=True)
        ):
            raise VistppError("--photos needs --images, and systems whose ids tell the same photo sequences")
        photos = [album.photos for album in albums if album]
    stories = {name: [entry.story for entry in entries] for name, entries in matched.stories.items()}
    human = [album or own[0] for album, own in zip(matched.albums[first], matched.references, strict=True)]
    rivals = {name: stories[name] for name in others} | {"human": human}
    return {
        f"{first} vs. {name}": story_judge(stories[first], theirs, model, photos, **options)
        for name, theirs in rivals.items()
    }


def agreement(
    judgements: str | Path,
    model: str,
    images: str | Path | None = None,
    with_photos: bool = False,
    cache: str | Path | None = None,
) -> dict[str, Score]:
    """By criterion, the share of people's judgements that the judge agrees with, as `accuracy`.

    Each line has `story_a`, `story_b`, `criterion`, `winner` (A, B or tie) and, for `with_photos`, `photos`.
    """
    text, folder = read_text(judgements), PhotoFolder(images or Path(judgements).parent)
    lines = (
        json_values(text, judgements)
        if is_json(text)
        else table_rows(text, judgements, lambda names: "winner" in names, "the column winner")
    )
    cases: dict[str, list[tuple[Any, Any, list[str], str]]] = {}
    for where, line in lines:
        line = {name.lower(): value for name, value in line.items()} if isinstance(line, dict) else {}
        criterion, winner = (
            str(line.get(name) or default).strip().lower()
            for name, default in (("criterion", "overall"), ("winner", ""))
        )
        photos = line.get("photos") or []
        if (
            criterion not in CRITERIA
            or winner not in _VERDICTS
            or not (line.get("story_a") and line.get("story_b"))
            or (with_photos and not photos)
        ):
            raise VistppError(
                f"{where}: needs story_a, story_b, {'photos, ' * with_photos}winner (A, B or tie), "
                f"and a criterion among {', '.join(CRITERIA)}"
            )
        paths = [
            folder.by_path(str(photo).strip()) for photo in (photos.split("|") if isinstance(photos, str) else photos)
        ]
        cases.setdefault(criterion, []).append((line["story_a"], line["story_b"], paths, _VERDICTS[winner]))
    if not cases:
        raise VistppError(f"{judgements}: holds no judgements")
    scores = {}
    for criterion in (name for name in CRITERIA if name in cases and (with_photos or name != "grounding")):
        first, second, albums, wanted = zip(*cases[criterion], strict=True)
        judged = story_judge(first, second, model, albums if with_photos else None, [criterion], cache)
        rows = [(verdict[criterion] == truth, 1) for verdict, truth in zip(judged["verdicts"], wanted, strict=True)]
        settings = {"judge": judged.signature.partition("|")[2].rpartition("|")[0]}
        scores[criterion] = Score(
            "agreement",
            rows,
            lambda right, count: {"accuracy": ratio(right, count)},
            settings,
            unusable=judged["unusable"][criterion],
        )
    return scores
