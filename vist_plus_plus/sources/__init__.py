"""One reader a format, and `read_source`, which tells them apart."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import is_json, json_values, read_text
from vist_plus_plus.record import Record
from vist_plus_plus.sources import folders, records, tables, vist, vist_character
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.visual.photos import PhotoError


def read_source(source: str | Path, images: str | Path | None = None) -> list[Record]:
    """The records in a file or folder, with absolute paths. The photos are in `images`, or beside the source."""
    path = Path(source)
    if images is not None and not Path(images).is_dir():
        raise VistppError(f"{images}: no such folder")
    photos = PhotoFolder(images or (path if path.is_dir() else path.parent), is_named=images is not None)
    if not path.is_dir():
        found = list(_read_file(path, photos))
    elif official := vist.official_files(path):
        found = [record for file in official for record in _read_file(file, photos)]
    else:
        found = list(folders.read(path))
    if not found:
        raise VistppError(f"{source}: holds no {'photos' if path.is_dir() else 'records'}")
    return found


def check_photos_exist(records: Sequence[Record]) -> None:
    for path in (path for record in records for path in record.photos):
        if not os.path.exists(path):
            raise PhotoError(path, "no such file")


def check_most_photos_exist(records: Sequence[Record]) -> None:
    photos = dict.fromkeys(path for record in records for path in record.photos)
    missing = [path for path in photos if not os.path.isfile(path)]
    if len(missing) > len(photos) / 2:
        raise VistppError(
            f"{len(missing):,} of {len(photos):,} photos are missing, {missing[0]} for one: "
            "name their folder with --images, or download them with `vistpp fetch`"
        )


def _read_file(path: Path, photos: PhotoFolder) -> Iterator[Record]:
    text = read_text(path)
    if text.strip() and not is_json(text):
        yield from tables.read(text, path, photos)
        return
    values = list(json_values(text, path))
    del text
    if stories := vist_character.stories_in(values):
        yield from vist_character.read(stories, photos)
        return
    for where, value in values:
        if isinstance(value, dict) and "annotations" in value:
            yield from vist.read(value, path, photos)
        elif vist.is_digest(value):
            yield from vist.read_digest(value, path, photos)
        else:
            yield records.read(value, where, photos)
