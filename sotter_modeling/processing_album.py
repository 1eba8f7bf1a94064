"""What both processors share: photos in, their cast found, and the prompt cut off again after `generate`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from PIL import Image
from transformers import BatchFeature, ProcessorMixin

from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import get_recipe
from vist_plus_plus.record import Record, RecordLike, as_record
from vist_plus_plus.visual.cast import CastFinder
from vist_plus_plus.visual.marks import draw_marks
from vist_plus_plus.visual.photos import Photo, load_photo

logger = logging.getLogger(__name__)
Names = Mapping[int, str]


class Album(NamedTuple):
    record: Record  # with its cast
    photos: list[Photo]

    def marked(self, size: tuple[int, int] | None = None) -> list[Image.Image]:
        """The photos with their marks drawn."""
        return [draw_marks(photo, index, self.record.cast, size) for index, photo in enumerate(self.photos)]


def open_album(
    record: Record,
    finder: CastFinder,
    sources: Sequence[Any] | None = None,
    names: Names | None = None,
    may_lack: bool = False,
) -> Album:
    """Load the photos, from `sources` if given, find the cast unless the record brings it, and drop any story.

    A name for someone who is not there is an error, or with `may_lack` a warning.
    """
    if not record.photos:
        raise VistppError(f"story {record.story_id or repr(record.sentences[0])} has no photos to tell of")
    photos = [load_photo(source, finder.recipe.photo_size) for source in sources or record.photos]
    record = finder(record.without_story(), photos)
    for problem in record.problems:
        logger.warning("%s: %s", record.subject_of(problem), problem.message)
    names = {int(character): name for character, name in (names or {}).items()}
    if unknown := sorted(set(names) - {character.id for character in record.cast}):
        found = ", ".join(str(character.id) for character in record.cast) or "nobody"
        message = f"there is no character {unknown[0]} to name: the photos show {found}"
        if not may_lack:
            raise VistppError(message)
        logger.warning("story %s: %s", record.story_id, message)
    characters = [
        character.model_dump() | {"name": names.get(character.id, character.name)} for character in record.cast
    ]
    return Album(as_record(record.model_dump() | {"characters": characters}, "names"), photos)


class AlbumInputs(BatchFeature):
    """The model's inputs. `albums` holds each album's record and photos, and is not passed on by `**inputs`."""

    albums: list[Album]


class AlbumProcessor(ProcessorMixin):
    """`recipe` holds the visual settings that differ from `fast`, and `linker` the learned matcher's weights."""

    tokenizer: Any
    recipe: dict[str, Any] | None
    linker: dict[str, Any] | None

    @cached_property
    def _finder(self) -> CastFinder:
        return CastFinder(get_recipe(**self.recipe or {}), self.linker)

    def __call__(
        self,
        images: Any = None,
        records: RecordLike | Sequence[RecordLike] | None = None,
        names: Names | Sequence[Names | None] | None = None,
        return_tensors: str | None = "pt",
        padding: Any = True,
    ) -> AlbumInputs:
        """`images` is one album (paths, PIL images or arrays) or a list of albums. Batches are always padded.

        A cast in `records` is kept as given.
        """
        if return_tensors not in ("pt", None):
            raise ValueError("only return_tensors='pt' is supported")
        given = list(_records_with_photos(images, records))
        named = [names] * len(given) if names is None or isinstance(names, Mapping) else names
        if len(named) != len(given):
            raise VistppError(f"names for {len(named)} albums, but {len(given)} albums")
        albums = [
            open_album(record, self._finder, photos, own) for (record, photos), own in zip(given, named, strict=True)
        ]
        inputs = AlbumInputs(self.encode_albums(albums))
        inputs.albums = albums
        return inputs

    def encode_albums(self, albums: Sequence[Album]) -> dict[str, Any]:
        raise NotImplementedError

    def end_of_prompt(self) -> list[int]:
        raise NotImplementedError

    def batch_decode(self, sequences: Any, **options: Any) -> list[str]:
        return [self.decode(tokens, **options) for tokens in sequences]

    def decode(self, tokens: Any, **options: Any) -> str:
        """The story, a line a photo, without the prompt."""
        tokens, marker = torch.as_tensor(tokens).tolist(), self.end_of_prompt()
        after = (end for end in range(len(marker), len(tokens) + 1) if tokens[end - len(marker) : end] == marker)
        return str(
            self.tokenizer.decode(tokens[next(after, 0) :], **{"clean_up_tokenization_spaces": False} | options)
        ).strip()

    def pad_prompts(self, prompts: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        return dict(self.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt"))

    def to_dict(self) -> dict[str, Any]:
        # The loaded models are neither settings nor worth copying.
        loaded = {
            name: self.__dict__.pop(name)
            for name in list(self.__dict__)
            if isinstance(getattr(type(self), name, None), cached_property)
        }
        try:
            return super().to_dict()
        finally:
            self.__dict__.update(loaded)


def _records_with_photos(images: Any, records: Any) -> Iterator[tuple[Record, Sequence[Any] | None]]:
    records = records if isinstance(records, list | tuple) else [] if records is None else [records]
    if images is None:
        albums = [record.get("images") if isinstance(record, Mapping) else None for record in records]
    else:
        images = images if isinstance(images, list | tuple) else [images]
        albums = list(images) if images and isinstance(images[0], list | tuple) else [images]
    if not albums or any(photos is not None and not photos for photos in albums):
        raise VistppError("an album needs at least one photo")
    checked = list(map(as_record, records or ({"photos": list(map(_label, photos or ()))} for photos in albums)))
    if len(checked) != len(albums) or any(p and len(p) != len(r.photos) for r, p in zip(checked, albums, strict=True)):
        raise VistppError("`images` and `records` must be about the same albums, with the same photos")
    return zip(checked, albums, strict=True)


def _label(source: Any) -> str:
    return (
        str(source)
        if hasattr(source, "__fspath__") or isinstance(source, str)
        else getattr(source, "filename", "") or "image"
    )
