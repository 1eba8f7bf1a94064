"""The one record type: an album, its story, and the characters that tie the two together."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import Mention, parse, write

MAX_PHOTOS = 200
MAX_PIXELS = 178_956_970  # Pillow's own
MAX_FIGURES = 3000
MAX_STORY_LENGTH = 200_000
KINDS = ("man", "woman", "boy", "girl", "older man", "older woman", "baby", "person")

Coordinate = int | FiniteFloat
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
_Path = Annotated[str, BeforeValidator(lambda path: str(path) if isinstance(path, PurePath) else path)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, fields: Any) -> Any:
        """A null means absent, and a field's name may be in any letter case."""
        if not isinstance(fields, Mapping):
            return fields
        known = cls.__pydantic_fields__
        return {
            key.lower() if key not in known and key.lower() in known else key: value
            for key, value in fields.items()
            if value is not None
        }


class Mask(_Part):
    """A COCO run-length encoding, as high and wide as the upright photo."""

    size: tuple[PositiveInt, PositiveInt]
    counts: str

    @field_validator("size")
    @classmethod
    def _no_larger_than_a_photo(cls, size: tuple[int, int]) -> tuple[int, int]:
        if size[0] * size[1] > MAX_PIXELS:
            raise ValueError(f"larger than the limit of {MAX_PIXELS:,} pixels")
        return size


class Appearance(_Part):
    photo: NonNegativeInt
    box: Box
    score: float | None = None
    mask: Mask | None = None


class Span(_Part):
    sentence: NonNegativeInt
    start: NonNegativeInt
    end: PositiveInt


class Character(_Part):
    id: int = Field(ge=1, lt=10**9)
    name: str | None = Field(default=None, max_length=100)
    kind: str | None = None
    appearances: list[Appearance] = []
    mentions: list[Span] = []

    @field_validator("name", "kind")
    @classmethod
    def _one_line(cls, text: str | None) -> str | None:
        return " ".join((text or "").split()) or None

    @property
    def photos(self) -> set[int]:
        return {appearance.photo for appearance in self.appearances}


class Problem(_Part):
    """What was wrong with a photo or, without `photo`, with the story."""

    photo: NonNegativeInt | None = None
    message: str


class Record(_Part):
    """Fields that we do not know are carried along."""

    story_id: str | None = None
    album_id: str | None = None
    split: str | None = None
    photos: list[_Path] = Field(default=[], max_length=MAX_PHOTOS)
    photo_ids: list[str] = []
    photo_urls: list[str] = []
    sentences: list[str] = []
    markup: list[str] = []
    boxes: list[list[Box]] | None = None
    characters: list[Character] = []
    problems: list[Problem] = []

    @property
    def cast(self) -> list[Character]:
        """The characters who are seen."""
        return [character for character in self.characters if character.appearances]

    @property
    def is_aligned(self) -> bool:
        return any(character.mentions for character in self.characters)

    def subject_of(self, problem: Problem) -> str:
        is_photo = problem.photo is not None and problem.photo < len(self.photos)
        return (
            self.photos[problem.photo or 0]
            if is_photo
            else f"story {self.story_id or (self.sentences or self.photos)[0]!r}"
        )

    def mentions(self) -> list[list[Mention]]:
        """Each sentence's mentions, from the characters if they have any, else from the markup."""
        if not self.is_aligned:
            return [parse(part)[1] for part in self.markup] or [[] for _ in self.sentences]
        ids: list[dict[tuple[int, int], set[int]]] = [defaultdict(set) for _ in self.sentences]
        for character in self.characters:
            for span in character.mentions:
                ids[span.sentence][span.start, span.end].add(character.id)
        return [[Mention(*span, tuple(sorted(found[span]))) for span in sorted(found)] for found in ids]

    def with_story(self, sentences: Sequence[str], mentions: Sequence[Sequence[Mention]]) -> Self:
        """This record with another story. Ids that no character has become unseen characters."""
        spans: dict[int, list[Span]] = defaultdict(list)
        for sentence, found in enumerate(mentions):
            for start, end, ids in found:
                for character_id in ids:
                    spans[character_id].append(Span(sentence=sentence, start=start, end=end))
        characters = [
            character.model_copy(update={"mentions": spans.pop(character.id, [])})
            for character in self.characters
            if character.appearances or character.id in spans
        ]
        characters += [Character(id=character_id, mentions=spans[character_id]) for character_id in sorted(spans)]
        marked = [write(*part) for part in zip(sentences, mentions, strict=True)]
        return self.model_copy(update={"sentences": list(sentences), "markup": marked, "characters": characters})

    def without_story(self) -> Self:
        return self.model_copy(update={"characters": self.cast}).with_story([], [])

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON has it, without the optional fields that are empty."""
        fields = self.model_dump(mode="json", exclude_none=True)
        optional = ("photos", "photo_ids", "photo_urls", "sentences", "markup", "problems")
        return {name: value for name, value in fields.items() if value or name not in optional}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(len, self.sentences or self.markup)) > MAX_STORY_LENGTH:
            raise ValueError(f"the story is longer than the limit of {MAX_STORY_LENGTH:,} characters")
        self._check_story()
        if not (self.photos or self.sentences):
            raise ValueError(f"a record needs `photos` or `sentences`; this one has {sorted(self.model_fields_set)}")
        for name in ("sentences", "boxes", "photo_ids", "photo_urls"):
            values = getattr(self, name)
            if self.photos and values and len(values) != len(self.photos):
                raise ValueError(f"{len(self.photos)} photos but {len(values)} {name}: give one for each photo")
        if len({character.id for character in self.characters}) < len(self.characters):
            raise ValueError("two characters have the same id")
        appearances = [appearance for character in self.characters for appearance in character.appearances]
        if any(appearance.photo >= len(self.photos or self.sentences) for appearance in appearances):
            raise ValueError("an appearance is in a photo that the record does not have (photos count from 0)")
        boxes = [appearance.box for appearance in appearances] or [box for row in self.boxes or () for box in row]
        if len(boxes) > MAX_FIGURES:
            raise ValueError(f"more boxes than the limit of {MAX_FIGURES:,} an album")
        for box in boxes:
            if box[2] <= box[0] or box[3] <= box[1]:
                raise ValueError(f"the box {list(box)} is empty: boxes are x0, y0, x1, y1")
        return self

    def _check_story(self) -> None:
        if self.markup:
            plain = [parse(part)[0] for part in self.markup]
            if self.sentences and self.sentences != plain:
                raise ValueError("`markup` without its marks must equal `sentences`; correct one, or leave it out")
            self.sentences = plain
        for span in (span for character in self.characters for span in character.mentions):
            if span.sentence >= len(self.sentences) or not span.start < span.end <= len(self.sentences[span.sentence]):
                raise ValueError(
                    f"the mention at {span.start}-{span.end} of sentence {span.sentence} is outside the story"
                )


RecordLike = Record | Mapping[str, Any]


def as_record(record: RecordLike, where: str = "record") -> Record:
    """Check a dict, such as a line of JSON or a dataset row. `where` starts the message if it is wrong."""
    if isinstance(record, Record):
        return record
    if isinstance(record, BaseModel):  # an exported model has its own copy of this class
        record = record.model_dump()
    if not isinstance(record, Mapping):
        raise VistppError(f"{where}: expected a record (a JSON object), found {type(record).__name__}")
    try:
        return Record.model_validate({name: value for name, value in record.items() if name != "images"})
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise VistppError(": ".join(filter(None, (where, field, first["msg"].removeprefix("Value error, "))))) from None


def split_name(split: str | None) -> str:
    """A record's split as `datasets` can name it."""
    name = re.sub(r"\W+", "_", (split or "train").strip().lower())
    if name == "all":
        raise VistppError("`datasets` keeps the split name `all` for itself: choose another")
    return name
