"""Three ways to say how alike two figures are: our learned scorer, the cosine of features, or asking a model."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from vist_plus_plus.chat import Chat, Question, load_chat, yes_or_no
from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.visual.encode import Encoder, load_encoder
from vist_plus_plus.visual.figures import Findings
from vist_plus_plus.visual.learned import Linker, shipped_linker
from vist_plus_plus.visual.photos import jpeg_bytes, load_photo

SAME_PERSON = "Are the person on the left and the person on the right the same? Output yes or no ONLY."  # Appendix A
_PANEL = (336, 448)
_GREY = (128, 128, 128)

Description = tuple[bytes, dict[str, float]]  # a figure's features, and how likely each kind is


class People(NamedTuple):
    """Of one photo."""

    image: Image.Image
    boxes: np.ndarray
    masks: Sequence[np.ndarray]


class Matcher(Protocol):
    threshold: float

    def describe(self, photos: Sequence[People]) -> list[Description]: ...

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        """[figures, figures], counted through the album."""


def load_matcher(recipe: Recipe, linker: Mapping[str, Any] | None = None) -> Matcher:
    if recipe.matcher == "learned":
        return LearnedMatcher(recipe, Linker(linker or shipped_linker()))
    return CosineMatcher(recipe) if recipe.matcher == "cosine" else AskingMatcher(recipe.vlm)


class CosineMatcher:
    """The paper's: features of each figure cut out by its mask."""

    threshold = 0.8
    tallest = np.inf  # crops, in widths

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self.recipe.encoder, self.recipe.precision)

    def describe(self, photos: Sequence[People]) -> list[Description]:
        cut_out = [
            Image.composite(crop, Image.new("RGB", crop.size, _GREY), mask)
            for crop, mask in _crops(photos, self.tallest)
        ]
        return [(vector.astype("<f2").tobytes(), self.kinds(vector)) for vector in self.encoder(cut_out)]

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        return {}

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        return vectors_of(album) @ vectors_of(album).T


class LearnedMatcher(CosineMatcher):
    threshold = 0.35
    tallest = 1.5  # the upper body

    def __init__(self, recipe: Recipe, linker: Linker) -> None:
        super().__init__(recipe)
        self.linker = linker

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        return self.linker.kinds(vector)

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        return self.linker.probabilities(vectors_of(album), photos_of(album))


class AskingMatcher:
    """The paper's best: a vision-language model sees two crops side by side, each with its background blurred."""

    threshold = 0.49  # half of a chain's appearances are enough

    def __init__(self, model: str) -> None:
        self.model = model

    @cached_property
    def chat(self) -> Chat:
        return load_chat(self.model)

    def describe(self, photos: Sequence[People]) -> list[Description]:
        focused = (
            Image.composite(crop, crop.filter(ImageFilter.GaussianBlur(max(crop.size) / 25)), mask)
            for crop, mask in _crops(photos)
        )
        return [(jpeg_bytes(ImageOps.pad(crop, _PANEL, color=_GREY)), {}) for crop in focused]

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        crops, photo_of = [figure.features for found in album for figure in found.figures], photos_of(album)
        pairs = [(a, b) for a, b in itertools.combinations(range(len(crops)), 2) if photo_of[a] != photo_of[b]]
        panels = (
            Image.fromarray(np.hstack([np.asarray(load_photo(crops[figure]).image) for figure in pair]))
            for pair in pairs
        )
        similarity = np.zeros((len(crops), len(crops)))
        for (a, b), reply in zip(
            pairs, self.chat.ask((Question(SAME_PERSON, [panel]) for panel in panels), 3), strict=True
        ):
            if (answer := yes_or_no(reply)) is None:
                raise UnusableAnswer(f"asked whether two people are the same, the model said {reply!r}")
            similarity[a, b] = similarity[b, a] = answer
        return similarity


class UnusableAnswer(VistppError):
    """A model's reply that must not be taken for a no."""


def vectors_of(album: Sequence[Findings]) -> np.ndarray:
    return np.array([np.frombuffer(figure.features, "<f2") for found in album for figure in found.figures], float)


def photos_of(album: Sequence[Findings]) -> np.ndarray:
    return np.array([index for index, found in enumerate(album) for _ in found.figures], int)


def _crops(photos: Sequence[People], tallest: float = np.inf) -> Iterator[tuple[Image.Image, Image.Image]]:
    for image, boxes, masks in photos:
        for (x0, y0, x1, y1), mask in zip(boxes.astype(int), masks, strict=True):
            width = max(x1 - x0, 1)
            box = (x0, y0, x0 + width, y0 + int(np.clip(y1 - y0, 1, tallest * width)))
            yield image.crop(box), Image.fromarray(mask).crop(box)
