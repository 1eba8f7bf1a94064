"""Use a dataset: its rows as records, their masks and marked photos, and photos joined to an export that has none."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import datasets
import numpy as np
from PIL import Image

from vist_plus_plus.builder import FEATURES, NAME, cache_root, decodable_path, load_built
from vist_plus_plus.errors import VistppError
from vist_plus_plus.record import Record, RecordLike, as_record, split_name
from vist_plus_plus.sources import read_source
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.visual.marks import draw_marks
from vist_plus_plus.visual.masks import decode_mask
from vist_plus_plus.visual.photos import WORKING_SIZE, Photo, PhotoError, load_photo

AnyDataset = TypeVar(
    "AnyDataset", datasets.Dataset, datasets.DatasetDict, datasets.IterableDataset, datasets.IterableDatasetDict
)


def decoded_masks(row: RecordLike) -> list[dict[int, np.ndarray]]:
    """For each photo, a boolean [height, width] array by character id."""
    record = as_record(row)
    masks: list[dict[int, np.ndarray]] = [{} for _ in record.photos]
    for character in record.cast:
        for appearance in character.appearances:
            if appearance.mask:
                own = masks[appearance.photo]
                own[character.id] = decode_mask(appearance.mask) | own.get(character.id, False)
    return masks


def marked_photos(row: RecordLike, longest: int = WORKING_SIZE) -> list[Image.Image | None]:
    """The photos of a dataset row or a record with their marks drawn; None where there is no photo."""
    record = as_record(row)
    photos = _load_all(row.get("images") or record.photos if isinstance(row, Mapping) else record.photos, longest)
    return [draw_marks(photo, index, record.cast) if photo else None for index, photo in enumerate(photos)]


def attach_photos(dataset: AnyDataset, folder: str | Path) -> AnyDataset:
    """An exported dataset with an `images` column from your own copies, found in `folder` by name or id."""
    if not Path(folder).is_dir():
        raise VistppError(f"{folder}: no such folder")
    photos = PhotoFolder(folder)

    def attach(row: Mapping[str, Any]) -> dict[str, Any]:
        paths = _locate(row, photos)
        loaded = _load_all(paths, 64)
        images = [
            photo and decodable_path(path, photo.is_plain, cache_root())
            for path, photo in zip(paths, loaded, strict=True)
        ]
        return {"photos": paths, "images": images}

    if isinstance(dataset, dict):
        return type(dataset)({split: attach_photos(part, folder) for split, part in dataset.items()})
    # The folder may have changed since an earlier call, so that call's result must not be reused.
    fresh = {"new_fingerprint": os.urandom(8).hex()} if isinstance(dataset, datasets.Dataset) else {}
    return dataset.map(attach, features=FEATURES, **fresh)


class Rows:
    """One split, a `datasets.Dataset` or a list of records, read a row at a time."""

    def __init__(self, rows: Any, photos: PhotoFolder | None = None) -> None:
        self._rows, self._pixels, self._photos = rows, None, photos
        if isinstance(rows, datasets.Dataset) and "images" in rows.column_names:
            self._rows = rows.remove_columns("images")
            self._pixels = rows.select_columns("images").cast_column(
                "images", datasets.List(datasets.Image(decode=False))
            )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Record:
        row = self._rows[index]
        return as_record(row | {"photos": _locate(row, self._photos)} if self._photos else row, f"row {index}")

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))

    def photos(self, index: int, longest: int | None = WORKING_SIZE) -> list[Photo | None]:
        return _load_all(self.sources(index), longest)

    def has_photos(self, index: int) -> bool:
        return all(isinstance(source, bytes) or (source and os.path.isfile(source)) for source in self.sources(index))

    def sources(self, index: int) -> Sequence[str | bytes | None]:
        if self._pixels is None or self._photos:
            return self[index].photos
        return [image and (image["bytes"] or image["path"]) for image in self._pixels[index]["images"]]


def open_splits(source: str | Path | None = None, images: str | Path | None = None) -> dict[str, Rows]:
    """The built dataset, a file of annotated records, or an exported dataset (a folder or a Hub id), by split."""
    if source is not None and Path(source).is_file():
        splits: dict[str, list[Record]] = {}
        for record in read_source(source, images):
            splits.setdefault(split_name(record.split), []).append(record)
        return {split: Rows(records) for split, records in splits.items()}
    if source is None or str(source) == NAME:
        dataset = load_built()
    else:
        try:
            dataset = datasets.load_dataset(str(source))
        except (OSError, ValueError) as error:
            raise VistppError(f"{source}: neither a file of records nor a dataset ({type(error).__name__})") from error
    return {str(split): Rows(rows, PhotoFolder(images) if images else None) for split, rows in dataset.items()}


def _locate(row: Mapping[str, Any], photos: PhotoFolder) -> list[str]:
    paths = []
    for index, name in enumerate(row["photos"]):
        photo_id = row["photo_ids"][index] if row["photo_ids"] else PurePosixPath(name).stem
        is_there = os.path.isfile(path := photos.by_path(name)) and Path(os.path.normpath(path)).is_relative_to(
            photos.root
        )
        paths.append(
            path if is_there else photos.by_id(photo_id, row["photo_urls"][index] if row["photo_urls"] else "")
        )
    return paths


def _load_all(sources: Sequence[Any], longest: int | None) -> list[Photo | None]:
    photos: list[Photo | None] = []
    for source in sources:
        try:
            photos.append(None if source is None else load_photo(source, longest))
        except PhotoError:
            photos.append(None)
    return photos
