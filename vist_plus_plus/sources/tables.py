"""A user's CSV: a row a photo (`story_id, photo, sentence`) or a row a story (`photo1, sentence1, photo2, ...`)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import table_rows
from vist_plus_plus.record import Record
from vist_plus_plus.sources import records, vwp
from vist_plus_plus.sources.photo_folder import PhotoFolder

_FIELDS = {
    "photos": "photos?|images?|path|file|file_?name",
    "photo_ids": "(?:photo|image)_?ids?",
    "photo_urls": "(?:photo_?|image_?)?urls?",
    "sentences": "sentences?|text|original_text",
    "markup": "markup",
}
_COLUMN = re.compile(f"(?:{'|'.join(f'(?P<{field}>{names})' for field, names in _FIELDS.items())})_?(?P<number>[0-9]*)")
_ORDER = ("order", "position", "photo_order", "worker_arranged_photo_order")
_ONCE_A_STORY = ("story_id", "album_id", "split")


def read(text: str, path: Path, photos: PhotoFolder) -> Iterator[Record]:
    stories: dict[str, list[tuple[str, dict[str, str]]]] = defaultdict(list)
    for where, row in table_rows(text, path, _is_header, "the columns story_id, photo and sentence"):
        if vwp.is_header(set(row)):
            yield records.read(vwp.fields_of(row), where, photos)
        elif ("story" in row and not _has_text(row)) or any(
            found["number"] for found in map(_COLUMN.fullmatch, row) if found
        ):
            yield records.read(
                _fields_of([row], where) | ({} if _has_text(row) else {"story": row.get("story")}), where, photos
            )
        elif not (
            key := next((row[name] for name in ("story_id", "story", "album_id") if name in row), "the only story")
        ):
            raise VistppError(f"{where}: the row does not say which story it belongs to")
        else:
            stories[key].append((where, row))
    for rows in stories.values():
        rows.sort(key=lambda located: _order_of(*located))
        yield records.read(_fields_of([row for _, row in rows], rows[0][0]), rows[0][0], photos)


def _is_header(columns: set[str]) -> bool:
    known = sum(name == "story" or bool(_COLUMN.fullmatch(name)) for name in columns)
    return (
        vwp.is_header(columns)
        or known > 1
        or (known == 1 and (len(columns - {""}) == 1 or not columns.isdisjoint(_ONCE_A_STORY)))
    )


def _has_text(row: dict[str, str]) -> bool:
    return any(found["sentences"] or found["markup"] for found in map(_COLUMN.fullmatch, row) if found)


def _order_of(where: str, row: dict[str, str]) -> float:
    cell = next((row[name] for name in _ORDER if name in row), "0")
    try:
        return float(cell)
    except ValueError:
        raise VistppError(f"{where}: the order {cell!r} is not a number") from None


def _fields_of(rows: list[dict[str, str]], where: str) -> dict[str, Any]:
    places: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)  # a photo's cells, by row and column number
    for index, row in enumerate(rows):
        for name, cell in row.items():
            if cell and (found := _COLUMN.fullmatch(name)):
                field = next(field for field in _FIELDS if found[field])
                places[index, int(found["number"] or 0)].setdefault(field, cell)
    in_order = [places[place] for place in sorted(places)]
    fields: dict[str, Any] = {name: rows[0].get(name) or None for name in _ONCE_A_STORY}
    fields |= {field: cells for field in _FIELDS if any(cells := [place.get(field, "") for place in in_order])}
    if "photo_urls" in fields and not {"photos", "photo_ids"} & set(fields):
        fields["photos"] = fields["photo_urls"]
    if "" in fields.get("photos", ()):
        raise VistppError(f"{where}: part {fields['photos'].index('') + 1} of this story has no photo")
    return fields
