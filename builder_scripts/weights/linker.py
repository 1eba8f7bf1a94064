"""Fit the linker, and print its cross-validated scores: `python -m builder_scripts.weights.linker DATA OUT`."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import unique_everseen
from PIL import Image, ImageEnhance, ImageOps
from scipy.special import expit

from builder_scripts.weights.command import run
from builder_scripts.weights.fitting import FOLDS, minimise
from builder_scripts.weights.siglip_words import embed_phrases
from vist_plus_plus.audit import given_boxes
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.record import Record
from vist_plus_plus.scoring import annotation
from vist_plus_plus.sources import read_source
from vist_plus_plus.visual.cast import CastFinder, PhotoJob, boxes_to_describe, with_cast
from vist_plus_plus.visual.crops import Sighting
from vist_plus_plus.visual.figures import Findings
from vist_plus_plus.visual.learned import Linker, unit
from vist_plus_plus.visual.matchers import LearnedMatcher, figures_of, photos_of, vectors_of, views_of

ROUNDS = 2
FRAMING_DIRECTIONS = 96
PENALTY = 3  # L2, on standardised features
# Film stills have twice as many same-person pairs, and would otherwise outweigh the photos.
SOURCES = {"vist/grounded_dev.jsonl": 1.0, "vwp60/dev.jsonl": 0.7}
KINDS = {
    "man": ("a man", "a young man", "a middle-aged man"),
    "woman": ("a woman", "a young woman", "a middle-aged woman"),
    "boy": ("a little boy", "a young boy"),
    "girl": ("a little girl", "a young girl"),
    "older man": ("an old man", "an elderly man"),
    "older woman": ("an old woman", "an elderly woman"),
    "baby": ("a baby", "an infant"),
}
COLOURS = (
    "red, orange, yellow, green, blue, navy, purple, pink, brown, beige, grey, black, white, striped, plaid, floral"
)
CLOTHES = """a suit and tie, a t-shirt, a dress, a wedding dress, a uniform, a hoodie, a jacket, a sweater, a tank top,
    a coat, a costume, a graduation gown, a hat, a baseball cap, a helmet, glasses, sunglasses, a scarf,
    a collared shirt, no shirt"""
HAIR = """blond hair, black hair, brown hair, red hair, grey hair, a bald head, long hair, short hair, curly hair,
    a beard, a moustache, a ponytail, bangs"""
PHRASES = {
    "colour": ("a person wearing a {} shirt.", COLOURS),
    "clothes": ("a person wearing {}.", CLOTHES),
    "hair": ("a person with {}.", HAIR),
    "limbs": ("a {}.", "photo of a hand, close-up of fingers, photo of an arm, photo of feet, photo of legs"),
}


@dataclass(frozen=True)
class Album:
    source: str
    gold: Record
    findings: list[Findings]
    shifts: np.ndarray  # [shifts, width]: how far other framings of its figures move their vectors


class ReframingMatcher(LearnedMatcher):
    """Also embeds each figure framed and lit in other ways."""

    def __init__(self, linker: Linker) -> None:
        super().__init__(Recipe(), linker)
        self.shifts: list[np.ndarray] = []
        self.rng = random.Random(0)

    def embed(self, figures: Sequence[Sighting]) -> np.ndarray:
        crops = [(f.upper_body().cut_out(), *views_of(f), self._reframed(f), self._reframed(f)) for f in figures]
        vectors = np.array([self.encoder(own) for own in crops])  # [figures, crops, width]
        self.shifts += list(vectors[:, 1:] - vectors[:, :1])
        return vectors[:, 1:3].mean(1)

    def _reframed(self, figure: Sighting) -> Image.Image:
        between, size = self.rng.uniform, np.tile(figure.box[2:] - figure.box[:2], 2)
        moves = (between(-0.2, 0.25), between(-0.1, 0), between(-0.25, 0.2), between(-0.55, 0))
        crop = figure.crop(figure.box + size * moves)
        image = ImageOps.mirror(crop.cut_out() if self.rng.random() < 0.7 else crop.image)
        image, scale = ImageEnhance.Brightness(image).enhance(between(0.6, 1.3)), between(0.3, 1)
        return image.resize((max(8, int(image.width * scale)), max(8, int(image.height * scale))))


def word_vectors() -> dict[str, Any]:
    vectors = {
        group: embed_phrases([form.format(word.strip()) for word in words.split(",")])
        for group, (form, words) in PHRASES.items()
    }
    forms = ("a photo of {}.", "{}")
    kinds = np.array([embed_phrases([f.format(w) for w in words for f in forms]).mean(0) for words in KINDS.values()])
    vectors["kind"] = unit(kinds)
    return {group: own.round(4).tolist() for group, own in vectors.items()}


def framing_directions(shifts: np.ndarray) -> np.ndarray:
    """Rows `d` such that `v - v @ d.T @ d` whitens the shifts, with as much again of their mean variance added."""
    _, spreads, directions = np.linalg.svd(shifts, full_matrices=False)
    variances = spreads**2 / (spreads**2).sum() * shifts.shape[1]
    return np.asarray(directions * np.sqrt(1 - (1 + variances) ** -0.5)[:, None])[:FRAMING_DIRECTIONS]


def fit(albums: Sequence[Album], base: dict[str, Any]) -> dict[str, Any]:
    vectors = np.concatenate([vectors_of(album.findings) for album in albums])
    settings: dict[str, Any] = base | {
        "mean": unit(vectors).mean(0).round(5).tolist(),
        "framing": framing_directions(np.concatenate([album.shifts for album in albums])).round(3).tolist(),
        "rounds": [],
    }
    linker = Linker(settings)
    for _ in range(ROUNDS):
        settings["rounds"].append(fit_round(albums, linker, settings["rounds"]))
    return settings


def fit_round(albums: Sequence[Album], linker: Linker, earlier: Sequence[dict[str, float]]) -> dict[str, float]:
    rows, same, importance = [], [], []
    for album in albums:
        photo_of = photos_of(album.findings)
        id_of = {(a.photo, a.box): character.id for character in album.gold.cast for a in character.appearances}
        ids = np.array([id_of[photo, f.box] for photo, found in enumerate(album.findings) for f in found.figures])
        features, pairs = linker.features(figures_of(album.findings), earlier), photo_of[:, None] < photo_of
        rows.append(np.stack(list(features.values()), -1)[pairs])
        same += list((ids[:, None] == ids)[pairs])
        importance += [SOURCES[album.source]] * pairs.sum()
    table = np.concatenate(rows)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        return importance @ (np.logaddexp(0, scores) - scores * same), (expit(scores) - same) * importance @ table

    return minimise(loss, dict(zip(features, PENALTY * table.var(0), strict=True)))


def read_albums(data: Path, base: dict[str, Any]) -> list[Album]:
    finder, albums = CastFinder(Recipe()), []
    finder.matcher = matcher = ReframingMatcher(Linker(base))
    for source in SOURCES:
        peopled = (record for record in read_source(data / source) if record.cast)
        for gold in unique_everseen(peopled, lambda record: tuple(record.photos)):
            findings = list(finder.find(map(PhotoJob, gold.photos, boxes_to_describe(given_boxes(gold)))))
            albums.append(Album(source, gold, findings, np.concatenate(matcher.shifts)))
            matcher.shifts.clear()
    return albums


def train(data: Path, out: Path) -> None:
    words = word_vectors()
    base = {"limbs": words.pop("limbs"), "words": words, "kinds": list(KINDS), "mean": [], "framing": [], "rounds": []}
    albums = read_albums(data, base)
    (out / "linker.json").write_text(json.dumps(fit(albums, base), separators=(",", ":")), "utf-8")

    held_out: dict[str, list[tuple[Record, Record]]] = {source: [] for source in SOURCES}
    for fold in range(FOLDS):
        finder = CastFinder(
            Recipe(), fit([album for number, album in enumerate(albums) if number % FOLDS != fold], base)
        )
        for album in albums[fold::FOLDS]:
            held_out[album.source].append(
                (with_cast(album.gold, album.findings, finder.link(album.findings)), album.gold)
            )
    for source, pairs in held_out.items():
        for score in (annotation.same_person_pairs(pairs), annotation.visual_coreference(pairs)):
            print(source, json.dumps(score.to_dict()))


if __name__ == "__main__":
    run(train, __doc__)
