"""Three ways to say how alike two figures are: our learned scorer, the cosine of features, or asking a model."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from vist_plus_plus.chat import Chat, Question, load_chat, yes_or_no
from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.visual.crops import GREY, Sighting
from vist_plus_plus.visual.encode import Encoder, load_encoder
from vist_plus_plus.visual.figures import Figure, Findings
from vist_plus_plus.visual.learned import Figures, Linker
from vist_plus_plus.visual.photos import jpeg_bytes, load_photo

SAME_PERSON = "Are the person on the left and the person on the right the same? Output yes or no ONLY."  # Appendix A
_PANEL = (336, 448)

Description = tuple[bytes, dict[str, float]]  # a figure's features, and how likely each kind is


class Matcher(Protocol):
    threshold: float

    def describe(self, figures: Sequence[Sighting]) -> list[Description]: ...

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        """[figures, figures], counted through the album."""


def load_matcher(recipe: Recipe, linker: Mapping[str, Any] | None = None) -> Matcher:
    if recipe.matcher == "learned":
        return LearnedMatcher(recipe, Linker(linker))
    return CosineMatcher(recipe) if recipe.matcher == "cosine" else AskingMatcher(recipe.vlm)


class CosineMatcher:
    """The paper's: features of each figure cut out by its mask."""

    threshold = 0.8

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self.recipe.encoder, self.recipe.precision)

    def describe(self, figures: Sequence[Sighting]) -> list[Description]:
        return [(vector.astype("<f2").tobytes(), self.kinds(vector)) for vector in self.embed(figures)]

    def embed(self, figures: Sequence[Sighting]) -> np.ndarray:
        return self.encoder([figure.whole().cut_out() for figure in figures])

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        return {}

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        return vectors_of(album) @ vectors_of(album).T


class LearnedMatcher(CosineMatcher):
    threshold = 0.35

    def __init__(self, recipe: Recipe, linker: Linker) -> None:
        super().__init__(recipe)
        self.linker = linker

    def embed(self, figures: Sequence[Sighting]) -> np.ndarray:
        vectors = self.encoder([view for figure in figures for view in views_of(figure)])
        return vectors.reshape(len(figures), 2, -1).mean(1)

    def kinds(self, vector: np.ndarray) -> dict[str, float]:
        return self.linker.kinds(vector)

    def similarity(self, album: Sequence[Findings]) -> np.ndarray:
        return self.linker.probabilities(figures_of(album))


def views_of(figure: Sighting) -> tuple[Image.Image, Image.Image]:
    """One survives a bad mask, and the other a neighbour in the box."""
    return figure.upper_body().image, figure.bust().cut_out()


class AskingMatcher:
    """The paper's best: a vision-language model sees two crops side by side, each with its background blurred."""

    threshold = 0.49  # half of a chain's appearances are enough

    def __init__(self, model: str) -> None:
        self.model = model

    @cached_property
    def chat(self) -> Chat:
        return load_chat(self.model)

    def describe(self, figures: Sequence[Sighting]) -> list[Description]:
        focused = (
            Image.composite(crop, crop.filter(ImageFilter.GaussianBlur(max(crop.size) / 25)), mask)
            for crop, mask in map(Sighting.whole, figures)
        )
        return [(jpeg_bytes(ImageOps.pad(crop, _PANEL, color=GREY)), {}) for crop in focused]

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


def figures_of(album: Sequence[Findings]) -> Figures:
    across = [(f.box[0] + f.box[2]) / 2 / found.size[0] for found in album if found.size for f in found.figures]
    return Figures(vectors_of(album), photos_of(album), np.clip(across, 0, 1))


def vectors_of(album: Sequence[Findings]) -> np.ndarray:
    return np.array([vector_of(figure) for found in album for figure in found.figures])


def vector_of(figure: Figure) -> np.ndarray:
    return np.frombuffer(figure.features, "<f2").astype(float)


def photos_of(album: Sequence[Findings]) -> np.ndarray:
    return np.array([index for index, found in enumerate(album) for _ in found.figures], int)
