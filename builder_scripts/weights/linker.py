"""Fit the linker, and print its cross-validated scores: `python -m builder_scripts.weights.linker DATA OUT`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from more_itertools import unique_everseen
from torch.nn.functional import normalize
from transformers import AutoTokenizer, SiglipTextModel

from builder_scripts.weights.command import run
from builder_scripts.weights.fitting import FOLDS, fit_weights
from vist_plus_plus.audit import given_boxes
from vist_plus_plus.recipes import FAST_ENCODER, Recipe
from vist_plus_plus.record import Record
from vist_plus_plus.scoring import annotation
from vist_plus_plus.sources import read_source
from vist_plus_plus.visual.cast import CastFinder, PhotoJob, boxes_to_describe, with_cast
from vist_plus_plus.visual.figures import Findings
from vist_plus_plus.visual.learned import Linker
from vist_plus_plus.visual.matchers import photos_of, vectors_of

# Film stills have twice as many same-person pairs, and would otherwise outweigh the photos.
SOURCES = {"vist/grounded_dev.jsonl": 1.0, "vwp60/dev.jsonl": 0.5}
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


@torch.inference_mode()
def word_vectors() -> dict[str, Any]:
    """Shipped, so that SigLIP's text tower never has to be loaded."""
    tokenizer, model = AutoTokenizer.from_pretrained(FAST_ENCODER), SiglipTextModel.from_pretrained(FAST_ENCODER)

    def embed(texts: Sequence[str]) -> torch.Tensor:
        return normalize(
            model(**tokenizer(list(texts), padding="max_length", max_length=64, return_tensors="pt")).pooler_output
        )

    vectors = {
        group: embed([form.format(word.strip()) for word in words.split(",")])
        for group, (form, words) in PHRASES.items()
    }
    kinds = [
        embed([form.format(word) for word in words for form in ("a photo of {}.", "{}")]).mean(0)
        for words in KINDS.values()
    ]
    return {
        group: own.double().numpy().round(4).tolist()
        for group, own in (vectors | {"kind": normalize(torch.stack(kinds))}).items()
    }


def fit(albums: Sequence[Album], base: dict[str, Any]) -> dict[str, Any]:
    vectors = np.concatenate([vectors_of(album.findings) for album in albums])
    settings = base | {"mean": vectors.mean(0).round(5).tolist(), "spread": vectors.std(0).round(5).tolist()}
    linker, examples, labels, importance = Linker(settings), [], [], []
    for album in albums:
        photo_of = photos_of(album.findings)
        id_of = {(a.photo, a.box): character.id for character in album.gold.cast for a in character.appearances}
        ids = np.array(
            [id_of[photo, figure.box] for photo, found in enumerate(album.findings) for figure in found.figures]
        )
        pairs = photo_of[:, None] < photo_of
        examples.append(
            {name: values[pairs] for name, values in linker.features(vectors_of(album.findings), photo_of).items()}
        )
        labels += list((ids[:, None] == ids)[pairs])
        importance += [SOURCES[album.source]] * pairs.sum()
    return settings | {"weights": fit_weights(examples, np.array(labels, float), 3, np.array(importance))}


def train(data: Path, out: Path) -> None:
    words = word_vectors()
    base = {"limbs": words.pop("limbs"), "words": words, "kinds": list(KINDS), "mean": [], "spread": [], "weights": {}}
    finder, albums = CastFinder(Recipe(), base), []
    for source in SOURCES:
        for gold in unique_everseen(
            (record for record in read_source(data / source) if record.cast), lambda record: tuple(record.photos)
        ):
            albums.append(
                Album(source, gold, list(finder.find(map(PhotoJob, gold.photos, boxes_to_describe(given_boxes(gold))))))
            )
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
